"""The one reader of tables: runs, gold, training data and judgments all come through it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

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
    header: tuple[str, ...]
    columns: tuple[Column, ...]
    line_offsets: np.ndarray
    """Each row's line less its position. In most files that is one number, and it is then stored once."""
    layout: Layout
    flaws: tuple[Problem, ...] = ()
    """What `read_table` refuses, kept here when a run's problems are to be listed all at once."""
    run_label: str | None = None
    """In a run, the column that the user named as holding its labels."""

    def __len__(self) -> int:
        return len(self.line_offsets)

    @cached_property
    def lines(self) -> np.ndarray:
        return self.line_offsets + np.arange(len(self))

    def find(self, name: str) -> str | None:
        """The header's spelling of a name. Letter case, spaces, - and _ do not matter."""
        place = self.place(name)
        return None if place is None else self.header[place]

    def place(self, name: str) -> int | None:
        return find_column(self.header, name, self.name)

    def column(self, name: str) -> Column:
        return self.columns[require_column(self.header, name, self.name)]

    def line(self, row: int) -> int:
        return int(self.line_offsets[row]) + range(len(self))[row]

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*self.columns, strict=True)

    def to_dict(self) -> dict[str, list[str]]:
        return {name: self.column(name)[:] for name in self.header}

    def take(self, rows: Sequence[int] | np.ndarray) -> Table:
        """The table of these rows, given as positions or as a mask."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            line_offsets=to_line_offsets(self.line_offsets[rows] + rows),
        )

    def select(self, places: Iterable[int]) -> Table:
        """The table of the columns at these places."""
        places = list(places)
        return replace(
            self,
            header=tuple(self.header[place] for place in places),
            columns=tuple(self.columns[place] for place in places),
            layout=self.layout.select(places),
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
        layout = Layout(header, 0, format=self.layout.format, places=self.layout.places, has_header=False)
        return replace(concat([first, self]), header=column_names(layout), layout=layout)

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
    builders: dict[tuple[str, int], tuple[str, str, ColumnBuilder]] = {}
    offsets: list[tuple[int, np.ndarray]] = []
    rows = 0
    flaws: dict[str, Problem] = {}
    for table in chain([first, second], tables):
        seen: Counter[str] = Counter()
        for name, written, column in zip(table.header, table.layout.header, table.columns, strict=True):
            seen[key := name_key(name)] += 1
            builder = builders.setdefault((key, seen[key]), (name, written, ColumnBuilder()))[2]
            builder.fill(rows)
            try:
                builder.add(column)
            except OverflowError:
                raise too_large(1 << 32, table.name) from None
        offsets.append((rows, table.line_offsets))
        rows += len(table)
        for flaw in table.flaws:
            old = flaws.get(flaw.code, replace(flaw, count=0, lines=()))
            flaws[flaw.code] = replace(
                old, count=old.count + flaw.count, lines=(old.lines + flaw.lines)[:SHOWN]
            )
    for _, _, builder in builders.values():
        builder.fill(rows)
    header, as_written, built = zip(*builders.values(), strict=True)
    columns = tuple(builder.build() for builder in built)
    places = first.layout.places if len(as_written) == len(first.header) else ()
    layout = replace(first.layout, header=as_written, places=places)
    return Table(first.name, header, columns, _joined(offsets, rows), layout, tuple(flaws.values()))


def to_line_offsets(lines: np.ndarray) -> np.ndarray:
    offsets = lines - np.arange(len(lines))
    return np.broadcast_to(offsets[:1].copy(), len(lines)) if np.all(offsets == offsets[:1]) else offsets


def _joined(parts: Sequence[tuple[int, np.ndarray]], rows: int) -> np.ndarray:
    """The line offsets of a table, from those of its parts and the row at which each part starts."""
    ends = {int(end) - start for start, part in parts if len(part) for end in (part.min(), part.max())}
    if len(ends) == 1:
        return np.broadcast_to(ends.pop(), rows)
    return np.concatenate([part - start for start, part in parts])


def column_names(layout: Layout) -> tuple[str, ...]:
    names = Column.of(layout.header)
    return tuple(name.strip(BLANKS) or f"column {place}" for place, name in enumerate(names, 1))
