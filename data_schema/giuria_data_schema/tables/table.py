"""A table of text cells, and how tables are joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import SHOWN, Message, Problem, excerpt
from ..limits import (
    too_large,
)
from .cells import BLANKS, Column, ColumnBuilder
from .column_names import find_column, name_key, require_column
from .layout import Layout


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of trimmed text, and the physical line of each row."""

    name: str
    """What messages call the file."""
    header: tuple[str, ...]
    columns: tuple[Column, ...]
    line_offsets: np.ndarray
    """Added to a row's index, its line in the file. If the offsets are all equal, one is stored."""
    layout: Layout
    flaws: tuple[Problem, ...] = ()
    """Problems that a lenient `read_table` did not raise, so that a run's can be listed all at once."""
    run_label: str | None = None
    """In a run, the column that the user named as holding its labels."""

    def __len__(self) -> int:
        return len(self.line_offsets)

    @cached_property
    def lines(self) -> np.ndarray:
        """The line of each row in the file, counted from 1."""
        return self.line_offsets + np.arange(len(self))

    def find(self, name: str) -> str | None:
        """The header's spelling of a name. Letter case, spaces, - and _ do not matter."""
        position = self.position(name)
        return None if position is None else self.header[position]

    def position(self, name: str) -> int | None:
        """The position of the column that `find` finds."""
        return find_column(self.header, name, self.name)

    def column(self, name: str) -> Column:
        """The cells under that name. Refuses a table without it."""
        return self.columns[require_column(self.header, name, self.name)]

    def line(self, row: int) -> int:
        """The line of that row in the file."""
        return int(self.line_offsets[row]) + range(len(self))[row]

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*self.columns, strict=True)

    def to_dict(self) -> dict[str, list[str]]:
        return {name: self.column(name)[:] for name in self.header}

    def take(self, rows: Sequence[int] | np.ndarray) -> Table:
        """The table of these rows, given as indices or as a mask."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            line_offsets=to_line_offsets(self.line_offsets[rows] + rows),
        )

    def select(self, positions: Iterable[int]) -> Table:
        """The table of the columns at these positions."""
        positions = list(positions)
        return replace(
            self,
            header=tuple(self.header[position] for position in positions),
            columns=tuple(self.columns[position] for position in positions),
            layout=self.layout.select(positions),
        )

    def with_column(self, name: str, cells: Iterable[str]) -> Table:
        """The table with other cells in the column of that name."""
        columns = list(self.columns)
        columns[require_column(self.header, name, self.name)] = Column.of(cells)
        return replace(self, columns=tuple(columns))

    def headless(self, names: Sequence[str] = ()) -> Table:
        """The table of a file that turns out to have no header: what was taken for one is its first row."""
        top = tuple(Column.of([cell]) for cell in self.layout.header)
        first = replace(self, columns=top, line_offsets=np.array([self.layout.line]))
        header = (*names, *[""] * len(top))[: len(top)]
        layout = Layout(
            header, 0, format=self.layout.format, positions=self.layout.positions, has_header=False
        )
        return replace(concat([first, self]), header=header_names(layout), layout=layout)

    def problem(
        self, code: str, cause: Message, fix: Message | None, rows: np.ndarray, shown: Column | None = None
    ) -> Problem:
        """A problem of these rows, with their first lines and their first distinct cells in `shown`."""
        cells = dict.fromkeys(shown.take(rows[:1000])) if shown is not None else ()
        lines = tuple(dict.fromkeys(map(self.line, rows[:SHOWN])))
        return Problem(code, cause, fix, len(rows), lines, tuple(map(excerpt, list(cells)[:SHOWN])))


def concat(tables: Iterable[Table]) -> Table:
    """The rows of one or more tables, columns matched by name. A column that one lacks is empty there."""
    tables = iter(tables)
    first, second = next(tables), next(tables, None)
    if second is None:
        return first
    columns: dict[tuple[str, int], _GrowingColumn] = {}
    offsets: list[tuple[int, np.ndarray]] = []
    flaws: dict[str, Problem] = {}
    rows = 0
    for table in chain([first, second], tables):
        _append_columns(columns, table, rows)
        offsets.append((rows, table.line_offsets))
        rows += len(table)
        for flaw in table.flaws:
            flaws[flaw.code] = _merge_flaws(flaws[flaw.code], flaw) if flaw.code in flaws else flaw
    names, written_names, builders = zip(*columns.values(), strict=True)
    for builder in builders:
        builder.fill(rows)
    positions = first.layout.positions if len(names) == len(first.header) else ()
    return Table(
        first.name,
        names,
        tuple(builder.build() for builder in builders),
        _concat_offsets(offsets, rows),
        first.layout._replace(header=written_names, positions=positions),
        tuple(flaws.values()),
    )


class _GrowingColumn(NamedTuple):
    name: str
    written_name: str
    cells: ColumnBuilder


def _append_columns(columns: dict[tuple[str, int], _GrowingColumn], table: Table, first_row: int) -> None:
    """Adds the table's cells from `first_row` on. A column's key is its `name_key` and which repeat it is."""
    repeats: Counter[str] = Counter()
    for name, written, cells in zip(table.header, table.layout.header, table.columns, strict=True):
        key = name_key(name)
        repeats[key] += 1
        builder = columns.setdefault(
            (key, repeats[key]), _GrowingColumn(name, written, ColumnBuilder())
        ).cells
        builder.fill(first_row)
        try:
            builder.add(cells)
        except OverflowError:
            raise too_large(1 << 32, table.name) from None


def _merge_flaws(earlier: Problem, later: Problem) -> Problem:
    return replace(earlier, count=earlier.count + later.count, lines=(earlier.lines + later.lines)[:SHOWN])


def to_line_offsets(lines: np.ndarray) -> np.ndarray:
    """`Table.line_offsets` for rows on these lines."""
    offsets = lines - np.arange(len(lines))
    return np.broadcast_to(offsets[:1].copy(), len(lines)) if np.all(offsets == offsets[:1]) else offsets


def _concat_offsets(parts: Sequence[tuple[int, np.ndarray]], rows: int) -> np.ndarray:
    """The line offsets of a table, from those of its parts and the row at which each part starts."""
    ends = {int(end) - start for start, part in parts if len(part) for end in (part.min(), part.max())}
    if len(ends) == 1:
        return np.broadcast_to(ends.pop(), rows)
    return np.concatenate([part - start for start, part in parts])


def header_names(layout: Layout) -> tuple[str, ...]:
    """The header's names, trimmed, with “column 3” for an empty third one."""
    names = Column.of(layout.header)
    return tuple(name.strip(BLANKS) or f"column {position}" for position, name in enumerate(names, 1))
