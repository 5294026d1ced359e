"""Tries to predict labels from columns, first each alone and then in combinations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from ..tables.cells import Column
from . import evidence
from .features import FEW_VALUES, Feature, column_features
from .leaks import Leak, grouping_leak, prediction_leak
from .predictors import logistic_predictions, performance, supervised_bins

Name = TypeVar("Name")

_RELATED = 3.0
"""The association, in nats, from which a column is tried in the regression and in a vote of its own."""
_MOST_PAIRED = 16
_MOST_INPUTS = 80
_MOST_FITTED_ITEMS = 5_000


@dataclass(frozen=True, eq=False)
class _Input(Generic[Name]):
    """The feature that stands for a column in combinations."""

    name: Name
    feature: Feature
    association: float


def column_leaks(columns: Mapping[Name, Column], codes: np.ndarray) -> Iterator[tuple[list[Name], Leak]]:
    """Yields (column names, leak) for each column that leaks alone, then for the worst combination.

    Each column has one cell for each of the `codes`. A combination counts only if it is clearly worse than
    each of its columns.
    """
    inputs: list[_Input[Name]] = []
    alone: dict[Name, Leak] = {}
    for name, cells in columns.items():
        features = list(column_features(cells, codes))
        margin = evidence.corrected_margin(len(features) * len(columns))
        leaks = filter(None, (grouping_leak(feature, codes, margin) for feature in features))
        if leak := max(leaks, key=lambda leak: leak.severity, default=None):
            alone[name] = leak
            yield [name], leak
        if not (leak and leak.is_large):
            inputs += _inputs(name, features, codes)
    inputs.sort(key=lambda one: -one.association)
    combined = []
    for used, leak in _combined_leaks(inputs, codes):
        names = {one.name for one in used}
        if leak and all(leak.exceeds(alone.get(name)) for name in names):
            combined.append(([name for name in columns if name in names], leak))
    if combined:
        # Of equally bad combinations, the one with the fewest columns is the easiest to mend.
        yield max(combined, key=lambda pair: (pair[1].is_large, round(pair[1].macro_f1, 2), -len(pair[0])))


def _inputs(name: Name, features: Sequence[Feature], codes: np.ndarray) -> list[_Input[Name]]:
    """The column's categories and numbers or, if it has neither, its best grouping into few groups."""
    small = [feature for feature in features if feature.groups.max() <= 2 * FEW_VALUES]
    inputs = [_Input(name, feature, evidence.association(feature.groups, codes)) for feature in small]
    plain = [one for one in inputs if one.feature.values or one.feature.numbers is not None]
    return plain or sorted(inputs, key=lambda one: -one.association)[:1]


def _combined_leaks(
    inputs: Sequence[_Input[Name]], codes: np.ndarray
) -> Iterator[tuple[Sequence[_Input[Name]], Leak | None]]:
    """Yields (inputs used, leak) for pairs, votes and a regression. `inputs` come by falling association."""
    related = [one for one in inputs if one.association > _RELATED]
    groupings = [*_pairs(inputs[:_MOST_PAIRED], codes), *_votes(inputs), *_votes(related)]
    margin = evidence.MARGIN + np.log(len(groupings) + 1)
    for used, groups in groupings:
        if evidence.association(groups, codes) > _RELATED:
            yield used, grouping_leak(Feature(groups, is_range=True), codes, margin)
    if len(related) > 1:
        yield _regression_leak(related, codes, margin)


def _regression_leak(
    inputs: Sequence[_Input[Name]], codes: np.ndarray, margin: float
) -> tuple[Sequence[_Input[Name]], Leak | None]:
    """Fits a weighted sum of the first inputs to evenly spaced items. Returns those inputs and their leak."""
    rows = np.arange(0, len(codes), len(codes) // _MOST_FITTED_ITEMS + 1)
    if not np.ptp(codes[rows]):
        return inputs, None
    blocks = [_design_matrix(one.feature, rows) for one in inputs]
    widths = np.cumsum([block.shape[1] for block in blocks])
    count = int(np.count_nonzero(widths <= _MOST_INPUTS))
    predicted = logistic_predictions(np.hstack(blocks[:count]), codes[rows])
    return inputs[:count], prediction_leak(performance(predicted, codes[rows]), margin)


def _pairs(
    inputs: Sequence[_Input[Name]], codes: np.ndarray
) -> Iterator[tuple[Sequence[_Input[Name]], np.ndarray]]:
    """Yields (pair, groups) for joint values and, with numbers such as vote counts, difference and ratio."""
    for pair in combinations(inputs, 2):
        one, other = (member.feature for member in pair)
        yield pair, one.groups * (int(other.groups.max()) + 1) + other.groups
        if one.numbers is None or other.numbers is None:
            continue
        yield pair, supervised_bins(one.numbers - other.numbers, codes)
        yield pair, supervised_bins(one.numbers / np.where(other.numbers, other.numbers, 1e-9), codes)


def _votes(inputs: Sequence[_Input[Name]]) -> Iterator[tuple[Sequence[_Input[Name]], np.ndarray]]:
    """Yields (inputs, groups) for the majority value of columns that share values, and for the largest
    number.
    """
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


def _design_matrix(feature: Feature, rows: np.ndarray) -> np.ndarray:
    """The feature as a matrix [row, input]: its number and a flag for NaN, or a 0/1 column for each group."""
    if feature.numbers is None:
        return np.equal.outer(feature.groups[rows], np.unique(feature.groups)).astype(float)
    return np.column_stack([np.nan_to_num(feature.numbers[rows]), np.isnan(feature.numbers[rows])])
