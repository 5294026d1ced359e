"""Slices: the items that share a value of a column."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import Message, excerpt, quoted, refuse
from ..kinds.spelling import label_key
from ..tables.cells import Column
from ..tables.table import Table


def slice_codes(cells: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The names of the slices in their natural order, and for each cell the index of its slice.

    Spellings that would be one label, as in another letter case or Unicode form, are one slice. It is named
    by the commonest of them.
    """
    spellings, codes = Column.of(cells).factorised()
    counts = np.bincount(codes, minlength=len(spellings))
    keys = list(map(label_key, spellings))
    names: dict[str, str] = {}
    for _, spelling, key in sorted(zip((-counts).tolist(), spellings, keys, strict=True)):
        names.setdefault(key, unicodedata.normalize("NFC", spelling))
    order = sorted(names, key=lambda key: (len(key) if key.isdecimal() else sys.maxsize, key))
    numbers = {key: number for number, key in enumerate(order)}
    return [names[key] for key in order], np.array([numbers[key] for key in keys], np.intp)[codes]


def rows_where(table: Table, where: Mapping[str, str]) -> np.ndarray:
    """The indices of the rows in which each column has its value, in any spelling. Refuses if none."""
    kept = np.ones(len(table), bool)
    for column, value in where.items():
        spellings, codes = table.column(column).factorised()
        key = label_key(str(value))
        kept &= np.array([label_key(spelling) == key for spelling in spellings], bool)[codes]
        if not kept.any():
            cause = Message(
                "No row is left with “%(value)s” in “%(column)s”.", value=excerpt(str(value)), column=column
            )
            fix = Message("The column holds %(values)s.", values=quoted(spellings, 10))
            raise refuse("empty-filter", cause, fix if spellings else None, source=table.name)
    return np.flatnonzero(kept)
