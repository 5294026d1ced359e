"""A task package: task.yaml, the files that it names, and what participants get."""
