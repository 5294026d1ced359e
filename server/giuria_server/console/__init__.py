"""The frame and front page of the organiser's console."""
