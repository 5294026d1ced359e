"""Aligns a run to the items: finds its column of ids, and the item that each row names.

The table writer is imported only for ids that it may have guarded, to keep start-up short.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt, quoted, refuse
from ..gold.items import Items
from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.headless import run_lacks_header
from ..tables.table import Table

_SAMPLE_ROWS = 200
_FEW_COLUMNS = 8


class Alignment(NamedTuple):
    """Which item each row of a run names."""

    table: Table
    """The run, with its first row restored if it has no header."""
    id_position: int
    item_indices: np.ndarray
    """For each row the index of its item, or -1."""
    covered: np.ndarray
    """For each item whether some row names it."""
    problems: tuple[Problem, ...] = ()
    """Why a run without ids does not fit the items."""

    @property
    def ids(self) -> Column:
        return self.table.columns[self.id_position]

    def overlap(self) -> float:
        """The share of all ids, the run's and the items', that both have: 1 only for a perfect match."""
        shared = int(np.count_nonzero(self.covered))
        return shared / max(len(self.item_indices) + len(self.covered) - shared, 1)


def align(table: Table, items: Items) -> Alignment:
    """Matches the run's rows to the items. Refuses it only if several columns could hold the ids."""
    if table.layout.numbered:
        return _align_tokens(table, items)
    if items.match == "position":
        return _align_by_position(table, items)
    return _align_by_id(table, items)


def _align_by_position(table: Table, items: Items) -> Alignment:
    """The alignment of a run whose rows are in the items' order, or by its ids if it has them."""
    from . import by_position  # Kept out of the start-up of runs that are matched by id.

    if by_position.may_have_ids(table, items):
        run = _align_by_id(table, items)
        if by_position.are_ids(run.table, run.id_position, run.overlap(), items):
            return run
    rows, indices, problems = by_position.match_rows(table, items)
    return Alignment(rows, 0, indices, np.full(len(items), not problems), problems)


def _align_by_id(table: Table, items: Items) -> Alignment:
    if table.position(items.id_column) is None:
        has_label_column = table.layout.header_guessed and _has_named_answers(table, items)
        if not has_label_column and run_lacks_header(table, items.index, items.kind.is_answer):
            table = _restore_first_row(table, items)
        else:
            table = _without_frame_index(table, items)
    position = table.position(items.id_column)
    run = _align_by_content(table, items) if position is None else _align_by_column(table, position, items)
    if run.overlap() < 1 and np.any(run.ids.first_bytes() == ord("'")):
        run = _without_formula_guards(run, items)
    return _without_commented_rows(run, items) if run.overlap() < 1 else run


def _align_tokens(table: Table, items: Items) -> Alignment:
    """The alignment of a CoNLL file, by position."""
    from ..gold.positions import match_positions  # Kept out of the start-up of other kinds.

    item_indices, problems = match_positions(table, items)
    covered = np.zeros(len(items), bool)
    covered[item_indices[item_indices >= 0]] = True
    return Alignment(table, 0, item_indices, covered, tuple(problems))


def _has_named_answers(table: Table, items: Items) -> bool:
    """Whether the header names the label's columns. Values such as 0 and 1 may as well be a first row."""
    columns = items.kind.columns_in(table, items.label) or ()
    return any(column not in items.labels for column in columns) or table.position(items.label) is not None


def _without_frame_index(table: Table, items: Items) -> Table:
    """The table without a first column of row numbers, if another column holds the ids."""
    if len(table.header) > 2 and is_unnamed(table.header[0]) and holds_row_numbers(table.columns[0]):
        rest = table.select(range(1, len(table.header)))
        if _align_by_content(rest, items).overlap() > 0.5:
            return rest
    return table


def _without_commented_rows(run: Alignment, items: Items) -> Alignment:
    """The run without the rows that start with #, provided that no item's id does."""
    if run.id_position != 0 or np.any(items.index.ids.first_bytes() == ord("#")):
        return run
    kept = run.ids.first_bytes() != ord("#")
    if kept.all() or not kept.any():
        return run
    return Alignment(run.table.take(kept), 0, run.item_indices[kept], run.covered)


def _without_formula_guards(run: Alignment, items: Items) -> Alignment:
    """The run without the apostrophes that guard its unknown ids from being taken for formulas."""
    from ..tables.writing import unguarded_text

    known = (run.item_indices >= 0).tolist()
    ids = (id if is_known else unguarded_text(id) for id, is_known in zip(run.ids, known, strict=True))
    columns = list(run.table.columns)
    columns[run.id_position] = Column.of(ids)
    return _align_by_column(replace(run.table, columns=tuple(columns)), run.id_position, items)


def _align_by_column(table: Table, position: int, items: Items) -> Alignment:
    item_indices = items.index.find(table.columns[position])
    covered = np.zeros(len(items) + 1, bool)  # The extra entry takes the rows that name no item.
    covered[item_indices] = True
    return Alignment(table, position, item_indices, covered[:-1])


def _align_by_content(table: Table, items: Items) -> Alignment:
    """The alignment by the column that matches the items' ids best."""
    positions = _candidate_id_columns(table, items)
    best = _align_by_column(table, positions[0], items)
    overlaps = {positions[0]: best.overlap()}
    for position in positions[1:]:
        run = _align_by_column(table, position, items)
        overlaps[position] = run.overlap()
        best = run if overlaps[position] > overlaps[best.id_position] else best
    # Small numbers are both ids and labels, so a rival must match nearly as well as the best.
    threshold = 0.75 * max(overlaps.values())
    rivals = [position for position, overlap in overlaps.items() if overlap > threshold]
    if len(rivals) > 1 and threshold > 0.3:
        raise _ambiguous_ids(table, rivals, items)
    if not best.overlap():  # The refusal should quote the column that looks most like ids.
        most_varied = max(positions, key=lambda position: len(set(table.columns[position][:100])))
        return _align_by_column(table, most_varied, items)
    return best


def _candidate_id_columns(table: Table, items: Items) -> list[int]:
    """The positions of the columns but the label's; in a wide table, of the few that match a sample best."""
    answers = items.kind.columns_in(table, items.label) or ()
    positions = [position for position, name in enumerate(table.header) if name not in answers] or [0]
    if len(positions) <= _FEW_COLUMNS:
        return positions
    sample = table.take(sample_rows(len(table)))
    hits = items.index.find(Column.of(chain.from_iterable(sample.columns))).reshape(len(table.header), -1)
    positions.sort(key=lambda position: -len(np.unique(hits[position][hits[position] >= 0])))
    return sorted(positions[:_FEW_COLUMNS])


def sample_rows(rows: int) -> np.ndarray:
    """The indices of a few evenly spaced rows, out of that many."""
    return np.arange(0, rows, rows // _SAMPLE_ROWS + 1)


def _ambiguous_ids(table: Table, positions: list[int], items: Items) -> Refusal:
    names = quoted(table.header[position] for position in positions)
    return refuse(
        "ambiguous-id",
        Message("It is not clear which column holds the ids: there are %(names)s.", names=names),
        Message("Put the ids in a column called “%(id)s”.", id=excerpt(items.id_column)),
        source=table.name,
    )


def _restore_first_row(table: Table, items: Items) -> Table:
    """The table of a run without a header, with the task's names for its columns where they fit."""
    declared, width = items.run_columns, len(table.header)
    # Two columns are an id and a label, unless the task says which label comes second.
    labelled = {items.label, *items.other_labels}.intersection(declared[:2])
    return table.headless(declared if width <= len(declared) and (width > 2 or labelled) else ())


def holds_row_numbers(cells: Column) -> bool:
    """Whether the column is a data frame's index, which may have been shuffled or filtered."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
