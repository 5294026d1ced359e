"""Checking a task before launch: faults in its files, and leaks of its gold."""
