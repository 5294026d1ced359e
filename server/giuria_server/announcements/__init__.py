"""News of a task, on its page and by mail."""
