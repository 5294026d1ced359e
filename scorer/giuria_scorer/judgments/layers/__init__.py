"""The label distributions of a labelled corpus, and their chart."""
