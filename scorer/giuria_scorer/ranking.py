"""The one rule for order and ties."""

from bisect import bisect_left
from collections.abc import Sequence

DECIMALS = 12


def sort_key(score: float) -> float:
    """The score as rankings see it: rounding noise must not part equal scores. Higher is better."""
    return round(float(score), DECIMALS)


def ranks(scores: Sequence[float]) -> list[int]:
    """The rank of each score, in the order given. Ties share a rank and skip the next: 1, 2, 2, 4."""
    keys = [-sort_key(score) for score in scores]
    ordered = sorted(keys)
    return [bisect_left(ordered, key) + 1 for key in keys]
