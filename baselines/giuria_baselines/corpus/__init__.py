"""What is in a corpus: its words, times, places and communities, as one HTML report."""
