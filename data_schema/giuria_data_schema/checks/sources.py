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
from ..task.package import TaskPackage
from ..task.spec import ColumnsSpec
from .overlap import Overlap, Rows, RowsCache, find_overlap


@dataclass(frozen=True, eq=False)
class JoinedTable:
    """Rows that participants get and can join to the items."""

    table: Table
    rows: np.ndarray
    """For each item, its row of the table, or -1."""
    is_certain: np.ndarray
    """A mask of the items whose row has their id and, if it has a text, their text."""
    track: str | None = None
    """The track whose items these rows are, if they are not the items themselves."""
    by_chance: bool = False
    """The rows match by a few texts alone, as natural repeats do."""


class ColumnName(NamedTuple):
    """A column of the package's file at `path`."""

    path: str
    column: str


def joined_tables(
    cache: RowsCache, track: str, split: str, given: dict[str, np.ndarray]
) -> Iterator[JoinedTable]:
    """Yields the items' own table, then the other items, training data and context that are out with it.

    `given` holds a mask of the rows that participants get of each context table.
    """
    task, spec = cache.task, cache.task.spec
    ours, items = cache.of_split(track, split), task.items(track, split)
    every = np.arange(len(items))
    yield JoinedTable(ours.table, every, every >= 0)
    out = spec.splits_out_during(split)
    others = {cache.of_split(other, name): other for other, name, _ in spec.splits() if name in out}
    yield from (_joined(ours, theirs, other) for theirs, other in others.items() if theirs is not ours)
    for path in spec.training_paths():
        if not items.kind.columns_in(
            task.table(path), items.label
        ):  # Else `copies` reports the shared items.
            yield _joined(ours, cache.of_file(path))
    contexts = [other.context for other in spec.tracks.values() if other.context]
    for path in dict.fromkeys(path for context in contexts for path in context.posts):
        table = _given_table(task, path, given)
        yield _joined(ours, Rows(table, table.column(spec.columns.id), None))


def _given_table(task: TaskPackage, path: str, given: dict[str, np.ndarray]) -> Table:
    table = task.table(path)
    return table if given[path].all() else table.take(given[path])


def _joined(ours: Rows, theirs: Rows, track: str | None = None) -> JoinedTable:
    """Joins their rows to ours by id where that can be trusted, and otherwise by text."""
    overlap = find_overlap(ours, theirs)
    by_id = overlap.by_id_alone if _ids_name_the_same_posts(overlap, theirs) else overlap.by_id
    rows = np.where(by_id >= 0, by_id, overlap.by_text)
    return JoinedTable(
        theirs.table, rows, overlap.by_id >= 0, track, overlap.is_natural and not (by_id >= 0).any()
    )


def _ids_name_the_same_posts(overlap: Overlap, theirs: Rows) -> bool:
    """Whether to trust equal ids where the texts differ, as when one file is cleaned. Not for row numbers."""
    if theirs.ids is None or np.array_equal(overlap.by_id_alone, overlap.by_id):
        return False
    numbers = [int(found[-1]) for id in theirs.ids if (found := re.findall(r"\d{1,18}", id))]
    are_row_numbers = bool(numbers) and max(numbers) - min(numbers) <= 1.1 * len(numbers)
    return not are_row_numbers


def extra_columns(table: Table, names: ColumnsSpec) -> list[int]:
    """The places of all columns but the ids, the texts and saved row numbers, which count as an order."""
    known = {table.position(names.id), table.position(names.text)}
    first = table.columns[0]
    if (
        is_unnamed(table.header[0])
        and all(map(str.isdecimal, first))
        and not len(IdIndex(first).repeated_rows())
    ):
        known.add(0)
    return [place for place in range(len(table.header)) if place not in known]


def add_column(columns: dict[ColumnName, Column], name: ColumnName, cells: Column) -> None:
    """Adds the column. Two splits may take different rows of one file, and their cells then go together."""
    if name in columns and columns[name] != cells:
        cells = Column.of(f"{old} {new}".strip() for old, new in zip(columns[name], cells, strict=True))
    columns[name] = cells


def edge_columns(
    cache: RowsCache, ids: Column, columns: dict[ColumnName, Column], given: dict[str, np.ndarray]
) -> dict[ColumnName, Column]:
    """The columns that the graphs add to the items `ids`. An item's node is its author, or else itself.

    `columns` are the items' other columns, among which are the authors.
    """
    task = cache.task
    found: dict[ColumnName, Column] = {}
    for context in filter(None, (track.context for track in task.spec.tracks.values())):
        nodes = ids
        if context.author:
            names = (ColumnName(path, task.table(path).find(context.author) or "") for path in given)
            authors = [columns[name] for name in names if name in columns]
            # An item's author is in one of the files and blank in the others, so `max` picks it.
            nodes = Column.of(map(max, zip([""] * len(ids), *authors, strict=True)))
        for path in context.edge_paths():
            for name, cells in _node_columns(_given_table(task, path, given), nodes):
                found[ColumnName(path, name)] = cells
    return found


def _node_columns(edges: Table, nodes: Column) -> Iterator[tuple[str, Column]]:
    """Yields (column name, a cell for each node): in-degree, out-degree, and the cells of its first edge."""
    index = IdIndex(nodes)
    places = index.find(nodes)
    first_edge = np.full(len(nodes) + 1, -1)  # The last slot takes the ends that are no node.
    for end in ("target", "source"):
        ends = index.find(edges.column(end))
        first_edge[ends[::-1]] = np.arange(len(edges))[::-1]
        degrees = np.bincount(ends[ends >= 0], minlength=len(nodes))[places]
        yield end, Column.of(map(str, degrees.tolist()))
    for place, name in enumerate(edges.header):
        if place not in (edges.position("source"), edges.position("target")):
            yield name, edges.columns[place].take(first_edge[places])
