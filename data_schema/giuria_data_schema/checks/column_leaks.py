"""Tries to predict labels from columns, each alone and then together, and says which ones give them away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from ..tables.cells import Column
from . import evidence
from .features import FEW_VALUES, Feature, column_features

Name = TypeVar("Name")

NEAR_COPY = 0.9
"""Predictions that avoid this share of the commonest label's errors are the label, but for a few slips."""
GOOD_LIFT = 0.3
"""A good macro-F1 is this far from chance to 1, which is 0.65 with two labels."""
GOOD_FACTOR = 4
"""With many labels, it is also good to be right this many times as often as the commonest label is."""
MANY_OF_ALL, MANY_OF_A_LABEL, MANY_IN_RANGES = 0.1, 0.25, 0.6
"""The shares from which fixed items are many: of all items, of one label's, and of all if ranges fix them."""
COLUMN_TOLERANCE, SUBSET_TOLERANCE = 0.04, 0.3
"""With two even labels, 98% of a value's items must have one label, and 85% of a subset's."""
_CHOSEN_BY_LABEL = 0.6
"""A subset was chosen by label if the labels predict it with this share of errors saved."""
_RELATED = 3.0
"""The evidence from which a column is tried in sums and votes."""
_MOST_PAIRED = 16
_MOST_INPUTS = 80
_MOST_FITTED_ITEMS = 5_000


@dataclass(frozen=True)
class Leak:
    macro_f1: float
    fixed: float
    """The share of all items whose label is fixed. 0 if labels are only predicted."""
    is_large: bool
    """Whether so much is given away that the task must not launch."""

    @property
    def rank(self) -> tuple[bool, float, float]:
        return self.is_large, self.fixed if self.is_large else 0, self.macro_f1

    def adds_to(self, other: Leak | None) -> bool:
        """Whether this tells clearly more than the other."""
        return other is None or self.is_large > other.is_large or self.macro_f1 > other.macro_f1 + 0.03


@dataclass(frozen=True, eq=False)
class _Input(Generic[Name]):
    """The feature that stands for a column in combinations."""

    name: Name
    feature: Feature
    association: float


def subset_leak(members: np.ndarray, codes: np.ndarray) -> Leak | None:
    """What it tells of the labels to know which items are in the mask `members`.

    The leak is large if the items were evidently chosen by their labels, however few they are.
    """
    groups = members.astype(np.intp)
    leak = _grouping_leak(Feature(groups), codes, evidence.MARGIN, SUBSET_TOLERANCE)
    if leak and (leak.fixed or evidence.lookup_accuracy(codes, groups).errors_saved >= _CHOSEN_BY_LABEL):
        return replace(leak, is_large=True)
    return leak


def column_leaks(columns: Mapping[Name, Column], codes: np.ndarray) -> Iterator[tuple[list[Name], Leak]]:
    """Each column that tells the labels, and then the set of the remaining ones that tells the most."""
    inputs, alone = [], {}
    for name, cells in columns.items():
        features = list(column_features(cells, codes))
        margin = evidence.MARGIN + np.log(max(len(features) * len(columns) / 4, 1))
        leaks = filter(None, (_grouping_leak(feature, codes, margin) for feature in features))
        if leak := max(leaks, key=lambda leak: leak.rank, default=None):
            alone[name] = leak
            yield [name], leak
        if not (leak and leak.is_large):
            inputs += _inputs(name, features, codes)
    inputs.sort(key=lambda one: -one.association)
    found = []
    for used, leak in _combined_leaks(inputs, codes):
        names = list(dict.fromkeys(one.name for one in used))
        if leak and all(leak.adds_to(alone.get(name)) for name in names):
            found.append(([name for name in columns if name in names], leak))
    if found:
        yield max(found, key=lambda pair: (pair[1].is_large, round(pair[1].macro_f1, 2), -len(pair[0])))


def _grouping_leak(
    feature: Feature, codes: np.ndarray, margin: float, tolerance: float = COLUMN_TOLERANCE
) -> Leak | None:
    if feature.groups.min() == feature.groups.max():
        return None
    predicted = _prediction_leak(result := evidence.lookup_accuracy(feature.groups, codes), margin)
    if predicted and predicted.is_large:
        return predicted
    # The far ends of any good score hold one label only, so ranges fix labels only if they settle most items.
    fixed = evidence.fixed_items(feature.groups, codes, 0 if feature.is_range else tolerance, margin)
    share = float(fixed.sum() / len(codes))
    if feature.is_range:
        return Leak(result.macro_f1, share, True) if share > MANY_IN_RANGES else predicted
    if not share:
        return predicted
    of_a_label = float((fixed / np.maximum(np.bincount(codes), 1)).max())
    return Leak(result.macro_f1, share, share >= MANY_OF_ALL or of_a_label >= MANY_OF_A_LABEL)


def _prediction_leak(result: evidence.Accuracy, margin: float) -> Leak | None:
    lift = (result.macro_f1 - result.chance) / (1 - result.chance)
    is_good = max(lift, result.errors_saved) >= GOOD_LIFT or result.times_commonest >= GOOD_FACTOR
    if result.evidence <= margin or not is_good:
        return None
    is_copy = result.errors_saved >= NEAR_COPY
    return Leak(result.macro_f1, result.share_right if is_copy else 0, is_copy)


def _inputs(name: Name, features: Sequence[Feature], codes: np.ndarray) -> list[_Input[Name]]:
    """The column's categories and numbers or, if it has neither, its most telling grouping of few groups."""
    small = [feature for feature in features if feature.groups.max() <= 2 * FEW_VALUES]
    inputs = [_Input(name, feature, evidence.association(feature.groups, codes)) for feature in small]
    plain = [one for one in inputs if one.feature.values or one.feature.numbers is not None]
    return plain or sorted(inputs, key=lambda one: -one.association)[:1]


def _combined_leaks(
    inputs: Sequence[_Input[Name]], codes: np.ndarray
) -> Iterator[tuple[Sequence[_Input[Name]], Leak | None]]:
    """Tries pairs, votes and a weighted sum. `inputs` are in order from the most telling."""
    related = [one for one in inputs if one.association > _RELATED]
    groupings = [*_pairs(inputs[:_MOST_PAIRED], codes), *_votes(inputs), *_votes(related)]
    margin = evidence.MARGIN + np.log(len(groupings) + 1)
    for used, groups in groupings:
        if evidence.association(groups, codes) > _RELATED:
            yield used, _grouping_leak(Feature(groups, is_range=True), codes, margin)
    if len(related) > 1:
        rows = np.arange(0, len(codes), len(codes) // _MOST_FITTED_ITEMS + 1)
        blocks = [_matrix(one.feature, rows) for one in related]
        count = int(np.searchsorted(np.cumsum([block.shape[1] for block in blocks]), _MOST_INPUTS, "right"))
        if np.ptp(codes[rows]):
            predicted = evidence.linear_predictions(np.hstack(blocks[:count]), codes[rows])
            yield related[:count], _prediction_leak(evidence.accuracy(predicted, codes[rows]), margin)


def _pairs(
    inputs: Sequence[_Input[Name]], codes: np.ndarray
) -> Iterator[tuple[Sequence[_Input[Name]], np.ndarray]]:
    """Each two inputs' joint values and, for numbers such as vote counts, their difference and ratio."""
    for pair in combinations(inputs, 2):
        one, other = (member.feature for member in pair)
        yield pair, one.groups * (int(other.groups.max()) + 1) + other.groups
        if (
            one.numbers is not None
            and other.numbers is not None
            and max(one.groups.max(), other.groups.max())
        ):
            ratio = one.numbers / np.where(other.numbers, other.numbers, 1e-9)
            yield from ((pair, evidence.ranges(mix, codes)) for mix in (one.numbers - other.numbers, ratio))


def _votes(inputs: Sequence[_Input[Name]]) -> Iterator[tuple[Sequence[_Input[Name]], np.ndarray]]:
    """The winning value among columns that share their values, and the largest among columns of numbers."""
    voters: dict[str, list[_Input[Name]]] = defaultdict(list)
    for one in inputs:
        for value in filter(None, one.feature.values):
            voters[value].append(one)
    for panel in dict.fromkeys(tuple(panel) for panel in voters.values() if len(panel) > 2):
        values = dict.fromkeys(value for one in panel for value in one.feature.values if value)
        tally = [
            sum(np.equal(one.feature.values, value)[one.feature.groups].astype(int) for one in panel)
            for value in values
        ]
        yield panel, _winners(np.array(tally))
    counts = {one: one.feature.numbers for one in inputs if one.feature.numbers is not None}
    if len(counts) > 2:
        yield list(counts), _winners(np.nan_to_num(list(counts.values())))


def _winners(tally: np.ndarray) -> np.ndarray:
    """Groups the items of `tally` [candidate, item] by their winner, or by the first and last that tie."""
    return tally.argmax(0) * len(tally) + tally[::-1].argmax(0)


def _matrix(feature: Feature, rows: np.ndarray) -> np.ndarray:
    """The feature as inputs of a regression: its number, or one 0/1 column for each group."""
    if feature.numbers is None:
        return np.equal.outer(feature.groups[rows], np.unique(feature.groups)).astype(float)
    return np.column_stack([np.nan_to_num(feature.numbers[rows]), np.isnan(feature.numbers[rows])])
