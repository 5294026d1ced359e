"""Which column of a gold file holds the ids, which the labels, and whether its first row is a header.

Names propose an answer and the cells confirm it. Where they cannot, the file is refused with the candidates.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import Message, Problem, Refusal, excerpt, quoted, refuse
from ..kinds.spelling import label_key
from ..limits import DEFAULT_LIMITS, Limits
from ..option_names import Option
from ..tables.cells import Column
from ..tables.column_names import ID_NAME, find_column, is_familiar_name, is_unnamed, name_key, require_column
from ..tables.id_index import IdIndex
from ..tables.reading import Source, read_table, source_name
from ..tables.table import Table
from .separators import mixed_separators

_ROW_NUMBER_NAME = re.compile(r"(?i)#|n|no\.?|nr|row|index|idx|level_0")
_ITEM_NAME = r"(?i)(post|tweet|sentence|comment|message|doc(ument)?|word|token|key|name|file|testo|frase)s?"
_SAMPLE_ROWS = 100


class GoldTable(NamedTuple):
    """A gold file, with its first row restored if it has no header."""

    table: Table
    """The ids, then the labels, then any other columns that were read."""
    others: tuple[str, ...]
    """The names of all the file's columns but the ids and labels."""
    other_ids: tuple[str, ...] = ()
    """Other columns that a run may name the items by, because the user did not choose one."""


def read_gold_table(
    source: Source,
    *,
    id: str | None = None,
    label: str | None = None,
    columns: Sequence[str] | None = None,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> GoldTable:
    """The ids and labels of a gold file, and its other `columns`, by default all. No cell is checked yet."""
    name = name or source_name(source)
    header: list[str] = []
    id_names: list[str] = []
    unclear = False

    def keep(names: tuple[str, ...]) -> list[int]:
        nonlocal unclear
        header[:] = names
        id_places = [require_column(names, id, name)] if id else _id_places(names, label)
        id_names[:] = (names[place] for place in id_places)
        label_place = _label_place(names, id_places, label, name, id_given=bool(id))
        if unclear := label_place is None:
            return list(range(len(names)))
        extra = range(len(names)) if columns is None else (require_column(names, c, name) for c in columns)
        return list(dict.fromkeys([id_places[0], label_place, *id_places[1:], *extra]))

    table = read_table(source, name=name, limits=limits, expected=[id or "id", label or "label"], keep=keep)
    if unclear:
        raise _unclear_label(table)
    if not (id or label) and len(header) == 2:
        table = _two_columns(table)
        return GoldTable(table, ())
    chosen = _confirmed_id(table, id_names)
    places = [chosen, 1, *(place for place in range(len(table.header)) if place not in (chosen, 1))]
    table = table.select(places)
    return GoldTable(
        table,
        tuple(column for column in header if column not in table.header[:2]),
        tuple(column for column in id_names if column != table.header[0]),
    )


def _id_places(header: Sequence[str], label: str | None) -> list[int]:
    """The columns that may hold the ids: the first, and others that are named like ids."""
    places = [place for place, name in enumerate(header) if name_key(name) != name_key(label or "label")]
    named = [place for place in places if ID_NAME.fullmatch(header[place])]
    if len(header) == 2:
        return [place for place in places if name_key(header[place]) == "id"][:1] or places[:1] or [0]
    if name_key(header[0]) == "id":
        return [0]
    # A data frame saved with its index has the row numbers, unnamed, before the ids.
    if len(header) > 2 and is_unnamed(header[0]) and re.search(r"(?i)^id|id$|^item$", header[1]):
        return list(dict.fromkeys([1, *named]))
    return list(dict.fromkeys([*({0} & set(places)), *named])) or [0]


def _label_place(
    header: Sequence[str], id_places: Sequence[int], label: str | None, name: str, *, id_given: bool
) -> int | None:
    """The column that was named, else the one called “label”, else the only other one, else None."""
    if len(header) == 1:
        raise refuse(
            "one-column",
            Message("The file has one column. Labels are matched by id, never by their position."),
            Message(
                "Give each line an id in the gold and in the run, for instance its number: "
                "awk '{print NR \"\\t\" $0}' labels.txt > labels.tsv"
            ),
            source=name,
        )
    place = require_column(header, label, name) if label else find_column(header, "label", name)
    if place is None:
        others = [place for place in range(len(header)) if place != id_places[0]]
        others = [place for place in others if not is_unnamed(header[place])] or others
        if not id_given and _ROW_NUMBER_NAME.fullmatch(header[id_places[0]]):
            others = [place for place in others if place not in id_places] or others
        return others[0] if len(others) == 1 else None
    if place == id_places[0]:
        cause = Message("“%(name)s” cannot be both the id and the label.", name=excerpt(header[place]))
        raise refuse(
            "ambiguous-id",
            cause,
            Message("Name the column of ids with %(option)s.", option=Option("id")),
            source=name,
        )
    return place


def _confirmed_id(table: Table, names: Sequence[str]) -> int:
    """The place of the ids: the first column, unless its name and cells yield to exactly one other."""
    first, *others = names
    if not others or ID_NAME.fullmatch(first):
        return 0
    distinct = [name for name in others if name != table.header[1] and _all_differ(table.column(name))]
    called_id = [name for name in distinct if name_key(name) == "id"]
    weak = is_unnamed(first) or _ROW_NUMBER_NAME.fullmatch(first) or not _all_differ(table.columns[0])
    chosen = called_id or (distinct if weak else [])
    return table.header.index(chosen[0]) if len(chosen) == 1 else 0


def _all_differ(cells: Column) -> bool:
    return bool(cells.first_bytes().all()) and not len(IdIndex(cells).repeated_rows())


def _two_columns(table: Table) -> Table:
    """Ids and labels in that order, with the first row restored if it is no header."""
    ids, labels = (column[:_SAMPLE_ROWS] for column in table.columns)
    named = ID_NAME.fullmatch(table.header[0]) or name_key(table.header[1]) == "label"
    if not named and 2 * len(set(ids)) <= len(set(labels)) == len(labels):
        table = table.select([1, 0])
    if not _header_is_data(table):
        return table
    # A first row with another separator than the rest is passed over like a title.
    values = set(map(label_key, [table.layout.header[1], *labels]))
    for line, title in table.layout.titles:
        if len(parts := re.split(r"[\s,;|]+", title)) > 1 and label_key(parts[-1]) in values:
            raise Refusal(mixed_separators(1, (line,), (excerpt(title),)), source=table.name)
    return table.headless(["id", "label"])


def _header_is_data(table: Table) -> bool:
    """Whether what was taken for the header of ids and labels looks just like the rows below it."""
    id_cell, label_cell = table.layout.header
    if not table.layout.comments or (re.search(r"(?i)(^|[\W_])id$", id_cell) and len(id_cell.split()) < 3):
        return False
    ids = table.columns[0][:_SAMPLE_ROWS]
    numbered = [id for id in ids if any(map(str.isdigit, id))]
    if re.sub(r"\d+", "0", id_cell) in (re.sub(r"\d+", "0", id) for id in numbered):
        return True
    digits, lengths = any(map(str.isdigit, id_cell)), set(map(len, ids))
    if digits and lengths == {len(id_cell)} and len(id_cell) > 5:  # hashes
        return True
    if not ids or not id_cell or name_key(label_cell) == "label" or (id_cell, label_cell) == ("0", "1"):
        return False  # pandas leaves an index unnamed, and numbers the columns that have no name.
    sentences = 2 * sum(" " in id for id in ids) > len(ids)
    named = is_familiar_name(id_cell) or ID_NAME.fullmatch(id_cell) or re.fullmatch(_ITEM_NAME, id_cell)
    if not _recurs(label_cell, table.columns[1]):
        if is_familiar_name(label_cell) or named:
            return False
        if sentences and (len(id_cell.split()) > 3 or id_cell[-1] in ".!?…"):
            return True
        # The first row may hold the only item of its class.
        shapes = {
            (len(cell), cell.isupper(), cell.islower())
            for cell in (label_cell, *table.columns[1][:_SAMPLE_ROWS])
        }
        if len(numbered) < len(ids) and (len(shapes) == 1 or (sentences and len(id_cell.split()) > 2)):
            raise _unclear_header(table)
        return False
    # A column may be named after one of its classes, as in post,hate.
    if not label_cell[:1].isalpha() or digits or not re.fullmatch(r"[\w -]+", id_cell):
        return True
    if named and not (sentences and " " in id_cell):
        return False
    if not sentences:
        return len(numbered) < len(ids)
    if " " in id_cell and not named:
        return True
    raise _unclear_header(table)


def _unclear_header(table: Table) -> Refusal:
    cause = Message(
        "It is not clear whether this is the header or an item: %(cells)s.", cells=quoted(table.header)
    )
    fix = Message(
        "If it is the header, name the column of labels with %(option)s. If not, add a header above it.",
        option=Option("label"),
    )
    return Refusal(Problem("ambiguous-header", cause, fix, lines=(table.layout.line,)), source=table.name)


def _recurs(cell: str, column: Column) -> bool:
    """Whether a cell of the supposed header is one of the column's values, or a number like them."""
    key, keys = label_key(cell), set(map(label_key, set(column[:10_000])))
    return bool(key) and (key in keys or all(re.fullmatch(r"-?[\d.]+", k) for k in {key, *keys} - {""}))


def _unclear_label(table: Table) -> Refusal:
    cells = table.layout.header
    headless = table.layout.comments and len(table) and any(map(_recurs, cells, table.columns))
    if headless and not any(map(ID_NAME.fullmatch, cells)):
        return no_header(table.name, table.layout.line, len(cells))
    cause = Message(
        "It is not clear which column holds the labels: there are %(names)s.", names=quoted(table.header)
    )
    fix = Message(
        "Name it with %(option)s, or call it “label”. If these are not names, add a header.",
        option=Option("label"),
    )
    return refuse("ambiguous-label", cause, fix, source=table.name)


def no_header(source: str, line: int, width: int, id: str = "id", label: str = "label") -> Refusal:
    cause = Message(
        "The file has no header, so it is not clear which of its %(count)s columns holds the labels.",
        count=width,
    )
    fix = Message(
        "Add a first line that names the columns, with “%(id)s” for the ids and “%(label)s” for the labels.",
        id=excerpt(id),
        label=excerpt(label),
    )
    return Refusal(Problem("no-header", cause, fix, lines=(line,)), source=source)
