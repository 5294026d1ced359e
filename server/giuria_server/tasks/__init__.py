"""A hosted task: its snapshot and lock, schedule, versions of the gold, and what may be seen. No pages."""
