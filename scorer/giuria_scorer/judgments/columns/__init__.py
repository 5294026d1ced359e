"""What each column of a table holds, judged by its name and confirmed by its cells."""
