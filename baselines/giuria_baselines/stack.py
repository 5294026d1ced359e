"""The public name of `Stack`."""

from giuria_baselines.models.stack import Stack

__all__ = ["Stack"]
