"""Whether the order of the items, or the form of their ids, gives away their labels.

A pattern picks a group of items. It is reported if the group is richer in one label than chance allows among
so many groups (see `evidence`), and by enough to be of use to a participant. `codes` are the items' labels.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..tables.cells import Column
from .evidence import LEAST_GROUP_SIZE, corrected_margin, enrichment

_LEAST_DIFFERENCE = 0.3
"""A label's share in a group must pass its share outside by this much to be of use."""
_MOST_CUTS = 2_000
_DIGITS = re.compile(r"\d+")
_MOST_CLASSES = 20
_LAGS = range(1, 13)


class Pattern(NamedTuple):
    """Of `size` items that the pattern picks, `hits` have the label with this code."""

    code: int
    size: int
    hits: int
    evidence: float


class _Counts(NamedTuple):
    """For each of several groups, its number of items and how many of them have the label `code`."""

    code: int
    sizes: np.ndarray
    hits: np.ndarray


def id_order(ids: Sequence[str]) -> np.ndarray:
    """The positions that sort the ids, with numbers in their numeric order."""

    def with_length(digits: str) -> str:
        return f"{len(digits):03}{digits}"

    keys = [
        with_length(id) if id.isdecimal() else _DIGITS.sub(lambda run: with_length(run[0]), id) for id in ids
    ]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def order_pattern(codes: np.ndarray) -> Pattern | None:
    """A pattern in labels that stand in this order, or None."""
    return stretch_pattern(codes) or periodic_pattern(codes)


def stretch_pattern(codes: np.ndarray) -> Pattern | None:
    """A stretch of neighbours, at the start, at the end or in between, that is rich in one label."""
    total = len(codes)
    # Stretches from the start, then half-overlapping windows of 16, 32, 64… items.
    cuts = np.unique(np.linspace(0, total, _MOST_CUTS).astype(int))
    lows, highs = [np.zeros_like(cuts)], [cuts]
    for size in (1 << power for power in range(4, (total // 2).bit_length())):
        lows.append(np.arange(0, total - size, size // 2))
        highs.append(lows[-1] + size)
    low, high = np.concatenate(lows), np.concatenate(highs)
    groups = []
    for code in _commonest_codes(codes):
        seen = np.concatenate(([0], np.cumsum(codes == code)))
        groups.append(_Counts(code, high - low, seen[high] - seen[low]))
    return _strongest(codes, groups)


def periodic_pattern(codes: np.ndarray) -> Pattern | None:
    """Labels that come in runs, take turns or repeat with a period, so that one predicts another nearby."""
    lags = [lag for lag in _LAGS if lag < len(codes) // 4]
    found = (_strongest(codes[lag:], _counts_by_group(codes[lag:], codes[:-lag]), len(lags)) for lag in lags)
    return max(filter(None, found), key=lambda pattern: pattern.evidence, default=None)


def id_form_pattern(ids: Sequence[str], codes: np.ndarray) -> Pattern | None:
    """Ids whose length, letters, start or end go with one label."""
    groups = [
        group for form in id_forms(ids) for group in _counts_by_group(codes, Column.of(form).factorised()[1])
    ]
    return _strongest(codes, groups)


def id_forms(ids: Sequence[str]) -> Iterator[list[str]]:
    """Yields lists with one trait of each id: length, shape without numbers, parity, end or start."""
    ids = list(ids)
    yield [str(len(id)) for id in ids]
    yield ["0" if id.isdecimal() else _DIGITS.sub("0", id) for id in ids]
    yield [str(ord(id[-1]) % 2) for id in ids]
    yield [id[-1] for id in ids]
    yield [id[0] for id in ids]
    yield [id[:3] for id in ids]


def _commonest_codes(codes: np.ndarray) -> list[int]:
    counts = np.bincount(codes)
    return [code for code in np.argsort(-counts, kind="stable")[:_MOST_CLASSES].tolist() if counts[code]]


def _counts_by_group(codes: np.ndarray, groups: np.ndarray) -> list[_Counts]:
    """For each common label, its counts in those `groups` that are large enough to test."""
    sizes = np.bincount(groups)
    large = sizes >= LEAST_GROUP_SIZE
    return [
        _Counts(code, sizes[large], np.bincount(groups[codes == code], minlength=len(sizes))[large])
        for code in _commonest_codes(codes)
    ]


def _strongest(codes: np.ndarray, groups: list[_Counts], tries: int = 1) -> Pattern | None:
    """The useful group with the most evidence, if it has enough for `tries` searches like this one."""
    total, support = len(codes), np.bincount(codes)
    needed = corrected_margin(tries * sum(len(counts.sizes) for counts in groups))
    found = []
    for code, sizes, hits in groups:
        # What a group leaves out is a group too, and the smaller of the two is the one to report.
        sizes, hits = np.append(sizes, total - sizes), np.append(hits, support[code] - hits)
        share_inside = hits / np.maximum(sizes, 1)
        share_outside = (support[code] - hits) / np.maximum(total - sizes, 1)
        useful = share_inside - share_outside >= _LEAST_DIFFERENCE
        sizes, hits = sizes[useful], hits[useful]
        evidence = enrichment(hits, sizes, support[code], total)
        if len(evidence) and evidence[best := np.argmax(evidence)] > needed:
            found.append(Pattern(code, int(sizes[best]), int(hits[best]), round(float(evidence[best]), 6)))
    return max(found, key=lambda pattern: (pattern.evidence, -pattern.size), default=None)
