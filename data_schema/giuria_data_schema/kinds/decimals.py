"""Reads numbers from cells, with a decimal point or a decimal comma, and stores arrays of them."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..tables.cells import END, PADDING, Column
from .spelling import bare_label

_NUMBER_BYTES = b"0123456789+-.eE "
_PLAIN_BYTES = _NUMBER_BYTES + b"," + END
_KEY = re.compile(rb"""[{,] ?(?:"[^"]*+"|'[^']*+'|\d++):""")
_MOST_KEYS = 64
_NUMBER = re.compile(r"[-+]?+(?:\d++[.,]?+\d*+|[.,]\d++)(?:[eE][-+]?+\d++)?+", re.ASCII)
_WRAPPED = re.compile(r"(?:np\.\w+|tensor)\(([^()]*+)\)|'([-+].*)")
"""A scalar as NumPy or PyTorch prints it, or a signed number that is guarded from being a formula."""
_CELLS_AT_ONCE = 1 << 14
_EXACT_DIGITS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])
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
        starts = column.starts[low : low + _CELLS_AT_ONCE + 1].astype(np.intp)
        part = numbers[low : low + _CELLS_AT_ONCE]
        part[:] = _short_decimals(column.data, starts)
        if len(rest := np.flatnonzero(np.isnan(part))):
            part[rest] = _other_numbers(column.take(rest + low))
    return numbers


def _short_decimals(data: bytes | bytearray, starts: np.ndarray) -> np.ndarray:
    """The numbers in cells of at most 15 characters like `-12.5`, and NaN for other cells.

    Their digits and the power of ten are exact doubles, so the quotient is the double that `float` gives.
    """
    lengths = np.diff(starts) - 1
    if lengths.mean() > _EXACT_DIGITS:
        return np.full(len(lengths), np.nan)
    width = int(np.clip(lengths.max(), 1, _EXACT_DIGITS))
    windows = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    characters = windows[starts[:-1]].view(np.uint8).reshape(-1, width).T.copy()  # [position, cell]
    inside = np.arange(width, dtype=np.uint8)[:, None] < np.minimum(lengths, width).astype(np.uint8)
    digits = characters - np.uint8(ord("0"))
    is_digit = (digits < 10) & inside
    is_mark = ((characters == ord(".")) | (characters == ord(","))) & inside
    factors, digits = is_digit * np.uint8(9) + np.uint8(1), digits * is_digit
    whole, marks, decimals = np.zeros(len(lengths)), *np.zeros((2, len(lengths)), np.uint8)
    for position in range(width):
        whole *= factors[position]
        whole += digits[position]
        marks += is_mark[position]
        decimals += is_digit[position] & (marks > 0)
    negative, count = characters[0] == ord("-"), is_digit.sum(axis=0, dtype=np.uint8)
    whole /= _POWERS_OF_TEN.take(decimals)
    whole[negative] *= -1
    whole[(count + marks + negative != lengths) | (marks > 1) | (count == 0)] = np.nan
    return whole


def _other_numbers(cells: Column) -> np.ndarray:
    """`number_in` for each cell, faster where each is nothing but a number."""
    data = bytes(cells.data[: cells.starts[-1] - 1])
    if not data.translate(None, _PLAIN_BYTES):
        with suppress(ValueError):
            return np.fromiter(map(float, data.replace(b",", b".").split(END)), float, len(cells))
    return np.fromiter(map(number_in, cells), float, len(cells))


def numbers_of_like_cells(cells: Column) -> np.ndarray | None:
    """The numbers [cell, entry] of lists or objects that differ from the first in their numbers alone.

    They are read all at once. None if any cell is written in another way.
    """
    first = cells[0].encode() if len(cells) else b""
    keys = _KEY.findall(first)[:_MOST_KEYS] if first.startswith(b"{") else []
    # Each key becomes a byte that cannot start a character, so that the keys' order is checked too.
    marks = bytes(range(0x80, 0x80 + len(keys))) or b"[" + b"," * first.count(b",")
    closing = b"}" if keys else b"]"
    separators = bytes.maketrans(marks[1:], END * len(marks[1:]))
    numbers = np.empty((len(cells), len(marks)))
    for low in range(0, len(cells), _CELLS_AT_ONCE):
        starts = cells.starts[low : low + _CELLS_AT_ONCE + 1]
        data, count = bytes(cells.data[starts[0] : starts[-1]]), len(starts) - 1
        for key, mark in zip(keys, marks, strict=False):
            data = data.replace(key, bytes([mark]))
        if data.translate(None, _NUMBER_BYTES) != (marks + closing + END) * count:
            return None
        if (closing + END + data + marks[:1]).count(closing + END + marks[:1]) != count + 1:
            return None  # Something stands outside the brackets.
        data = data.translate(separators, marks[:1] + closing)
        codes = np.frombuffer(END + data, np.uint8)
        if np.any((codes[1:] == ord(" ")) & (codes[:-1] != 0)):
            return None  # A space that may stand inside a number.
        data = data.translate(None, b" ")
        entries = Column(data + PADDING, np.flatnonzero(np.frombuffer(END + data, np.uint8) == 0))
        numbers[low : low + count] = numbers_in(entries).reshape(count, -1)
    return numbers


def store_numbers(numbers: np.ndarray) -> bytes:
    """The numbers as little-endian doubles, compressed."""
    return zlib.compress(numbers.astype(_STORED_TYPE).tobytes(), 1)


def load_numbers(stored: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(stored), _STORED_TYPE)
