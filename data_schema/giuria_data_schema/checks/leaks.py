"""When a grouping of the items counts as a leak of their labels, and when the leak is large."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .evidence import MARGIN, dependence, fixed_items
from .features import Feature
from .predictors import Performance, leave_one_out

NEAR_COPY = 0.9
"""Predictions with this error reduction are a copy of the label, but for a few slips."""
GOOD_LIFT = 0.3
"""A good macro-F1 is this share of the way from chance to 1, which is 0.65 with two labels."""
GOOD_ACCURACY_RATIO = 4
"""With many labels, it is also good to be right this many times as often as the majority baseline."""
LARGE_SHARE_OF_ITEMS = 0.1
LARGE_SHARE_OF_A_LABEL = 0.25
"""A leak is large if it fixes the labels of the first share of all items, or the second of one label's."""
LARGE_SHARE_IN_RANGES = 0.6
"""The far ends of any good score hold one label only, so ranges of numbers must fix this larger share."""
COLUMN_TOLERANCE, SUBSET_TOLERANCE = 0.04, 0.3
"""With two even labels, 98% of a value's items must have one label, and 85% of a subset's."""
_CHOSEN_BY_LABEL = 0.6
"""A subset was chosen by label if the labels predict its members with this error reduction."""
_CLEAR_F1_GAIN = 0.03


@dataclass(frozen=True)
class Leak:
    """How much of the gold can be had without the text."""

    macro_f1: float
    fixed_share: float
    """The share of all items whose label is known for sure. 0 if labels are only predicted."""
    is_large: bool
    """Whether so much is given away that the task must not launch."""
    is_copy: bool = False
    """The predictions are the labels, but for a few slips."""
    minority_share: float = 0
    """The greatest share that is fixed of the items of any label but the commonest."""

    @property
    def severity(self) -> tuple[bool, float, float]:
        """A sort key, which is highest for the worst leak."""
        return self.is_large, self.fixed_share if self.is_large else 0, self.macro_f1

    def exceeds(self, other: Leak | None) -> bool:
        """Whether this leak is clearly worse than the other."""
        if other is None:
            return True
        return self.is_large > other.is_large or self.macro_f1 > other.macro_f1 + _CLEAR_F1_GAIN


def subset_leak(members: np.ndarray, codes: np.ndarray) -> Leak | None:
    """The leak from knowing which items are in the mask `members`, if there is one.

    It is large if the items were evidently chosen by their labels, however few they are.
    """
    groups = members.astype(np.intp)
    leak = grouping_leak(Feature(groups), codes, MARGIN, SUBSET_TOLERANCE)
    if leak and (leak.fixed_share or leave_one_out(codes, groups).error_reduction >= _CHOSEN_BY_LABEL):
        return replace(leak, is_large=True)
    return leak


def grouping_leak(
    feature: Feature, codes: np.ndarray, margin: float, tolerance: float = COLUMN_TOLERANCE
) -> Leak | None:
    """The leak from the feature's groups, if they fix or predict labels with more evidence than `margin`."""
    # No part of a grouping holds more evidence than the whole, so this cheap test settles most features.
    if dependence(feature.groups, codes) <= margin:
        return None
    result = leave_one_out(feature.groups, codes)
    predicted = prediction_leak(result, margin)
    if predicted and predicted.is_large:
        return predicted
    fixed = fixed_items(feature.groups, codes, 0 if feature.is_range else tolerance, margin)
    share = float(fixed.sum() / len(codes))
    if share <= (LARGE_SHARE_IN_RANGES if feature.is_range else 0):
        return predicted
    support = np.bincount(codes)
    label_shares = fixed / np.maximum(support, 1)
    is_large = share >= LARGE_SHARE_OF_ITEMS or float(label_shares.max()) >= LARGE_SHARE_OF_A_LABEL
    minority_share = float(np.delete(label_shares, support.argmax()).max(initial=0))
    return Leak(result.macro_f1, share, is_large, minority_share=minority_share)


def prediction_leak(result: Performance, margin: float) -> Leak | None:
    """The leak from predictions that are good, with more evidence than `margin`. A near copy is large."""
    lift = (result.macro_f1 - result.chance_f1) / (1 - result.chance_f1)
    is_good = max(lift, result.error_reduction) >= GOOD_LIFT or result.accuracy_ratio >= GOOD_ACCURACY_RATIO
    if result.evidence <= margin or not is_good:
        return None
    is_copy = result.error_reduction >= NEAR_COPY
    return Leak(result.macro_f1, result.accuracy if is_copy else 0, is_copy, is_copy)
