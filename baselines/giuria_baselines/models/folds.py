"""Cross-validation folds, as pairs of row numbers: those to train on and those held out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

Fold = tuple[np.ndarray, np.ndarray]


def _folds_of(assignment: np.ndarray) -> list[Fold]:
    return [(np.flatnonzero(assignment != k), np.flatnonzero(assignment == k)) for k in np.unique(assignment)]


def stratified_folds(labels: np.ndarray, folds: int, seed: int) -> list[Fold]:
    """Folds with equal class shares. Unlike `StratifiedKFold`, this takes classes of any size."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    assignment = np.empty(len(labels), int)
    assignment[order] = np.arange(len(labels)) % folds
    return _folds_of(assignment)


def grouped_folds(keys: Sequence[str], folds: int, seed: int) -> list[Fold]:
    """Folds that keep the rows of each key together. A blank key is shared with no other row."""
    groups = pd.factorize(np.array([key or row for row, key in enumerate(keys)], object))[0]
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    assignment, filled = np.empty(len(sizes), int), [0] * folds
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        assignment[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += sizes[group]
    return _folds_of(assignment[groups])


def growing_folds(times: np.ndarray, folds: int) -> list[Fold]:
    """Cut time into `folds` + 1 spans of equally many rows, and hold out each after training on its past.

    Rows of the same time stay together, and rows with none (NaN) are left out.
    """
    dated = np.sort(times[~np.isnan(times)])
    cuts = np.unique(dated[len(dated) * np.arange(1, folds + 1) // (folds + 1)]) if len(dated) else dated
    return [
        (np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < end)))
        for start, end in pairwise([*cuts, np.inf])
        if start > dated[0]
    ]
