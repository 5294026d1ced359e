"""Reads a pandas data frame or series as grids, without importing pandas."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from .cells import Grid
from .layout import Layout, Part
from .spreadsheet_cells import cell_text

_ROWS_AT_ONCE = 100_000
_NESTED = frozenset({list, tuple, dict, np.ndarray})


def frame_parts(frame: Any) -> Iterator[Part]:
    """The frame's rows, with its index as a column if that has a name or there is one other column.

    Its lines are those of the CSV file that it would make.
    """
    frame = frame.to_frame() if frame.ndim == 1 else frame
    named_index = any(name is not None and name not in frame.columns for name in frame.index.names)
    if named_index or frame.shape[1] == 1:
        frame = frame.rename_axis([name or "" for name in frame.index.names]).reset_index(
            allow_duplicates=True
        )
    layout = Layout(tuple(map(str, frame.columns)), 1)
    for low in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        part = frame.iloc[low : low + _ROWS_AT_ONCE]
        columns = [_series_texts(part.iloc[:, position]) for position in range(part.shape[1])]
        yield Grid.of(list(zip(*columns, strict=True)), range(low + 2, low + 2 + len(part))), layout


def _series_texts(series: Any) -> list[str]:
    """The values as cells. Missing ones are empty, and lists and dicts become JSON."""
    values = series.astype(object).where(series.notna(), None).tolist()
    if series.dtype.kind == "f":
        exact_below = 2 ** (np.finfo(f"f{series.dtype.itemsize}").nmant + 1)
        return [cell_text(value, exact_below) for value in values]
    if _NESTED.isdisjoint(map(type, values)):
        return list(map(cell_text, values))
    return [
        json.dumps(value, ensure_ascii=False, default=_plain) if type(value) in _NESTED else cell_text(value)
        for value in values
    ]


def _plain(value: Any) -> Any:
    """What JSON can hold of a value inside a frame's cell."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
