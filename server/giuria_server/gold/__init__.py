"""Correcting the gold."""
