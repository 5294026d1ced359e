"""Reads JSON Lines whose records all have the same plain shape, as runs do, without parsing each record."""

from __future__ import annotations

import re
from itertools import chain
from typing import NamedTuple

import numpy as np

from .cells import END, PADDING, Column, Grid

_FEWEST_LINES = 100
_MOST_KEYS = 50
_TEXT = rb'[^"\\\0-\x1f]*+'
_NUMBER = rb"-?+(?:0|[1-9]\d*+)(?:\.\d++)?+(?:[eE][-+]?+\d++)?+"
_ENTRY = rb'(?:"%s"|%s)' % (_TEXT, _NUMBER)
_FLAT = rb'%s|\[(?:%s(?:, ?%s)*+)?+\]|\{"%s": ?%s(?:, ?"%s": ?%s)*+\}' % (
    (_NUMBER, _ENTRY, _ENTRY) + (_TEXT, _ENTRY) * 2
)
"""A value other than a text that stays in its cell as it is written."""
_PAIR = re.compile(rb'([{,] ?"(%s)": ?)("%s"|%s)' % (_TEXT, _TEXT, _FLAT))


class UniformRecords(NamedTuple):
    """A block of JSON Lines, and its rows with a cell for each of the keys."""

    block: bytes
    keys: tuple[str, ...]
    grid: Grid


def uniform_records(block: bytes, line: int) -> UniformRecords | None:
    """The records of a block that starts on `line`. None unless each line is written like the first.

    Its values must be texts without escapes, numbers, or flat arrays and objects of these.
    """
    count = block.count(b"\n")
    pairs = _PAIR.findall(block, 0, block.find(b"\n")) if count >= _FEWEST_LINES else []
    keys = tuple(dict.fromkeys(key.decode() for _, key, _ in pairs))
    if not 1 < len(keys) == len(pairs) <= _MOST_KEYS or [start[:1] for start, _, _ in pairs].count(b"{") != 1:
        return None
    fields = (
        re.escape(start) + (rb'"(%s)"' % _TEXT if value[:1] == b'"' else rb"(%s)" % _FLAT)
        for start, _, value in pairs
    )
    record = re.compile(rb"(?m)^(?=\{)%s\}$" % b"".join(fields))
    if not record.match(block) or len(rows := record.findall(block)) != count:
        return None
    data = END.join(chain.from_iterable(rows)) + END
    cells = Column(data + PADDING, np.flatnonzero(np.frombuffer(END + data, np.uint8) == 0))
    return UniformRecords(block, keys, Grid(cells, np.arange(count + 1) * len(keys), np.arange(count) + line))
