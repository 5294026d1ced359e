"""Reads numbers from cells, with a decimal point or a decimal comma, and stores arrays of them."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..tables.cells import END, Column
from .spelling import bare_label

_PLAIN_BYTES = b"0123456789+-.,eE " + END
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
        plain = plain_numbers(bytes(column.data[column.starts[low] : column.starts[high] - 1]))
        numbers[low:high] = list(map(number_in, column[low:high])) if plain is None else plain
    return numbers


def plain_numbers(cells: bytes) -> np.ndarray | None:
    """The numbers in cells that NUL bytes part, if each cell is nothing but a number."""
    if not cells.translate(None, _PLAIN_BYTES):
        with suppress(ValueError):
            parts = cells.replace(b",", b".").split(END)
            return np.fromiter(map(float, parts), float, len(parts))
    return None


def store_numbers(numbers: np.ndarray) -> bytes:
    """The numbers as little-endian doubles, compressed."""
    return zlib.compress(numbers.astype(_STORED_TYPE).tobytes(), 1)


def load_numbers(stored: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(stored), _STORED_TYPE)
