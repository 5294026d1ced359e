"""Hosted tasks: their state, schedule, pages, data and announcements."""
