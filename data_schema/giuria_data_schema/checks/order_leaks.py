"""Whether the order of items or the form of their ids tells their labels.

Each pattern picks a group of items, and is scored by how unlikely its labels would be if the group
said nothing: half the G statistic, which is about -ln(p). A pattern tells if that passes the number of
groups tried by a margin, and the group's labels also differ enough to be of use to a participant.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..tables.cells import Column
from .evidence import MARGIN, surprise

_LEAST_DIFFERENCE = 0.3
_MOST_CLASSES = 20
_LAGS = range(1, 13)


class Pattern(NamedTuple):
    """Of `size` items that the pattern picks, `hits` have the label with this code."""

    code: int
    size: int
    hits: int
    strength: float


def id_order(ids: Sequence[str]) -> np.ndarray:
    """The positions that sort the ids, with numbers in their numeric order."""
    keys = [re.sub(r"\d+", lambda digits: f"{len(digits[0]):03}{digits[0]}", id) for id in ids]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def telling_order(codes: np.ndarray) -> Pattern | None:
    """A pattern in labels that stand in this order."""
    return telling_stretch(codes) or telling_rhythm(codes)


def telling_stretch(codes: np.ndarray) -> Pattern | None:
    """A stretch of neighbours, at the start, at the end or in between, that is rich in one label."""
    total = len(codes)
    cuts = np.unique(np.linspace(0, total, 2_000).astype(int))
    lows, highs = [np.zeros_like(cuts)], [cuts]
    for size in (1 << power for power in range(4, (total // 2).bit_length())):
        lows.append(np.arange(0, total - size, size // 2))
        highs.append(lows[-1] + size)
    low, high = np.concatenate(lows), np.concatenate(highs)
    groups = []
    for code in _common(codes):
        seen = np.concatenate(([0], np.cumsum(codes == code)))
        groups.append((code, high - low, seen[high] - seen[low]))
    return _strongest(codes, groups)


def telling_rhythm(codes: np.ndarray) -> Pattern | None:
    """Labels that come in runs, take turns or repeat with a period: one label tells another nearby."""
    lags = [lag for lag in _LAGS if lag < len(codes) // 4]
    found = (_strongest(codes[lag:], _by_group(codes[lag:], codes[:-lag]), len(lags)) for lag in lags)
    return max(filter(None, found), key=lambda pattern: pattern.strength, default=None)


def telling_id_form(ids: Sequence[str], codes: np.ndarray) -> Pattern | None:
    """Ids whose length, letters, start or end go with one label."""
    groups = [group for form in _id_forms(ids) for group in _by_group(codes, Column.of(form).factorised()[1])]
    return _strongest(codes, groups)


def _id_forms(ids: Sequence[str]) -> Iterator[list[str]]:
    ids = list(ids)
    yield [str(len(id)) for id in ids]
    yield [re.sub(r"\d+", "0", id) for id in ids]
    yield [str(ord(id[-1]) % 2) for id in ids]
    yield [id[-1] for id in ids]
    yield [id[0] for id in ids]
    yield [id[:3] for id in ids]


def _common(codes: np.ndarray) -> list[int]:
    counts = np.bincount(codes)
    return [code for code in np.argsort(-counts, kind="stable")[:_MOST_CLASSES].tolist() if counts[code]]


def _by_group(codes: np.ndarray, groups: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray]]:
    sizes = np.bincount(groups)
    large = sizes >= 5
    return [
        (code, sizes[large], np.bincount(groups[codes == code], minlength=len(sizes))[large])
        for code in _common(codes)
    ]


def _strongest(
    codes: np.ndarray, groups: list[tuple[int, np.ndarray, np.ndarray]], tries: int = 1
) -> Pattern | None:
    total, counts = len(codes), np.bincount(codes)
    needed = MARGIN + np.log(max(tries * sum(len(sizes) for _, sizes, _ in groups) / 4, 1))
    found = []
    for code, sizes, hits in groups:
        # What a group leaves out is a group too, and the smaller of the two is the one to report.
        sizes, hits = np.append(sizes, total - sizes), np.append(hits, counts[code] - hits)
        rest, other_hits = total - sizes, counts[code] - hits
        useful = hits / np.maximum(sizes, 1) - other_hits / np.maximum(rest, 1) >= _LEAST_DIFFERENCE
        gain = surprise(counts[code], total) - surprise(hits, sizes) - surprise(other_hits, rest)
        strengths = np.where(useful, gain, 0)
        if len(strengths) and strengths[best := np.argmax(strengths)] > needed:
            found.append(Pattern(code, int(sizes[best]), int(hits[best]), round(float(strengths[best]), 6)))
    return max(found, key=lambda pattern: (pattern.strength, -pattern.size), default=None)
