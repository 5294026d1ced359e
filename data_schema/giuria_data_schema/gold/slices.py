"""Slices: the items that share a value of a column."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..kinds.spelling import label_key
from ..tables.cells import Column


def slice_codes(cells: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The names of the slices in their natural order, and for each cell the index of its slice.

    Spellings that would be one label, as in another letter case or Unicode form, are one slice. It is named
    by the commonest of them.
    """
    spellings, places = Column.of(cells).factorised()
    counts = np.bincount(places, minlength=len(spellings))
    keys = list(map(label_key, spellings))
    names: dict[str, str] = {}
    for _, spelling, key in sorted(zip((-counts).tolist(), spellings, keys, strict=True)):
        names.setdefault(key, unicodedata.normalize("NFC", spelling))
    order = sorted(names, key=lambda key: (len(key) if key.isdecimal() else sys.maxsize, key))
    numbers = {key: number for number, key in enumerate(order)}
    return [names[key] for key in order], np.array([numbers[key] for key in keys], np.intp)[places]
