"""Aligns a run to the items: finds its column of ids, and the item that each row names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ..errors import Message, Refusal, excerpt, quoted, refuse
from ..gold.items import Items
from ..kinds.spelling import match_label
from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.table import Table

_SAMPLE_ROWS = 200
_FEW_COLUMNS = 8


@dataclass(frozen=True)
class Alignment:
    """A run's rows, set against the items."""

    table: Table
    """The run, with its first row restored if it has no header."""
    id_place: int
    positions: np.ndarray
    """For each row the position of its item, or -1."""
    covered: np.ndarray
    """For each item whether some row names it."""

    @property
    def ids(self) -> Column:
        return self.table.columns[self.id_place]

    def overlap(self) -> float:
        """The share of all ids, the run's and the items', that both have: 1 only for a perfect match."""
        shared = int(np.count_nonzero(self.covered))
        return shared / max(len(self.positions) + len(self.covered) - shared, 1)


def align(table: Table, items: Items) -> Alignment:
    place = table.place(items.id_column)
    if place is None:
        if _header_is_data(table, items):
            table = _restore_first_row(table, items)
        elif len(table.header) > 2 and is_unnamed(table.header[0]) and holds_row_numbers(table.columns[0]):
            without_index = table.select(range(1, len(table.header)))
            table = without_index if _by_content(without_index, items).overlap() > 0.5 else table
        place = table.place(items.id_column)
    found = _by_content(table, items) if place is None else _at(table, place, items)
    if found.overlap() < 1 and np.any(found.ids.first_bytes() == ord("'")):
        found = _unguarded(found, items)
        table = found.table
    # A row that is commented out, where no id starts with #.
    if found.overlap() < 1 and found.id_place == 0 and not np.any(items.index.ids.first_bytes() == ord("#")):
        kept = found.ids.first_bytes() != ord("#")
        if not kept.all() and kept.any():
            return Alignment(table.take(kept), 0, found.positions[kept], found.covered)
    return found


def _unguarded(run: Alignment, items: Items) -> Alignment:
    """The run without the apostrophes that guard its unknown ids from being taken for formulas."""
    from ..tables.writing import unguarded_text

    known = (run.positions >= 0).tolist()
    ids = (id if is_known else unguarded_text(id) for id, is_known in zip(run.ids, known, strict=True))
    columns = list(run.table.columns)
    columns[run.id_place] = Column.of(ids)
    return _at(replace(run.table, columns=tuple(columns)), run.id_place, items)


def _at(table: Table, place: int, items: Items) -> Alignment:
    positions = items.index.find(table.columns[place])
    covered = np.zeros(len(items) + 1, bool)
    covered[positions] = True
    return Alignment(table, place, positions, covered[:-1])


def _by_content(table: Table, items: Items) -> Alignment:
    label = table.place(items.label)
    places = [place for place in range(len(table.header)) if place != label] or [0]
    if len(places) > _FEW_COLUMNS:  # Looking up every cell of a wide table would take long.
        step = len(table) // _SAMPLE_ROWS + 1
        sample = table.take(np.arange(0, len(table), step))
        hits = items.index.find(Column.of(chain.from_iterable(sample.columns))).reshape(len(table.header), -1)
        likely = sorted(places, key=lambda place: -len(np.unique(hits[place][hits[place] >= 0])))
        places = sorted(likely[:_FEW_COLUMNS])
    best = _at(table, places[0], items)
    overlaps = {places[0]: best.overlap()}
    for place in places[1:]:
        found = _at(table, place, items)
        overlaps[place] = found.overlap()
        best = found if overlaps[place] > overlaps[best.id_place] else best
    # Small numbers are both ids and labels, so a rival must match nearly as well as the best.
    rivals = [place for place, overlap in overlaps.items() if overlap > 0.75 * max(overlaps.values()) > 0.3]
    if len(rivals) > 1:
        raise _ambiguous_ids(table, rivals, items)
    if not best.overlap():
        return _at(table, max(places, key=lambda place: len(set(table.columns[place][:100]))), items)
    return best


def _ambiguous_ids(table: Table, places: list[int], items: Items) -> Refusal:
    names = quoted(table.header[place] for place in places)
    return refuse(
        "ambiguous-id",
        Message("It is not clear which column holds the ids: there are %(names)s.", names=names),
        Message("Put the ids in a column called “%(id)s”.", id=excerpt(items.id_column)),
        source=table.name,
    )


def _header_is_data(table: Table, items: Items) -> bool:
    cells = table.layout.header
    if not table.layout.comments or table.place(items.label) is not None:
        return False
    # pandas numbers the columns that have no name. That is a row only if the run would be short without it.
    if [cell for cell in cells if cell] == [str(number) for number in range(sum(map(bool, cells)))]:
        return len(table) < len(items) and bool(np.any(items.index.find(Column.of(cells)) >= 0))
    if np.any(items.index.find(Column.of(cells)) >= 0):
        return True
    labelled = [match_label(cell, items.labels) is not None for cell in cells]
    numbered = [
        any(map(str.isdigit, cell)) and not label for cell, label in zip(cells, labelled, strict=True)
    ]
    return (any(labelled) and any(numbered)) or cells[0].isdigit()


def _restore_first_row(table: Table, items: Items) -> Table:
    declared, width = items.run_columns, len(table.header)
    # Two columns are an id and a label, unless the task says which label comes second.
    labelled = {items.label, *items.other_labels}.intersection(declared[:2])
    return table.headless(declared if width <= len(declared) and (width > 2 or labelled) else ())


def holds_row_numbers(cells: Column) -> bool:
    """Whether the column is a data frame's index, which may have been shuffled or filtered."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
