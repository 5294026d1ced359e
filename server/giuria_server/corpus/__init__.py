"""Reports on a corpus, for organisers."""
