"""Comparing baselines by cross-validation on a track's training data."""
