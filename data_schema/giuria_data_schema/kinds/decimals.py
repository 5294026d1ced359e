"""Reads numbers from cells, with a decimal point or a decimal comma, and stores arrays of them."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..tables.cells import END, Column
from .spelling import bare_label

_NUMBER_BYTES = b"0123456789+-.eE "
_PLAIN_BYTES = _NUMBER_BYTES + b"," + END
_KEY = re.compile(rb"""[{,] ?(?:"[^"]*+"|'[^']*+'|\d++):""")
_MOST_KEYS = 64
_NUMBER = re.compile(r"[-+]?+(?:\d++[.,]?+\d*+|[.,]\d++)(?:[eE][-+]?+\d++)?+", re.ASCII)
_WRAPPED = re.compile(r"(?:np\.\w+|tensor)\(([^()]*+)\)|'([-+].*)")
"""A scalar as NumPy or PyTorch prints it, or a signed number that is guarded from being a formula."""
_CELLS_AT_ONCE = 1 << 14
_STORED_TYPE = "<f8"


def number_in(cell: str) -> float:
    """The number that a trimmed cell holds, or NaN. A list of one is that number."""
    if not _NUMBER.fullmatch(cell):
        wrapped = _WRAPPED.fullmatch(cell)
        cell = ((wrapped[1] or wrapped[2] or "") if wrapped else bare_label(cell)).replace("−", "-")
        if not _NUMBER.fullmatch(cell):
            return np.nan
    return float(cell.replace(",", "."))


def numbers_in(cells: Sequence[str]) -> np.ndarray:
    """`number_in` for each cell."""
    column = Column.of(cells)
    numbers = np.empty(len(column))
    for low in range(0, len(column), _CELLS_AT_ONCE):
        high = min(low + _CELLS_AT_ONCE, len(column))
        plain = _plain_numbers(bytes(column.data[column.starts[low] : column.starts[high] - 1]))
        numbers[low:high] = list(map(number_in, column[low:high])) if plain is None else plain
    return numbers


def _plain_numbers(cells: bytes) -> np.ndarray | None:
    """The numbers in cells that NUL bytes part, if each cell is nothing but a number."""
    if not cells.translate(None, _PLAIN_BYTES):
        with suppress(ValueError):
            parts = cells.replace(b",", b".").split(END)
            return np.fromiter(map(float, parts), float, len(parts))
    return None


def numbers_of_like_cells(cells: Column) -> np.ndarray | None:
    """The numbers [cell, entry] of lists or objects that differ from the first in their numbers alone.

    They are read all at once. None if any cell is written in another way.
    """
    first = cells[0].encode() if len(cells) else b""
    count = len(cells)
    data = bytes(cells.data[: cells.starts[-1]])
    if first.startswith(b"{"):
        # Each key becomes a byte that cannot start a character, so that the keys' order is checked too.
        keys = _KEY.findall(first)[:_MOST_KEYS]
        marks = bytes(range(0x80, 0x80 + len(keys)))
        for key, mark in zip(keys, marks, strict=True):
            data = data.replace(key, bytes([mark]))
        closing = b"}"
    else:
        marks, closing = b"[" + b"," * first.count(b","), b"]"
    if not marks or data.translate(None, _NUMBER_BYTES) != (marks + closing + END) * count:
        return None
    if data.count(closing + END + marks[:1]) != count - 1 or data[:1] + data[-2:-1] != marks[:1] + closing:
        return None
    separators = bytes.maketrans(marks[1:], END * len(marks[1:]))
    numbers = _plain_numbers(data[:-1].translate(separators, marks[:1] + closing))
    return None if numbers is None else numbers.reshape(count, -1)


def store_numbers(numbers: np.ndarray) -> bytes:
    """The numbers as little-endian doubles, compressed."""
    return zlib.compress(numbers.astype(_STORED_TYPE).tobytes(), 1)


def load_numbers(stored: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(stored), _STORED_TYPE)
