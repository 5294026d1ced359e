"""Reads a gold file that comes without a task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt, quoted
from ..kinds import LabelKind
from ..kinds.classes import factorised_classes
from ..limits import DEFAULT_LIMITS, Limits
from ..option_names import Option
from ..tables.provenance import Reading
from ..tables.reading import Source
from .columns import read_gold_table
from .ids import id_problems
from .items import Gold, Items
from .separators import separator_problems
from .slices import rows_where

AS_CLASSES = Message("If every value is a class as it stands, use %(option)s.", option=Option("as-classes"))


def read_gold(
    source: Source,
    *,
    id: str | None = None,
    label: str | None = None,
    where: Mapping[str, str] | None = None,
    columns: Sequence[str] = (),
    as_classes: bool = False,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Gold:
    """The items and answers of a gold file. Its classes are those of the whole file.

    `id` and `label` name those columns, which are otherwise found. `where` keeps the rows in which each
    column has the given value. `columns` are kept in `Gold.columns`, for slices. Values that are probably no
    class are refused, unless `as_classes` is set.
    """
    where = where or {}
    found = read_gold_table(source, id=id, label=label, columns=[*where, *columns], name=name, limits=limits)
    table = found.table
    reading = Reading.of(table, 0, 1)
    rows = rows_where(table, where) if where else None
    spellings, spelling_codes = table.columns[1].factorised(narrow=True)
    labels = factorised_classes(
        table,
        table.header[1],
        spellings,
        spelling_codes,
        rows=rows,
        as_classes=as_classes,
        otherwise=AS_CLASSES,
    )
    kind = LabelKind(labels)
    codes = kind.answers(spellings)[0][spelling_codes]
    if rows is not None:
        table, codes = table.take(rows), codes[rows]
    items = Items(table.columns[0], table.header[0], table.header[1], kind, found.other_columns)
    problems = id_problems(table, items.index) + kind.problems(table, table.columns[1], codes)
    if problems:
        if not id and found.other_columns:
            problems = [
                _with_id_advice(problem, table.header[0], found.other_columns) for problem in problems
            ]
        raise Refusal(*(separator_problems(table) or problems), source=table.name)
    slices = {column: table.column(column) for column in columns}
    other_ids = {column: table.column(column) for column in found.other_ids}
    all_scored = np.broadcast_to(True, len(items))  # Stored once, not once an item.
    return Gold(items, codes, all_scored, slices, reading, other_ids)


def _with_id_advice(problem: Problem, taken: str, others: Sequence[str]) -> Problem:
    """Repeated or empty ids may mean that the wrong column was taken for the ids."""
    if problem.code not in ("repeated-id", "empty-id") or problem.fix is None:
        return problem
    fix = Message(
        "“%(taken)s” was taken for the ids. If they are in another column, name it with %(option)s: "
        "there are %(names)s. Otherwise: %(fix)s",
        option=Option("id"),
        taken=excerpt(taken),
        names=quoted(others),
        fix=problem.fix,
    )
    return replace(problem, fix=fix)
