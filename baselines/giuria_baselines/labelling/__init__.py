"""Streaming any number of posts through a saved model."""
