"""Who organises a task: invitations, adding and removing."""
