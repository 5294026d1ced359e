"""The Information Contrast Model (Amigó and Delgado 2022) and ICM-Soft, with PyEvALL's conventions.

An item scores 2 IC(run) + 2 IC(gold) - 3 IC(run ∪ gold), where IC is information content in bits. Classes
are nodes of the label's hierarchy. An answer gives each node a degree: the greatest of its own and its
descendants'. Its IC is the sum of the nodes' information, less what a node shares with its parent.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics.base import Statistics, item_means, mean

Information = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Turns nodes [entry] and their positive degrees [entry] into bits [entry]."""


class _Hierarchy:
    """A label's values as nodes, followed by the parents that are no values."""

    def __init__(self, kind: Kind) -> None:
        parents = dict(kind.parents)
        names = list(dict.fromkeys([*kind.values, *parents, *parents.values()]))
        node_of = {name: node for node, name in enumerate(names)}
        self.size, self.values = len(names), len(kind.values)
        self.parent = np.array([node_of[parents[name]] if name in parents else -1 for name in names])

    def degrees(self, answers: Answers) -> Statistics:
        """The positive degrees as a matrix [item, node], from answers of labels, sets or distributions."""
        if answers.ndim == 1:
            items = np.flatnonzero(answers < self.values)
            nodes, degrees = answers[items].astype(np.intp), np.ones(len(items))
        else:
            items, nodes = answers.nonzero()
            degrees = answers[items, nodes].astype(np.float64)
        shape = len(answers), self.size
        levels = [Statistics(items, nodes, degrees, shape)]
        while (has_parent := self.parent[nodes] >= 0).any():
            items, nodes, degrees = items[has_parent], self.parent[nodes[has_parent]], degrees[has_parent]
            levels.append(Statistics(items, nodes, degrees, shape))
        return _union(*levels)

    def content(self, degrees: Statistics, information: Information) -> np.ndarray:
        """The information content of each answer, as [item]."""
        items, nodes, values, (count, _) = degrees
        bits, child = information(nodes, values), self.parent[nodes] >= 0
        bits[child] -= information(self.parent[nodes[child]], values[child])
        return np.bincount(items, bits, count)


def _union(*degrees: Statistics) -> Statistics:
    """The greatest degree of each item and node."""
    shape = degrees[0].shape
    cells = np.concatenate([part.items * shape[1] + part.columns for part in degrees])
    distinct, position = np.unique(cells, return_inverse=True)
    greatest = np.zeros(len(distinct))
    np.maximum.at(greatest, position, np.concatenate([part.values for part in degrees]))
    return Statistics(distinct // shape[1], distinct % shape[1], greatest, shape)


def _hard_information(gold: Statistics, counts: np.ndarray) -> Information:
    """A class's surprisal in the gold. A class that the gold lacks counts as occurring once."""
    occurrences = gold.totals(counts)
    bits = np.log2(max(counts.sum(), 1) / np.where(occurrences > 0, occurrences, 1))
    return lambda nodes, degrees: bits[nodes]


def _soft_information(gold: Statistics, counts: np.ndarray) -> Information:
    """The surprisal of a degree at least so high, under a normal distribution fitted to the gold's degrees.

    As in PyEvALL, its scale is the mean absolute deviation, and a tail that rounds to 0 counts as one item.
    """
    items = max(counts.sum(), 1)
    centres = gold.totals(counts) / items
    scales = counts @ np.abs(gold.dense().T - centres) / items
    erf = np.frompyfunc(math.erf, 1, 1)

    def bits(nodes: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        # A class whose degree never varies in the gold has a step for its distribution.
        z = (degrees - centres[nodes]) / (np.maximum(scales[nodes], 1e-9) * math.sqrt(2))
        tail = 1 - 0.5 * (1 + erf(z).astype(np.float64))
        return -np.log2(np.where(tail > 0, tail, 1 / items))

    return bits


def _normalised(totals: np.ndarray) -> np.ndarray:
    """ICM mapped so that the gold's own score is 1, and its negative, or anything lower, is 0."""
    run, gold = totals
    return np.where(gold > 1e-9, np.maximum(run + gold, 0), 0) / (2 * np.maximum(gold, 1e-9))


def fit(kind: Kind, gold: Answers, counts: np.ndarray, *, soft: bool, normalised: bool) -> dict[str, Any]:
    """The metric's `statistics` and `value`, for a gold whose answers occur `counts` times."""
    hierarchy = _Hierarchy(kind)
    information = (_soft_information if soft else _hard_information)(hierarchy.degrees(gold), counts)

    def statistics(kind: Kind, gold: Answers, run: Answers) -> Statistics:
        sides = hierarchy.degrees(gold), hierarchy.degrees(run)
        of_gold, of_run, of_union = (hierarchy.content(one, information) for one in (*sides, _union(*sides)))
        scores = of_union + 2 * (of_run - of_union) + 2 * (of_gold - of_union)  # Exact for a perfect run.
        return Statistics.from_columns(scores, of_gold) if normalised else item_means(scores)

    return {"statistics": statistics, "value": _normalised if normalised else mean}
