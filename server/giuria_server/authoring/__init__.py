"""Creating, editing, checking and launching a task."""
