"""The tables that a participant can join to a split's items, and the columns that these add."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.id_index import IdIndex
from ..tables.table import Table
from ..task.spec import ColumnsSpec
from .overlap import Overlap, Rows, RowsCache, find_overlap


@dataclass(frozen=True, eq=False)
class JoinedTable:
    """Rows that participants get and can join to the items."""

    table: Table
    rows: np.ndarray
    """For each item, its row of the table, or -1."""
    certain: np.ndarray
    """A mask of the items whose row has their id, and no other text."""
    track: str | None = None
    """The track whose items these rows are, if they are not the items themselves."""
    by_chance: bool = False
    """The rows match by a few texts alone, as natural repeats do."""


class ColumnName(NamedTuple):
    path: str
    column: str


def joined_tables(
    cache: RowsCache, track: str, split: str, given: dict[str, np.ndarray]
) -> Iterator[JoinedTable]:
    """The items' own table first, then the other items, context and training data that are out with it."""
    task, spec = cache.task, cache.task.spec
    ours, every = cache.of_split(track, split), np.arange(len(task.items(track, split)))
    yield JoinedTable(ours.table, every, every >= 0)
    out = spec.splits_out_during(split)
    others = {cache.of_split(other, name): other for other, name, _ in spec.splits() if name in out}
    yield from (_joined(ours, theirs, other) for theirs, other in others.items() if theirs is not ours)
    for path in spec.training_paths():
        if not task.table(path).find(task.track(track).label):  # With the label, it is an overlap of its own.
            yield _joined(ours, cache.of_file(path))
    for path in dict.fromkeys(
        path for other in spec.tracks.values() if other.context for path in other.context.posts
    ):
        table = task.table(path).take(given[path])
        yield _joined(ours, Rows(table, table.column(spec.columns.id), None))


def _joined(ours: Rows, theirs: Rows, track: str | None = None) -> JoinedTable:
    overlap = find_overlap(ours, theirs)
    by_id = overlap.by_number if _ids_name_the_same_posts(overlap, theirs) else overlap.by_id
    rows = np.where(by_id >= 0, by_id, overlap.by_text)
    return JoinedTable(
        theirs.table, rows, overlap.by_id >= 0, track, overlap.natural and not (by_id >= 0).any()
    )


def _ids_name_the_same_posts(overlap: Overlap, theirs: Rows) -> bool:
    """Whether equal ids join rows whose texts differ, as a cleaned text does. Mere row numbers do not."""
    if theirs.ids is None or np.array_equal(overlap.by_number, overlap.by_id):
        return False
    numbers = [int(found[-1]) for id in theirs.ids if (found := re.findall(r"\d{1,18}", id))]
    return not numbers or max(numbers) - min(numbers) > 1.1 * len(numbers)


def extra_columns(table: Table, names: ColumnsSpec) -> list[int]:
    """The places of all columns but the ids, the texts and saved row numbers, which count as an order."""
    known = {table.place(names.id), table.place(names.text)}
    if is_unnamed(table.header[0]) and not len(IdIndex(table.columns[0]).repeated_rows()):
        known |= {0} if all(map(str.isdecimal, table.columns[0])) else set()
    return [place for place in range(len(table.header)) if place not in known]


def add_column(columns: dict[ColumnName, Column], name: ColumnName, cells: Column) -> None:
    """Adds the column. Two splits may take different rows of one file, and their cells then go together."""
    if name in columns and columns[name] != cells:
        cells = Column.of(f"{old} {new}".strip() for old, new in zip(columns[name], cells, strict=True))
    columns[name] = cells


def edge_columns(
    cache: RowsCache, ids: Column, columns: dict[ColumnName, Column], given: dict[str, np.ndarray]
) -> dict[ColumnName, Column]:
    """For each item, how many edges start and end at its author (or itself), and its first edge's cells."""
    found: dict[ColumnName, Column] = {}
    for context in filter(None, (track.context for track in cache.task.spec.tracks.values())):
        nodes = ids
        if context.author:
            named = (ColumnName(path, cache.task.table(path).find(context.author) or "") for path in given)
            authors = [columns[name] for name in named if name in columns]
            nodes = Column.of(map(max, zip([""] * len(ids), *authors, strict=True)))
        index = IdIndex(nodes)
        places = index.find(nodes)
        for path in context.edge_paths():
            table = cache.task.table(path).take(given[path])
            first = np.full(len(nodes) + 1, -1)
            for end in ("target", "source"):
                ends = index.find(table.column(end))
                first[ends[::-1]] = np.arange(len(table))[::-1]
                degrees = np.bincount(ends[ends >= 0], minlength=len(nodes))[places]
                found[ColumnName(path, end)] = Column.of(map(str, degrees.tolist()))
            for place in set(range(len(table.header))) - {table.place("source"), table.place("target")}:
                found[ColumnName(path, table.header[place])] = table.columns[place].take(first[places])
    return found
