"""From bytes to a table of text cells, and from rows to CSV or JSON Lines."""
