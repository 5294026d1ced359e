"""Finds the rows of a gold or a run that use another separator than the rest of their file."""

from __future__ import annotations

import re

import numpy as np

from ..errors import SHOWN, Message, Problem, excerpt
from ..kinds.spelling import label_key
from ..tables.table import Table

_DIAGNOSED_ROWS = 100_000


def separator_problems(table: Table) -> list[Problem]:
    """The problem of the rows that were read as one cell because of their separator, if there are any."""
    if len(table.columns) < 2 or not table.layout.format.endswith("separated"):
        return []
    filled_cells = sum(column.first_bytes() != 0 for column in table.columns)
    rows = np.flatnonzero(filled_cells == 1)[:_DIAGNOSED_ROWS]
    values = {label_key(cell) for column in table.columns for cell in set(column[:1000])} - {""}

    def is_whole_row(text: str) -> bool:
        parts = split_at_any_separator(text[:200] + text[200:][-200:])
        if len(parts) > 1 and label_key(parts[-1]) in values:
            return True
        return len(parts) == len(table.columns) and re.search(r"[\t,;|]|  ", text) is not None

    rows = rows[np.array([is_whole_row("".join(row)) for row in table.take(rows).rows()], bool)]
    if not len(rows):
        return []
    shown = table.take(rows[:SHOWN])
    examples = tuple(excerpt("".join(row)) for row in shown.rows())
    return [mixed_separators(len(rows), tuple(shown.lines.tolist()), examples)]


def split_at_any_separator(line: str) -> list[str]:
    """The line cut at every separator that a table may have."""
    return re.split(r"[\s,;|]+", line)


def mixed_separators(count: int, lines: tuple[int, ...], examples: tuple[str, ...]) -> Problem:
    cause = Message(
        "The cells are separated differently from the rest of the file (rows: %(count)s).", count=count
    )
    fix = Message("Use the same separator on every line.")
    return Problem("mixed-separators", cause, fix, count, lines, examples)
