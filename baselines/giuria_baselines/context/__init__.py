"""Classifying a post by more than its text: metadata, its author and the social graphs."""
