"""The public name of `Ngrams`."""

from giuria_baselines.features.ngrams import Ngrams

__all__ = ["Ngrams"]
