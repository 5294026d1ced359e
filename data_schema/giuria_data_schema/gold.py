"""Items, which a run must cover, and gold, which says what is right for each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from .cells import Column
from .errors import SHOWN, Message, Problem, Refusal, excerpt, quoted, refuse
from .id_index import IdIndex
from .limits import DEFAULT_LIMITS, Limits
from .scheme import MISSING, label_key, label_matcher
from .tables import Source, Table, find_column, read_table, require_column, source_name

MOST_LABELS = 5_000
BLANK, UNDECLARED = -1, -2
EXPONENT_ID = r"\d(?:[.,]\d+)?[eE]\+\d\d"
_ROUNDED_ID = re.compile(r"(?!\d*0000[1-9])\d{8}(?!0{7})\d{7}00+")
"""Fifteen digits and then zeros, as a spreadsheet leaves them; not a counter from a round number."""
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Items:
    """What a run must cover. It holds nothing of the gold."""

    ids: Sequence[str]
    id_column: str
    label: str
    labels: tuple[str, ...]
    other_labels: tuple[str, ...] = ()
    """Names under which a run's column is not to be taken for `label`."""
    run_columns: tuple[str, ...] = ()
    """The columns of a run that has no header."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(Column.of(self.ids))


@dataclass(frozen=True, eq=False)
class Gold:
    items: Items
    codes: np.ndarray = field(repr=False)
    """For each item the index of its label in `items.labels`, or -1 if it is left out of scoring."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)


def read_gold(
    source: Source,
    *,
    id: str | None = None,
    label: str | None = None,
    where: Mapping[str, str] | None = None,
    columns: Sequence[str] = (),
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Gold:
    """Gold without a task: its labels are those of the whole file, before `where` picks its rows."""
    where = where or {}
    name = name or source_name(source)
    others: list[str] = []

    def keep(header: tuple[str, ...]) -> list[int]:
        id_place, label_place = _gold_columns(header, id, label, name)
        others[:] = (column for place, column in enumerate(header) if place not in (id_place, label_place))
        extra = (require_column(header, column, name) for column in (*where, *columns))
        return list(dict.fromkeys([id_place, label_place, *extra]))

    table = read_table(source, name=name, limits=limits, expected=[id or "id", label or "label"], keep=keep)
    spellings, places = table.columns[1].factorised()
    if not (id or label or others) and _header_is_data(table, spellings):
        table = table.headless(["id", "label"])
        spellings, places = table.columns[1].factorised()
    labels = _found_labels(spellings, table)
    codes = label_codes(spellings, labels)[places]
    if where:
        rows = rows_where(table, where)
        table, codes = table.take(rows), codes[rows]
    items = Items(table.columns[0], table.header[0], table.header[1], labels, tuple(others))
    problems = id_problems(table, items.index) + label_problems(table, table.columns[1], codes, labels)
    if problems:
        raise Refusal(*problems, source=table.name)
    return Gold(items, codes, {column: table.column(column) for column in columns})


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


def label_codes(cells: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """For each cell the index of its label, or BLANK, or UNDECLARED."""
    match = label_matcher(labels)

    @lru_cache(maxsize=4 * MOST_LABELS)
    def code(cell: str) -> int:
        return BLANK if not cell else UNDECLARED if (index := match(cell)) is None else index

    return np.fromiter(map(code, cells), np.int8 if len(labels) < 128 else np.int16, len(cells))


def label_problems(table: Table, cells: Column, codes: np.ndarray, labels: Sequence[str]) -> list[Problem]:
    if not len(codes) or codes.min() >= 0:
        return []
    problems = []
    fix = Message("The allowed labels are %(labels)s.", labels=quoted(labels)) if labels else None
    if len(blank := np.flatnonzero(codes == BLANK)):
        cause = Message("The label is empty (rows: %(count)s).", count=len(blank))
        problems.append(table.problem("empty-label", cause, fix, blank))
    if len(stray := np.flatnonzero(codes == UNDECLARED)):
        if all(
            re.fullmatch(r"-?[01]?[.,]\d+(e-\d+)?|\d(\.\d+)?e-\d+", cell, re.I)
            for cell in cells.take(stray[:200])
        ):
            cause = Message("These look like probabilities, not labels (rows: %(count)s).", count=len(stray))
            fix = Message("Turn each into one of the allowed labels: %(labels)s.", labels=quoted(labels))
            problems.append(table.problem("probabilities", cause, fix, stray, cells))
        else:
            cause = Message("The label is not one of those allowed (rows: %(count)s).", count=len(stray))
            problems.append(table.problem("unknown-label", cause, fix, stray, cells))
    return problems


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


def is_unnamed(column: str) -> bool:
    return _UNNAMED.fullmatch(column) is not None


def _gold_columns(
    header: tuple[str, ...], id: str | None, label: str | None, name: str | None
) -> tuple[int, int]:
    # A data frame saved with its index has the row numbers, unnamed, before the ids.
    indexed = (
        len(header) > 2 and is_unnamed(header[0]) and re.search(r"(?i)^id|id$|^item$", header[1]) is not None
    )
    id_place = require_column(header, id, name) if id else int(indexed)
    label_place = require_column(header, label, name) if label else find_column(header, "label", name)
    if label_place is None:
        others = [place for place in range(len(header)) if place != id_place]
        others = [place for place in others if not is_unnamed(header[place])] or others
        if len(others) != 1:
            cause = Message(
                "It is not clear which column holds the labels: there are %(names)s.", names=quoted(header)
            )
            fix = Message("Name it with --label, or call it “label”.")
            raise refuse("ambiguous-label", cause, fix, source=name)
        label_place = others[0]
    if label_place == id_place and not id and len(header) == 2:
        return 1 - label_place, label_place
    if label_place == id_place:
        cause = Message("“%(name)s” cannot be both the id and the label.", name=excerpt(header[id_place]))
        raise refuse("ambiguous-id", cause, Message("Name the column of ids with --id."), source=name)
    return id_place, label_place


def _header_is_data(table: Table, spellings: Sequence[str]) -> bool:
    """Whether what was taken for the header looks just like the rows below it."""
    id_cell, label_cell = table.layout.header[:2]
    if not table.layout.comments or re.search(r"(?i)(^|[\W_])id$", id_cell):
        return False
    ids = table.columns[0][:100]
    numbered = [id for id in ids if any(map(str.isdigit, id))]
    if re.sub(r"\d+", "0", id_cell) in (re.sub(r"\d+", "0", id) for id in numbered):
        return True
    digits, lengths = any(map(str.isdigit, id_cell)), set(map(len, ids))
    if digits and lengths == {len(id_cell)} and len(id_cell) > 5:  # hashes
        return True
    alike = len(id_cell) in lengths and (digits or len(numbered) < len(ids))
    return alike and label_key(label_cell) in map(label_key, spellings[:MOST_LABELS])


def _found_labels(spellings: Sequence[str], table: Table) -> tuple[str, ...]:
    if len(spellings) > MOST_LABELS:
        cause = Message(
            "“%(name)s” holds over %(limit)s different values, so it is not a column of labels.",
            name=excerpt(table.header[1]),
            limit=MOST_LABELS,
        )
        raise refuse(
            "too-many-labels", cause, Message("Name the right column with --label."), source=table.name
        )
    return distinct_labels(spellings)


def distinct_labels(spellings: Sequence[str]) -> tuple[str, ...]:
    """One spelling of each label, numbers in their order and words in alphabetical order."""
    found = {label_key(spelling): spelling for spelling in sorted(spellings, reverse=True) if spelling}
    numbers = [key for key in found if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", key)]
    # Among numbers, NA is a label that went missing and not one more class.
    if numbers and MISSING.issuperset(found.keys() - numbers):
        return tuple(sorted(numbers, key=int))
    return tuple(found[key] for key in sorted(found))
