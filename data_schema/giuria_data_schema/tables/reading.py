"""The one reader of tables: runs, gold, training data and judgments all come through it.

The readers of JSON, spreadsheets and data frames are imported when such a source is met: a small run takes
less time to score than they take to load.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..errors import Message, Refusal, refuse
from ..limits import (
    DEFAULT_LIMITS,
    MOST_CELLS_IN_ROW,
    MOST_COLUMNS,
    MOST_EMPTY_ROWS,
    Limits,
    cell_too_large,
    too_large,
    too_many_columns,
    too_many_rows,
)
from . import delimited
from .cells import Column, Grid
from .files import Workbook, open_content
from .header import find_layout
from .layout import Layout, body_rows
from .table import Table, column_names, concat, to_line_offsets
from .text import text_blocks

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = "str | os.PathLike[str] | bytes | pandas.DataFrame | Table"
Keep = Callable[[tuple[str, ...]], Sequence[int]]
"""Given the header, the places of the columns to read."""
_JSON = re.compile(
    rb'(?:\s++|(?:#|//|```)[^\n]*+)*+(?:\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*,[^\n]*\]\n\[|\[\s*["\d][^\]]*+\]\s*\Z)'
)
_BYTES_PER_CELL = 4
"""What even an empty cell takes in memory, and so what it counts for against the limit."""


def source_name(source: Source) -> str:
    """What messages call the source; nothing for bytes and data frames."""
    if isinstance(source, Table):
        return source.name
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def read_table(
    source: Source,
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    expected: Collection[str] = (),
    keep: Keep | None = None,
    most_rows: int = sys.maxsize,
    lenient: bool = False,
) -> Table:
    """Reads CSV, TSV, JSON, JSON Lines, a spreadsheet or a data frame, plain or in a zip or gzip.

    The content tells the format. `expected` are column names that help to find the header under a title.
    With `lenient`, rows with too many cells are left in `Table.flaws` instead of being refused.
    Reading stops with a refusal as soon as more than `most_rows` rows are not empty.
    """
    if isinstance(source, Table):
        table = source.select(keep(source.header)) if keep else source
        table = replace(table, name=name) if name else table
    else:
        name = name or source_name(source)
        table = concat(_parts(source, name, limits, expected, keep, most_rows))
        named = zip(table.layout.header, table.columns, strict=True)
        used = [place for place, (written, column) in enumerate(named) if written or not column.is_blank()]
        table = table.select(used) if len(used) < len(table.header) and not keep else table
    if table.flaws and not lenient:
        raise Refusal(*table.flaws, source=table.name)
    return table


def stream_table(
    path: str | os.PathLike[str], *, rows: int = 10_000, expected: Collection[str] = ()
) -> Iterator[Table]:
    """The file in tables of `rows` rows, by the same rules as `read_table`, with no limit on its size."""
    waiting: list[Table] = []
    sent = False
    for part in _parts(path, os.fspath(path), Limits(unpacked_bytes=sys.maxsize), expected, None):
        waiting.append(read_table(part))
        if sum(map(len, waiting)) >= rows:
            table = concat(waiting)
            whole = len(table) - len(table) % rows
            yield from (table.take(np.arange(low, low + rows)) for low in range(0, whole, rows))
            waiting, sent = [table.take(np.arange(whole, len(table)))], True
    if sum(map(len, waiting)) or not sent:
        yield concat(waiting)


def _parts(
    source: Any,
    name: str,
    limits: Limits,
    expected: Collection[str],
    keep: Keep | None,
    most_rows: int = sys.maxsize,
) -> Iterator[Table]:
    """The table in one or more consecutive parts."""
    layout = None
    rows = used_rows = cells = 0
    for grid, stated in _grids(source, name, limits, expected, most_rows):
        _refuse_long_cells(grid, name, limits)
        _refuse_wide_rows(grid, name)
        if (used_rows := used_rows + len(grid.used_rows())) > most_rows:
            raise too_many_rows(most_rows, name)
        if (rows := rows + len(grid)) - MOST_EMPTY_ROWS > most_rows:
            raise too_many_rows(most_rows + MOST_EMPTY_ROWS, name)
        layout = stated if stated and stated.header else layout
        if layout is None and (found := find_layout(grid, expected)):
            layout, grid = found
        # Short rows are filled up to the header's width.
        cells += max(len(grid.cells), len(grid) * len(layout.header) if layout else 0)
        if cells * _BYTES_PER_CELL > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, name)
        if layout:
            yield _tabulate(grid, layout, name, keep)
    if layout is None:
        fix = Message("Check that it was saved in full.")
        raise refuse("empty-file", Message("The file is empty."), fix, source=name)


def _refuse_long_cells(grid: Grid, name: str, limits: Limits) -> None:
    if len(grid.cells.data) > limits.cell_bytes and len(
        long := np.flatnonzero(grid.cells.lengths() > limits.cell_bytes)
    ):
        line = grid.lines[np.searchsorted(grid.firsts, long[0], "right") - 1]
        raise cell_too_large(limits.cell_bytes, int(line), name)


def _refuse_wide_rows(grid: Grid, name: str) -> None:
    if len(wide := np.flatnonzero(np.diff(grid.firsts) > MOST_CELLS_IN_ROW)):
        raise too_many_columns(int(grid.lines[wide[0]]), name)


def _grids(
    source: Any, name: str, limits: Limits, expected: Collection[str], most_rows: int
) -> Iterator[tuple[Grid, Layout | None]]:
    # The rarer formats are imported when met: a small run takes less time to score than they take to load.
    if hasattr(source, "iloc"):
        from .records import frame_parts

        yield from ((replace(grid, format="data frame"), layout) for grid, layout in frame_parts(source))
        return
    if not isinstance(source, str | os.PathLike | bytes | bytearray):
        raise TypeError(f"expected a path, bytes or a pandas data frame, not {type(source).__name__}")
    content = open_content(
        Path(source) if isinstance(source, str | os.PathLike) else bytes(source), name, limits
    )
    if isinstance(content, Workbook):
        from .spreadsheet import workbook_grid

        yield replace(workbook_grid(content, name, limits, expected, most_rows), format="spreadsheet"), None
        return
    rest = text_blocks(content(), name, limits)
    head = next(rest, b"")
    second = next(rest, None)

    def blocks() -> Iterator[bytes]:
        return iter([head]) if second is None else text_blocks(content(), name, limits)

    if _JSON.match(head):
        from .records import json_parts

        yield from (
            (replace(grid, format="JSON"), layout) for grid, layout in json_parts(blocks(), name, limits)
        )
    elif head:
        yield from ((grid, None) for grid in delimited.grids(blocks, head, name, limits))


def _tabulate(grid: Grid, layout: Layout, name: str, keep: Keep | None) -> Table:
    width = len(layout.header)
    if width > MOST_COLUMNS:
        raise too_many_columns(max(layout.line, 1), name)
    rows = body_rows(grid, layout)
    firsts, stops = grid.firsts.take(rows), grid.firsts.take(rows + 1)
    even = bool(np.all(stops - firsts == width))
    header = column_names(layout)
    places = keep(header) if keep else range(width)
    cells = (
        firsts + place if even else np.where(firsts + place < stops, firsts + place, -1) for place in places
    )
    table = Table(
        name,
        tuple(header[place] for place in places),
        tuple(grid.cells.take(column).trimmed() for column in cells),
        to_line_offsets(grid.lines.take(rows)),
        replace(layout.select(places), format=grid.format),
    )
    if not even and len(long := np.flatnonzero(grid.filled(np.minimum(firsts + width, stops), stops))):
        cause = Message("A row has more cells than the %(count)s of the first row.", count=width)
        fix = Message("Put quotes around text that holds the separator, and name every column.")
        table = replace(table, flaws=(table.problem("extra-cells", cause, fix, long),))
    return _without_fillers(table, whole=keep is None)


def _without_fillers(table: Table, *, whole: bool) -> Table:
    """Drops rows of invisible blanks, and the header where joining files has repeated it."""
    fillers = [("",) * len(table.columns)] if whole else []
    if not any(map(str.isdigit, "".join(table.layout.header))):
        fillers.append(table.layout.header)
    for filler in fillers:
        suspects = np.flatnonzero(table.columns[0].first_bytes() == Column.of(filler[:1]).data[0])
        for column, cell in zip(table.columns, filler, strict=True) if len(suspects) else ():
            suspects = suspects[column.lengths()[suspects] == len(cell.encode(errors="replace"))]
        if len(suspects) and (same := [row == filler for row in table.take(suspects).rows()]).count(True):
            table = table.take(np.delete(np.arange(len(table)), suspects[same]))
    return table
