"""The front page and the audit log of the organiser's console."""
