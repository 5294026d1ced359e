"""Baselines for the kinds `spans` and `tags`."""
