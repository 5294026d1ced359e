"""The public name of `TunedLinear`."""

from giuria_baselines.models.linear import TunedLinear

__all__ = ["TunedLinear"]
