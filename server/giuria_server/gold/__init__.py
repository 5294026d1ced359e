"""Corrections of the gold, as numbered versions."""
