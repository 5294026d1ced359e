"""The record of who did what and when, and of the site's own faults."""
