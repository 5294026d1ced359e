"""How much of the gold the items' ids, or their order, give away. `codes` are the items' labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..tables.cells import Column
from .evidence import corrected_margin
from .features import Feature, column_features
from .leaks import Leak, grouping_leak
from .order_leaks import id_forms, id_order
from .predictors import supervised_bins

_MOST_OF_THE_GOLD = 0.5
_LEAST_ITEMS = 30
"""Fewer items are a trial, and a leak among them is never large."""
_PERIODS = range(2, 13)


def id_leak(ids: Column, codes: np.ndarray) -> Leak | None:
    """The worst leak from the ids' form, words or order. It is large if it fixes most labels."""
    forms = (Feature(Column.of(form).factorised()[1].astype(np.intp)) for form in id_forms(ids))
    ranks = np.argsort(id_order(ids))
    return _worst([*column_features(ids, codes), *forms, *_position_features(ranks, codes)], codes)


def order_leak(positions: np.ndarray, codes: np.ndarray) -> Leak | None:
    """The worst leak from each item's position in a file, or -1. It is large if it fixes most labels."""
    return _worst(_position_features(positions, codes), codes)


def _position_features(positions: np.ndarray, codes: np.ndarray) -> Iterator[Feature]:
    """Groups items by stretches cut to fit the labels, by even blocks, and by their place in a period."""
    listed = positions >= 0
    yield Feature(supervised_bins(np.where(listed, positions, np.nan), codes), is_range=True)
    # With many labels there are more stretches than `supervised_bins` cuts.
    block = max(int(positions.max()) // (10 * len(np.unique(codes))), 2)
    yield Feature(np.where(listed, positions // block + 1, 0), is_range=True)
    yield from (Feature(np.where(listed, positions % period + 1, 0)) for period in _PERIODS)


def _worst(features: Iterable[Feature], codes: np.ndarray) -> Leak | None:
    features = list(features)
    margin = corrected_margin(len(features))
    leaks = filter(None, (grouping_leak(feature, codes, margin) for feature in features))
    is_trial = len(codes) < _LEAST_ITEMS
    graded = (replace(leak, is_large=leak.fixed_share > _MOST_OF_THE_GOLD and not is_trial) for leak in leaks)
    return max(graded, key=lambda leak: leak.severity, default=None)
