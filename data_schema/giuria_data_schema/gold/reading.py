"""Items, which a run must cover, and gold, which says what is right for each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..errors import SHOWN, Message, Problem, Refusal, excerpt, quoted, refuse
from ..kinds import Answers, Kind, LabelKind
from ..kinds.classes import factorised_classes
from ..kinds.label import label_codes
from ..kinds.spelling import label_key
from ..limits import DEFAULT_LIMITS, Limits
from ..option_names import Option
from ..tables.cells import Column
from ..tables.id_index import IdIndex
from ..tables.reading import Reading
from ..tables.table import Source, Table
from .columns import mixed_separators, read_gold_table

AS_CLASSES = Message("If every value is a class as it stands, use %(option)s.", option=Option("as-classes"))
_DIAGNOSED_ROWS = 100_000
EXPONENT_ID = r"\d(?:[.,]\d+)?[eE]\+\d\d"
_ROUNDED_ID = re.compile(r"(?!\d*0000[1-9])\d{8}(?!0{7})\d{7}00+")
"""Fifteen digits and then zeros, as a spreadsheet leaves them; not a counter from a round number."""


@dataclass(frozen=True, eq=False)
class Items:
    """What a run must cover. It holds nothing of the gold."""

    ids: Sequence[str]
    id_column: str
    label: str
    kind: Kind
    other_labels: tuple[str, ...] = ()
    """Names under which a run's column is not to be taken for `label`."""
    run_columns: tuple[str, ...] = ()
    """The columns of a run that has no header."""
    given_columns: tuple[str, ...] = ()
    """The columns that participants get with the items, which a run may keep."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def labels(self) -> tuple[str, ...]:
        """The declared values of the label."""
        return self.kind.values

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(Column.of(self.ids))


@dataclass(frozen=True, eq=False)
class Gold:
    """The right answers, in the order of the items."""

    items: Items
    answers: Answers = field(repr=False)
    scored: np.ndarray = field(repr=False)
    """A mask of the items that count. The answers of the others mean nothing."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    reading: Reading | None = None
    other_ids: Mapping[str, Column] = field(default_factory=dict, repr=False)
    """Other columns of the file by which a run may name the items."""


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
    """Gold without a task: its labels are those of the whole file, before `where` picks its rows.

    Values that are probably no class are refused, unless `as_classes` is set.
    """
    where = where or {}
    found = read_gold_table(source, id=id, label=label, columns=[*where, *columns], name=name, limits=limits)
    table = found.table
    reading = Reading.of(table, 0, 1)
    rows = rows_where(table, where) if where else None
    spellings, places = table.columns[1].factorised()
    labels = factorised_classes(
        table, table.header[1], spellings, places, rows=rows, as_classes=as_classes, otherwise=AS_CLASSES
    )
    codes = label_codes(spellings, labels)[places]
    if rows is not None:
        table, codes = table.take(rows), codes[rows]
    kind = LabelKind(labels)
    items = Items(table.columns[0], table.header[0], table.header[1], kind, found.others)
    problems = id_problems(table, items.index) + kind.problems(table, table.columns[1], codes)
    if problems:
        if not id and found.others:
            problems = [_with_id_advice(problem, table.header[0], found.others) for problem in problems]
        raise Refusal(*(separator_problems(table) or problems), source=table.name)
    slices = {column: table.column(column) for column in columns}
    other_ids = {column: table.column(column) for column in found.other_ids}
    return Gold(items, codes, np.ones(len(items), bool), slices, reading, other_ids)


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


def separator_problems(table: Table) -> list[Problem]:
    """The rows that lie whole in one cell, because they use another separator than the file."""
    filled = sum(column.first_bytes() != 0 for column in table.columns)
    if len(table.columns) < 2 or not table.layout.format.endswith("separated"):
        return []
    lone = table.take(rows := np.flatnonzero(filled == 1)[:_DIAGNOSED_ROWS])
    values = {label_key(cell) for column in table.columns for cell in set(column[:1000])} - {""}

    def is_row(text: str) -> bool:
        parts = re.split(r"[\s,;|]+", text[:200] + text[200:][-200:])
        ends_in_value = len(parts) > 1 and label_key(parts[-1]) in values
        return ends_in_value or (
            len(parts) == len(table.columns) and re.search(r"[\t,;|]|  ", text) is not None
        )

    rows = rows[np.array([is_row("".join(row)) for row in lone.rows()], bool)]
    if not len(rows):
        return []
    shown = table.take(rows[:SHOWN])
    examples = tuple(excerpt("".join(row)) for row in shown.rows())
    return [mixed_separators(len(rows), tuple(shown.lines.tolist()), examples)]


def rows_where(table: Table, where: Mapping[str, str]) -> np.ndarray:
    """The rows in which each column has its value, spelled in any way that a label may be."""
    kept = np.ones(len(table), bool)
    for column, value in where.items():
        spellings, places = table.column(column).factorised()
        key = label_key(str(value))
        kept &= np.array([label_key(spelling) == key for spelling in spellings], bool)[places]
        if not kept.any():
            cause = Message(
                "No row is left with “%(value)s” in “%(column)s”.", value=excerpt(str(value)), column=column
            )
            fix = Message("The column holds %(values)s.", values=quoted(spellings, 10))
            raise refuse("empty-filter", cause, fix if spellings else None, source=table.name)
    return np.flatnonzero(kept)


def id_problems(table: Table, index: IdIndex) -> list[Problem]:
    """What keeps the indexed column of the table from naming each of its rows."""
    ids = index.ids
    if not len(ids):
        return [no_rows()]
    if b"+" in ids.data and re.search(rb"(?<![^\0])%s\0" % EXPONENT_ID.encode(), ids.data):
        rows = np.flatnonzero([re.fullmatch(EXPONENT_ID, cell) is not None for cell in ids])
        return [damaged_ids(table, ids, rows)]
    long = [id for id in ids[:100] if len(id) > 16]
    if len(long) > 2 and all(map(_ROUNDED_ID.fullmatch, long)):
        return [damaged_ids(table, ids, np.flatnonzero(ids.lengths() > 16))]
    problems = empty_ids(table, np.flatnonzero(ids.first_bytes() == 0))
    repeated = index.repeated_rows()
    if len(repeated := repeated[ids.first_bytes()[repeated] != 0] if len(repeated) else repeated):
        problems.append(repeated_ids(table, ids, repeated, index.find(ids.take(repeated[:SHOWN]))))
    return problems


def no_rows() -> Problem:
    return Problem(
        "no-rows", Message("The file has a header but no rows."), Message("Add one row for each item.")
    )


def empty_ids(table: Table, rows: np.ndarray) -> list[Problem]:
    cause = Message("The id is empty (rows: %(count)s).", count=len(rows))
    return [table.problem("empty-id", cause, Message("Give each row its id."), rows)] if len(rows) else []


def damaged_ids(table: Table, ids: Column, rows: np.ndarray) -> Problem:
    cause = Message(
        "A spreadsheet or a float column has damaged the ids by storing them as numbers (rows: %(count)s).",
        count=len(rows),
    )
    fix = Message("They cannot be guessed back. Start again from the original file, reading the ids as text.")
    return table.problem("damaged-ids", cause, fix, rows, ids)


def repeated_ids(table: Table, ids: Column, repeats: np.ndarray, originals: np.ndarray) -> Problem:
    """`originals` are the earlier rows of the first few `repeats`."""
    cause = Message("An id is repeated (extra rows: %(count)s).", count=len(repeats))
    problem = table.problem("repeated-id", cause, Message("Keep one row for each id."), repeats[:SHOWN], ids)
    lines = sorted({*map(table.line, originals), *problem.lines})
    return replace(problem, count=len(repeats), lines=tuple(lines))
