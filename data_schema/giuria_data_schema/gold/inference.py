"""Works out, from a gold file without a task, the columns and values of answers of a given kind."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..errors import Message, excerpt, quoted, refuse
from ..kinds import Kind, kind_class, make_kind
from ..kinds.classes import MOST_LABELS, column_classes, sorted_classes
from ..kinds.decimals import numbers_in, numbers_of_like_cells
from ..kinds.distribution import SUM_TOLERANCE
from ..kinds.literals import flat_literal
from ..kinds.sets import FLAGS, set_members
from ..kinds.spelling import label_key
from ..option_names import Option
from ..tables.cells import Column
from ..tables.column_names import name_key, require_column
from ..tables.table import Table, to_line_offsets

_SAMPLE_ROWS = 2_000


def kind_in_column(table: Table, column: str, kind: str, as_classes: bool, advice: Message) -> Kind:
    """The kind with the values that the column's cells use. `advice` ends a refusal of stray labels."""
    if kind == "label":
        return make_kind(kind, column_classes(table, column, as_classes=as_classes, otherwise=advice))
    cells = table.column(column)
    if kind == "set":
        values = column_classes(_members(table, column), column, as_classes=as_classes, otherwise=advice)
    else:
        values = _distribution_values(cells) if kind == "distribution" else kind_class(kind).types_in(cells)
    if len(values) > MOST_LABELS or (kind_class(kind).fewest_values and not values):
        cause = Message(
            "“%(name)s” does not hold answers of the kind “%(kind)s”.", name=excerpt(column), kind=kind
        )
        fix = Message("Name the right column with %(option)s.", option=Option("label"))
        raise refuse("other-kind", cause, fix, source=table.name)
    return make_kind(kind, values)


def _members(table: Table, column: str) -> Table:
    """The column of sets with a row for each member, which keeps the line of its set."""
    spellings, codes = table.column(column).factorised()
    members = [(cell and set_members(cell)) or [] for cell in spellings]
    sizes = np.array(list(map(len, members)), np.intp)
    rows = np.repeat(np.arange(len(table)), sizes[codes])
    within = np.arange(len(rows)) - np.searchsorted(rows, rows)
    cells = Column.of(chain.from_iterable(members)).take((np.cumsum(sizes) - sizes)[codes[rows]] + within)
    alone = table.select([require_column(table.header, column, table.name)])
    return replace(alone, columns=(cells,), line_offsets=to_line_offsets(table.lines[rows]))


def _distribution_values(cells: Column) -> tuple[str, ...]:
    """The keys of objects; else a number from 0 for each entry of lists; else 0 and 1, or plain labels."""
    first_bytes = cells.first_bytes()
    rows = np.flatnonzero(first_bytes == ord("{"))
    alike = len(rows) == len(cells) and numbers_of_like_cells(cells) is not None
    objects = map(flat_literal, set(cells.take(rows[:1] if alike else rows)))
    orders = {tuple(content) for content in objects if isinstance(content, dict)}
    keys = [key for order in orders for key in order]
    if len(orders) == 1 and np.all(first_bytes == ord("{")):
        return tuple(keys)
    if not keys:
        sizes = _list_sizes(cells[:_SAMPLE_ROWS])
        if max(sizes, default=0) > 1 or np.any(np.abs(numbers_in(cells) - 0.5) < 0.5):
            return tuple(map(str, range(max(2, int(np.median(sizes or [2]))))))
    values = sorted_classes([*keys, *(cell for cell in set(cells) if cell[:1] != "{" and not _is_list(cell))])
    return ("0", "1") if set(values) <= {"0", "1"} else values


def _list_sizes(cells: Sequence[str]) -> list[int]:
    """The number of entries in each cell that is a list with some."""
    numbers = numbers_of_like_cells(Column.of(cells))
    if numbers is not None and not np.isnan(numbers).any():
        return [numbers.shape[1]] * len(numbers)
    return [len(content) for cell in cells if (content := flat_literal(cell))]


def _is_list(cell: str) -> bool:
    return len(flat_literal(cell) or ()) > 1


def _holds_flags(columns: Sequence[Column]) -> list[bool]:
    return [_mostly([label_key(cell) in FLAGS for cell in column[:_SAMPLE_ROWS]]) for column in columns]


def _holds_probabilities(columns: Sequence[Column]) -> list[bool]:
    """Which columns hold numbers from 0 to 1; none unless these sum to 1."""
    numbers = np.array([numbers_in(column[:_SAMPLE_ROWS]) for column in columns])
    found = [_mostly((own >= 0) & (own <= 1)) for own in numbers]
    return (
        found
        if _mostly(np.abs(numbers[found].sum(axis=0) - 1) <= 2 * SUM_TOLERANCE)
        else [False] * len(found)
    )


def _mostly(mask: Sequence[bool] | np.ndarray) -> bool:
    """Whether a column fits. Its faulty rows are then refused with their lines, not the whole column."""
    return 5 * int(np.count_nonzero(mask)) > 4 * len(mask)


_VALUE_COLUMNS = {"set": _holds_flags, "distribution": _holds_probabilities}


def kind_in_value_columns(table: Table, names: Sequence[str], kind: str, *, all_of_them: bool) -> Kind | None:
    """The kind that has one column a value among the columns `names`, if they hold one."""
    if kind not in _VALUE_COLUMNS or len(names) < 2 or not len(table):
        return None
    fitting = _VALUE_COLUMNS[kind](list(map(table.column, names)))
    columns = tuple(table.find(name) or name for name, fits in zip(names, fitting, strict=True) if fits)
    if len(columns) < (len(names) if all_of_them else 2):
        return None
    prefixes = (columns[0][: mark.end()] for mark in re.finditer(r"[\W_]|^", columns[0]))
    prefix = max(
        (start for start in prefixes if all(name.startswith(start) for name in columns)), key=len, default=""
    )
    values = [column.removeprefix(prefix) for column in columns]
    return make_kind(kind, values if all(values) else columns, columns=columns)


def columns_with_prefix(table: Table, label: str) -> list[str]:
    """The columns that are named like `label_VALUE`."""
    return [name for name in table.header if re.match(rf"{re.escape(name_key(label))}[_.:].", name_key(name))]


def with_values(kind: Kind, values: Sequence[str], source: str) -> Kind:
    """The kind with the values that the user gave. They name the entries of lists, or columns, in order."""
    columns = getattr(kind, "columns", ())
    if columns and set(map(label_key, values)) == set(map(label_key, kind.values)):
        column_of = dict(zip(map(label_key, kind.values), columns, strict=True))
        return make_kind(kind.name, values, columns=tuple(column_of[label_key(value)] for value in values))
    if columns and len(columns) != len(values):
        cause = Message("There must be one value for each of the columns %(names)s.", names=quoted(columns))
        raise refuse("columns-and-values", cause, source=source)
    return replace(kind, values=tuple(values))
