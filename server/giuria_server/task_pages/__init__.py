"""A task's public pages, and the data that participants download."""
