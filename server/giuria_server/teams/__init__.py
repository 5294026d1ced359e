"""Teams and their members, and whether a team may take part. No pages."""
