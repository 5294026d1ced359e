"""From the files that a user names to gold and runs that are ready to score."""
