"""Decides whether the row that was taken for the header is data, so that the file has no header.

A run is judged by the items that it must cover, a gold only by its own rows. What counts as the same label
is for the caller to say. `Table.headless` then restores the row.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt, quoted
from ..option_names import Option
from .cells import Column
from .column_names import are_sentences, has_digit, is_familiar_name, is_id_name, name_key
from .id_index import IdIndex
from .table import Table

_ITEM_NAME = r"(?i)(post|tweet|sentence|comment|message|doc(ument)?|word|token|key|name|file|testo|frase)s?"


_SAMPLE_ROWS = 100

LabelKey = Callable[[str], str]
"""Gives all the spellings of one label the same key."""


def run_lacks_header(
    table: Table, item_ids: IdIndex, is_answer: Callable[[Sequence[str]], np.ndarray]
) -> bool:
    """Whether the supposed header names an item, or at least has the shape of a run's row.

    `is_answer` gives a mask of the cells that hold a valid answer.
    """
    if not table.layout.header_guessed:
        return False
    cells = table.layout.header
    names_an_item = bool(np.any(item_ids.find(Column.of(cells)) >= 0))
    # pandas numbers the columns that have no name. That is a row only if the run would be short without it.
    filled = [cell for cell in cells if cell]
    if filled == [str(number) for number in range(len(filled))]:
        return names_an_item and len(table) < len(item_ids.ids)
    if names_an_item or cells[0].isdigit():
        return True
    answers = is_answer(cells)
    return bool(answers.any()) and any(map(has_digit, compress(cells, ~answers)))


def gold_lacks_header(table: Table, label_key: LabelKey) -> bool:
    """Whether the supposed header of two columns, ids and labels, looks like the rows below it.

    Refuses the file if the row could be either.
    """
    id_cell, label_cell = table.layout.header
    ends_in_id = re.search(r"(?i)(^|[\W_])id$", id_cell) and len(id_cell.split()) < 3
    if not table.layout.header_guessed or ends_in_id:
        return False
    ids = table.columns[0][:_SAMPLE_ROWS]
    if _has_pattern_of(id_cell, ids):
        return True
    # pandas leaves an index unnamed, and numbers the columns that have no name.
    from_pandas = not id_cell or (id_cell, label_cell) == ("0", "1")
    if not ids or from_pandas or name_key(label_cell) == "label":
        return False
    if _is_value_of(label_cell, table.columns[1], label_key):
        is_data = _is_item_of_known_class(id_cell, label_cell, ids)
    else:
        is_data = _is_only_item_of_class(id_cell, label_cell, ids, table.columns[1][:_SAMPLE_ROWS])
    if is_data is None:
        raise _unclear_header(table)
    return is_data


def wide_gold_lacks_header(table: Table, label_key: LabelKey) -> bool:
    """Whether a supposed header of any width has a value of its own column, and no name for ids."""
    cells = table.layout.header
    if not table.layout.header_guessed or not len(table) or any(map(is_id_name, cells)):
        return False
    return any(
        _is_value_of(cell, column, label_key) for cell, column in zip(cells, table.columns, strict=True)
    )


def _has_pattern_of(cell: str, ids: Sequence[str]) -> bool:
    """Whether the cell differs from some id only in its numbers, or is a hash as long as all the ids."""
    pattern = re.sub(r"\d+", "0", cell)
    if any(has_digit(id) and re.sub(r"\d+", "0", id) == pattern for id in ids):
        return True
    return has_digit(cell) and len(cell) > 5 and set(map(len, ids)) == {len(cell)}


def _is_value_of(cell: str, column: Column, label_key: LabelKey) -> bool:
    """Whether the cell is one of the column's values, or a number among numbers."""
    key, keys = label_key(cell), set(map(label_key, set(column[:10_000])))
    if not key:
        return False
    return key in keys or all(re.fullmatch(r"-?[\d.]+", other) for other in {key, *keys} - {""})


def _is_item_of_known_class(id_cell: str, label_cell: str, ids: Sequence[str]) -> bool | None:
    """Whether a first row whose label recurs below is data; None if it could be either.

    It may still be the header, since a column can be named after one of its classes, as in `post,hate`.
    """
    if not label_cell[:1].isalpha() or has_digit(id_cell) or not re.fullmatch(r"[\w -]+", id_cell):
        return True
    named = _is_name_for_items(id_cell)
    if not are_sentences(ids):
        return not named and not all(map(has_digit, ids))
    if " " in id_cell:
        return None if named else True
    return False if named else None


def _is_only_item_of_class(
    id_cell: str, label_cell: str, ids: Sequence[str], labels: Sequence[str]
) -> bool | None:
    """Whether a first row whose label does not recur below is data; None if it could be either."""
    if is_familiar_name(label_cell) or _is_name_for_items(id_cell):
        return False
    sentences, words = are_sentences(ids), len(id_cell.split())
    if sentences and (words > 3 or id_cell[-1] in ".!?…"):
        return True
    shapes = {(len(cell), cell.isupper(), cell.islower()) for cell in (label_cell, *labels)}
    resembles_rows = len(shapes) == 1 or (sentences and words > 2)
    return None if resembles_rows and not all(map(has_digit, ids)) else False


def _is_name_for_items(cell: str) -> bool:
    return is_familiar_name(cell) or is_id_name(cell) or re.fullmatch(_ITEM_NAME, cell) is not None


def no_header(source: str, line: int, width: int, id: str = "id", label: str = "label") -> Refusal:
    """The refusal of a file of `width` columns whose labels cannot be found without a header."""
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


def _unclear_header(table: Table) -> Refusal:
    cause = Message(
        "It is not clear whether this is the header or an item: %(cells)s.", cells=quoted(table.header)
    )
    fix = Message(
        "If it is the header, name the column of labels with %(option)s. If not, add a header above it.",
        option=Option("label"),
    )
    return Refusal(Problem("ambiguous-header", cause, fix, lines=(table.layout.line,)), source=table.name)
