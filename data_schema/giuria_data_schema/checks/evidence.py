"""Tests of whether groups of items differ in their labels by more than chance.

`codes` (labels) and `groups` are arrays of small non-negative integers, one for each item.
Evidence is a log-likelihood ratio in nats. That is half the G statistic, and about -ln(p).
"""

from __future__ import annotations

import numpy as np

MARGIN = 10.0
"""The evidence that one test needs. Chance passes it in under one of 20,000 tries."""
LEAST_GROUP_SIZE = 5
"""Smaller groups cannot pass the margin, so they do not count as tries."""


def corrected_margin(tries: int) -> float:
    """The evidence needed among so many tests: Bonferroni's correction, eased because the tests overlap."""
    return MARGIN + float(np.log(max(tries / 4, 1)))


def binomial_loss(hits: np.ndarray, size: np.ndarray | int) -> np.ndarray:
    """The negative log-likelihood of `hits` successes in `size` trials, at the rate hits / size."""
    return x_log_x(size) - x_log_x(hits) - x_log_x(size - hits)


def enrichment(hits: np.ndarray, size: np.ndarray, support: np.ndarray, total: int) -> np.ndarray:
    """The evidence that a group is richer in a label than the other items are, or 0 if it is not richer.

    The label has `hits` of the group's `size` items, and `support` of all `total` items.
    """
    inside, outside = binomial_loss(hits, size), binomial_loss(support - hits, total - size)
    is_richer = hits * total > support * size
    return np.where(is_richer, binomial_loss(support, total) - inside - outside, 0)


def dependence(groups: np.ndarray, codes: np.ndarray) -> float:
    """The evidence that the groups differ in their labels: mutual information times the number of items."""
    _, _, counts = contingency_cells(groups, codes)
    margins = x_log_x(np.bincount(groups)).sum() + x_log_x(np.bincount(codes)).sum()
    return float(x_log_x(counts).sum() - margins + x_log_x(len(codes)))


def association(groups: np.ndarray, codes: np.ndarray) -> float:
    """`dependence`, less what so many groups and labels show on average by chance."""
    group_count, label_count = np.count_nonzero(np.bincount(groups)), np.count_nonzero(np.bincount(codes))
    degrees_of_freedom = int((group_count - 1) * (label_count - 1))
    return dependence(groups, codes) - degrees_of_freedom / 2


def fixed_items(groups: np.ndarray, codes: np.ndarray, tolerance: float, margin: float) -> np.ndarray:
    """For each label, how many of its items are in groups that hold only that label, beyond chance.

    A group may have exceptions, up to `tolerance` times the share that other labels have among all items.
    """
    group, code, count = contingency_cells(groups, codes)
    total, support, sizes = len(codes), np.bincount(codes), np.bincount(groups)
    allowed_exceptions = tolerance * sizes[group] * (1 - support[code] / total)
    is_pure = sizes[group] - count <= allowed_exceptions
    needed = margin + np.log(np.count_nonzero(sizes >= LEAST_GROUP_SIZE) + 1)
    fixed = is_pure & (enrichment(count, sizes[group], support[code], total) > needed)
    return np.bincount(code[fixed], count[fixed], len(support))


def contingency_cells(groups: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The filled cells of the table of groups by labels, as arrays (group, label, count) sorted by group."""
    width = int(codes.max()) + 1
    keys = groups.astype(np.int64) * width + codes
    if keys.max() < 4 * len(keys):  # Counting into a small table is faster than sorting.
        table = np.bincount(keys)
        cells = np.flatnonzero(table)
        counts = table[cells]
    else:
        cells, counts = np.unique(keys, return_counts=True)
    return cells // width, cells % width, counts


def x_log_x(count: np.ndarray | int) -> np.ndarray:
    """count * ln(count), which is 0 for a count of 0."""
    return count * np.log(np.maximum(count, 1))
