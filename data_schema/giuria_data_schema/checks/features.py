"""What a participant can read out of a column: its values, its numbers, its words and its JSON fields."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kinds.spelling import MISSING, label_key
from ..tables.cells import Column
from .predictors import supervised_bins

FEW_VALUES = 20
"""Up to this many different values are categories, even if they are numbers."""
_MOST_FIELDS = 20
_MOST_FIELD_DEPTH = 6
_MOST_WORDS = 6
_COMMON_WORD_SHARE = 0.05
_LEAST_NUMERIC_SHARE = 0.9
_READ_CHARACTERS = 300
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?%?", re.ASCII)
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, eq=False)
class Feature:
    """One way to group the items by a column."""

    groups: np.ndarray
    """For each item, the number of its group."""
    is_range: bool = False
    """The groups are ranges of an ordered value, cut to fit the labels."""
    numbers: np.ndarray | None = None
    """The value of each item, or NaN, if the column holds numbers."""
    values: Sequence[str] = ()
    """The value of each group, if the groups are the column's few categories."""


def column_features(cells: Column, codes: np.ndarray) -> Iterator[Feature]:
    """The groupings worth trying for a column that has one cell for each of the `codes`."""
    spellings, places = cells.factorised()
    if len(spellings) < 2:
        return
    yield from _plain_features(spellings, places, codes)
    for field in _json_fields(spellings):
        yield from _plain_features(field, places, codes)


def _plain_features(spellings: Sequence[str], places: np.ndarray, codes: np.ndarray) -> Iterator[Feature]:
    """The groupings of a column whose item `i` holds `spellings[places[i]]`."""
    keys = (label_key(spelling[:_READ_CHARACTERS]) for spelling in spellings)
    values, merged = Column.of("" if key in MISSING else key for key in keys).factorised()
    groups = merged[places]
    if len(values) < 2:
        return
    numbers = _numbers(values, groups)
    if len(values) <= FEW_VALUES:
        yield Feature(groups, numbers=numbers, values=values)
    elif numbers is None:
        yield Feature(groups)
    else:
        # Many numbers count as ranges. As categories, the rounded ends of any good score would fix labels.
        yield Feature(groups, is_range=True)
    if len(values) == 2:
        return
    # A remark on a few items shows as a cell that is not blank, or not the usual value.
    usual = {int(np.bincount(groups).argmax())}
    if "" in values:
        usual.add(values.index(""))
    yield from (Feature((groups == value).astype(np.intp)) for value in sorted(usual))
    if numbers is not None:
        yield Feature(
            supervised_bins(numbers, codes),
            is_range=True,
            numbers=numbers if len(values) > FEW_VALUES else None,
        )
    elif len(values) > FEW_VALUES:
        yield from _text_features(values, groups, codes)


def _text_features(values: Sequence[str], groups: np.ndarray, codes: np.ndarray) -> Iterator[Feature]:
    """For dates, paths, notes and packed votes: alphabetical order, form, and counts of common words."""
    rank = np.empty(len(values))
    rank[sorted(range(len(values)), key=values.__getitem__)] = np.arange(len(values))
    yield Feature(supervised_bins(rank[groups], codes), is_range=True)
    _, shapes = Column.of(_DIGITS.sub("0", value) for value in values).factorised()
    yield Feature(shapes[groups])
    words = [_WORD.findall(value) for value in values]
    document_frequency = Counter(word for found in words for word in dict.fromkeys(found))
    for word, count in document_frequency.most_common(_MOST_WORDS):
        if count >= _COMMON_WORD_SHARE * len(values):
            counts = np.array([found.count(word) for found in words])[groups]
            yield Feature(counts, numbers=counts.astype(float))


def _numbers(values: Sequence[str], groups: np.ndarray) -> np.ndarray | None:
    """Each item's number or NaN; None unless nearly all filled cells hold one."""
    matches = map(_NUMBER.fullmatch, values)
    numbers = np.array([float(match[1].replace(",", ".")) if match else np.nan for match in matches])
    numbers[np.abs(numbers) > 1e100] = np.nan
    filled = np.array(list(map(bool, values)))[groups]
    return numbers[groups] if np.isfinite(numbers[groups][filled]).mean() >= _LEAST_NUMERIC_SHARE else None


def _json_fields(cells: Sequence[str]) -> list[list[str]]:
    """For each common field of cells that hold JSON, its value in each cell. Lists are sorted."""
    fields: dict[tuple[str, ...], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, cell in enumerate(cells):
        if cell.startswith(("[", "{")):
            try:
                content = json.loads(cell)
            except (ValueError, RecursionError):
                continue
            for path, value in _leaves(content, ()):
                fields[path][row].append(value)
    common = sorted(fields.values(), key=len, reverse=True)[:_MOST_FIELDS]
    return [[" ".join(sorted(field.get(row, ()))) for row in range(len(cells))] for field in common]


def _leaves(content: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields (path of keys, value as text) for each scalar in parsed JSON."""
    if isinstance(content, dict | list):
        pairs = content.items() if isinstance(content, dict) else (("", value) for value in content)
        for key, value in pairs if len(path) < _MOST_FIELD_DEPTH else ():
            yield from _leaves(value, (*path, key))
    else:
        yield path, str(content)
