"""Tables of posts as every other folder takes them: their columns, dates, ids and class names."""
