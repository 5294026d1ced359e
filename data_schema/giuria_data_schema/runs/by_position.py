"""Matches a run to the items by position, where a track or the user asks for that.

Rows are never matched by position while they carry ids or texts that say otherwise.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import Message, Problem, Refusal, TooLarge, excerpt
from ..gold.items import Items
from ..gold.lines import names_answers, read_lines, rereadable, with_header, with_ids
from ..gold.numbering import NUMBERS
from ..limits import Limits
from ..tables.cells import Column
from ..tables.column_names import is_id_name, is_unnamed, name_key
from ..tables.reading import Source, source_name
from ..tables.table import Table

_SAMPLE_LINES = 20


@dataclass(frozen=True, eq=False)
class TwoReadings(Table):
    """A run as a table, together with its reading as one answer a line. The items decide which counts."""

    by_line: Table | None = None


def read_both_ways(
    source: Source, name: str | None, limits: Limits, most_rows: int, as_table: Callable[..., Table]
) -> Table:
    """The run as `as_table(source, name)` reads it, and as one answer a line if it can be read so."""
    if isinstance(source, Table):
        return as_table(source, name)
    name = name or source_name(source)
    source = rereadable(source, name, limits)
    lines = partial(read_lines, source, name, limits, most_rows)
    try:
        table = as_table(source, name)
    except Refusal as refusal:
        if isinstance(refusal, TooLarge) or (only := lines()) is None:
            raise
        return TwoReadings(only.name, only.header, only.columns, only.line_offsets, only.layout, by_line=only)
    by_line = None if table.layout.token_lines else lines()
    return TwoReadings(
        table.name,
        table.header,
        table.columns,
        table.line_offsets,
        table.layout,
        table.flaws,
        by_line=by_line,
    )


def may_have_ids(table: Table, items: Items) -> bool:
    """Whether the items have ids, and the run has a column beside its answers and a data frame's index."""
    has_index = table.layout.has_header and is_unnamed(table.header[0]) and _counts_rows(table.columns[0])
    wide = len(table.header) - has_index > 1
    return items.id_column != NUMBERS and (wide or table.position(items.id_column) is not None)


def are_ids(table: Table, position: int, overlap: float, items: Items) -> bool:
    """Whether a column that has this `overlap` with the items' ids names items, and does not count rows."""
    if overlap < 1 and len(table) == len(items) and _counts_rows(table.columns[position]):
        return False
    name = table.header[position]
    return overlap > 0.5 or name == items.id_column or (table.layout.has_header and is_id_name(name))


def match_rows(table: Table, items: Items) -> tuple[Table, np.ndarray, tuple[Problem, ...]]:
    """The answers' rows after a column of their items' ids, each row's item or -1, and any problem."""
    rows = _answer_rows(table, items)
    fits = len(rows) == len(items)
    indices = np.arange(len(rows)) if fits else np.full(len(rows), -1)
    problems = _order_problems(rows, items) if fits else (_other_count(rows, items),)
    return with_ids(rows, NUMBERS, Column.of(items.ids).take(indices)), indices, problems


def _order_problems(rows: Table, items: Items) -> tuple[Problem, ...]:
    """The problem of rows that hold another item's text, while their own item's is in another row."""
    for name, cells in items.order_columns.items():
        if not rows.find(name):
            continue
        own, given = ([cell.strip() for cell in column] for column in (rows.column(name), cells))
        shared = set(own).intersection(given) - {""}
        moved = [
            row
            for row, (text, wanted) in enumerate(zip(own, given, strict=True))
            if text != wanted and text in shared and wanted in shared
        ]
        # One such row alone is a text that was cleaned into another's.
        if len(moved) > 1:
            cause = Message(
                "Another item stands in the place of item %(item)s, “%(wanted)s”.",
                item=moved[0] + 1,
                wanted=excerpt(given[moved[0]], 40),
            )
            fix = Message("Keep every item, in the order in which they were given.")
            return (rows.problem("other-order", cause, fix, np.array(moved)),)
    return ()


def _counts_rows(cells: Column) -> bool:
    """Whether the cells count up from 0 or 1."""
    start = int(len(cells) > 0 and cells[0] == "1")
    return len(cells) > 1 and cells == list(map(str, range(start, start + len(cells))))


def _answer_rows(table: Table, items: Items) -> Table:
    """The rows that hold the answers, without a header and without a column that only numbers them."""
    lines = table.by_line if isinstance(table, TwoReadings) else None
    width, kind, guessed = len(table.header), items.kind, table.layout.header_guessed
    columns = kind.columns_in(table, items.label) or ()
    if len(kind.by_label(items.label)) > 1:
        declared = [name for name in items.run_columns if name != items.id_column]
        return table.headless(declared) if guessed and not columns and len(declared) == width else table
    lines = lines and _without_surplus(lines, items)
    has_value_columns = len(columns) > 1 and len(table) == len(items)
    if (
        lines is not None
        and _are_answers(lines, items)
        and (len(lines) == len(items) or not has_value_columns)
    ):
        return _below_header(lines, items)
    counters = [is_id_name(name) or is_unnamed(name) for name in table.header]
    if width > 1 and not all(counters) and (table.run_label or counters[0]):
        return table.select(position for position in range(width) if not counters[position])
    # A first row such as “1 0.2 0.8” only happens to start with a value's name.
    starts_with_answer = len(columns) == 1 and columns[0] in kind.values and len(table) + 1 == len(items)
    if (columns and width > 1 and not starts_with_answer) or not guessed:
        return table
    if width == 2 and guessed and _counts_rows((whole := table.headless()).columns[0]):
        return whole.select([1])
    if lines is not None:
        return _below_header(lines, items)
    return table.headless() if kind.is_answer(table.layout.header).all() else table


def _without_surplus(lines: Table, items: Items) -> Table:
    """The lines without blank ones, comments and code fences, if exactly the items' answers then remain."""
    if len(lines) <= len(items):
        return lines
    cells = lines.columns[0]
    surplus = np.fromiter((not cell or cell.startswith(("# ", "```", "sep=")) for cell in cells), bool)
    if not surplus.any():
        return lines
    is_answer = items.kind.is_answer(cells)
    rows = np.flatnonzero(is_answer | ~surplus)
    header = int(len(rows) > 0 and names_answers(cells[rows[0]], items.label))
    return lines.take(rows) if len(rows) - header == len(items) and is_answer[rows[header:]].all() else lines


def _are_answers(lines: Table, items: Items) -> bool:
    """Whether most of the first lines are whole answers."""
    sample = lines.columns[0][:_SAMPLE_LINES]
    return 2 * int(np.count_nonzero(items.kind.is_answer(sample))) > len(sample)


def _below_header(lines: Table, items: Items) -> Table:
    """The lines without the first, if that is a header."""
    first = lines.columns[0][0]
    # Several names would give an order of the values, which must not be dropped unread.
    several_names = re.search(r"[,;|\s]" if items.kind.graded else r"[,;|\t]", first)
    is_label = name_key(first) == name_key(items.label)
    if items.kind.is_answer([first])[0]:
        is_header = is_label and first[0].isalpha() and len(lines) == len(items) + 1
    else:
        # Where unreadable labels are accepted, an unknown word may as well be the first of too many answers.
        one_too_many = len(lines) == len(items) + 1 and items.kind.invalid == "refuse"
        is_name = names_answers(first, items.label) and (len(lines) != len(items) or " " not in first)
        is_header = is_label or (
            not several_names and (one_too_many or is_name or first in items.other_labels)
        )
    return with_header(lines) if first and is_header else lines


def _other_count(rows: Table, items: Items) -> Problem:
    cause = Message(
        "Answers are matched by position, and the run has %(found)s for %(wanted)s items.",
        found=len(rows),
        wanted=len(items),
    )
    blank = np.flatnonzero(rows.columns[0].first_bytes() == 0)
    if len(rows) > len(items) and len(rows.columns) == 1 and len(blank):
        return rows.problem("answer-count", cause, Message("Remove the blank lines."), blank)
    fix = Message("Write one answer a line, in the order of the items. A header must be the label's name.")
    return Problem("answer-count", cause, fix)
