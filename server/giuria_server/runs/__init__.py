"""Runs: upload, scoring, quota, withdrawal and choice."""
