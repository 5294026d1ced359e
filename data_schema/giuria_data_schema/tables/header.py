"""Finds which of a grid's first rows is the header, below any titles and comments.

It always picks one. `headless` then decides whether that row is data, and the file has no header.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from .cells import BLANKS, Grid
from .column_names import are_sentences, has_digit, is_familiar_header, is_familiar_name, name_key
from .layout import COMMENT_START, SPACE_SEPARATED, Layout

Rows = dict[int, list[str]]
"""The trimmed cells of some rows, by the row's index in the grid."""

_HEAD_ROWS = 20
_MOST_PREAMBLE_ROWS = 5_000
_IDENTIFIER = re.compile(r"(?:[^\W\d][\w.-]*)?")


def find_layout(grid: Grid, expected: Collection[str] = ()) -> tuple[Layout, Grid] | None:
    """The layout and the rows below the header; None if there are only comments and empty rows.

    `expected` are names that the header may hold.
    """
    rows, comments = _first_rows(grid)
    if not rows:
        return None
    if grid.quoted_header and len(rows.get(0, ())) >= max(map(len, rows.values())):
        index, header = 0, rows[0]
    else:
        index, header = _find_header(rows, comments, set(map(name_key, expected)))
    body = [cells for row, cells in rows.items() if row > index]
    if _has_r_row_names(header, body):
        header = ["", *header]
    layout = Layout(
        tuple(header),
        int(grid.lines[index]),
        header_guessed=True,
        first_column=_first_column_kind(header, body),
        titles=tuple((int(grid.lines[row]), cells[0]) for row, cells in rows.items() if row < index),
    )
    return layout, replace(grid, row_starts=grid.row_starts[index + 1 :], lines=grid.lines[index + 1 :])


def _first_rows(grid: Grid) -> tuple[Rows, Rows]:
    """The first rows that are not empty, and apart from them the comments."""
    rows: Rows = {}
    comments: Rows = {}
    for index in grid.used_rows()[:_MOST_PREAMBLE_ROWS].tolist():
        written = grid.row(index)
        cells = [cell.strip(BLANKS) for cell in written]
        if any(cells):
            is_comment = COMMENT_START.match(written[0]) or (written[0][:1] == "#" and len(cells) == 1)
            (comments if is_comment else rows)[index] = cells
        if len(rows) == _HEAD_ROWS:
            break
    if plain_rows := list(rows.values()):
        for index, cells in list(comments.items()):
            if _is_hash_row(cells, plain_rows, grid.format):
                rows[index] = comments.pop(index)
    return dict(sorted(rows.items())), comments


def _is_hash_row(cells: Sequence[str], others: Sequence[Sequence[str]], format: str) -> bool:
    """Whether a line that starts like a comment is a row: the token #, or a tweet with a hashtag."""
    if len(cells) != len(others[-1]) or _width(cells) < 2:
        return False
    last_cell_recurs = any(cells[-1] == other[-1] for other in others)
    if cells[0].strip("#"):
        sentences = are_sentences([other[0] for other in others])
        return last_cell_recurs and (sentences or re.match(r"#\w", cells[0]) is not None)
    return last_cell_recurs or (format != SPACE_SEPARATED and not is_familiar_header(cells))


def _has_r_row_names(header: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether the rows start with 1, 2, 3 and so on, with no name above them, as R writes them."""
    return bool(body) and all(
        len(cells) == len(header) + 1 and cells[0] == str(number) and cells[-1]
        for number, cells in enumerate(body, 1)
    )


def _first_column_kind(
    header: Sequence[str], body: Sequence[Sequence[str]]
) -> Literal["plain", "prose", "hashes"]:
    first_cells = [cells[0] for cells in body]
    if are_sentences(first_cells) or name_key(header[0]).endswith("text"):
        return "prose"
    return "hashes" if 2 * sum(cell.startswith("#") for cell in first_cells) > len(body) else "plain"


def _find_header(rows: Rows, comments: Rows, expected: set[str]) -> tuple[int, list[str]]:
    """The index and the names of the header. `expected` holds the `name_key` of each expected name.

    The candidates, best first: a row with two expected names, a row of familiar names, a comment of names,
    and the first row that is as wide as the table.
    """
    split_rows = {index: cells for index, cells in rows.items() if _width(cells) > 1}
    for index, cells in split_rows.items():
        if len(expected.intersection(map(name_key, cells))) > 1:
            return index, cells
    usual_width = Counter(map(_width, reversed(rows.values()))).most_common()[0][0]
    full_rows = (index for index, cells in split_rows.items() if _is_full(cells, usual_width))
    top = next(full_rows, min(rows))
    familiar = _familiar_rows(split_rows, top, rows[top])
    best = [index for index in familiar if _are_identifiers(rows[index])]
    best = best or [index for index in familiar if _width(rows[index]) >= usual_width]
    if best:
        return best[0], rows[best[0]]
    return _commented_header(comments, top, rows[top]) or (top, rows[top])


def _is_full(cells: Sequence[str], usual_width: int) -> bool:
    """Whether the row spans the table, give or take a cell. In a wide table it needs two filled cells."""
    return _width(cells) >= usual_width - 1 and (usual_width < 3 or sum(map(bool, cells)) > 1)


def _familiar_rows(rows: Rows, top: int, top_cells: Sequence[str]) -> list[int]:
    """The rows of familiar column names that could be the header. `top` is the first full row."""
    table = [cells for index, cells in rows.items() if index >= top]

    def outranks_top(index: int, cells: Sequence[str]) -> bool:
        # Values that recur in other rows are data: such a row is no header, and no title either.
        if _values_recur(cells, table):
            return False
        two_names = sum(map(is_familiar_name, cells)) > 1
        if _values_recur(top_cells, table) and not two_names:
            return False
        # A title may hold separators, so a row of sentences gives way to a row of names below it. Group
        # names above the header give way only to two familiar names, which data is unlikely to have.
        return not _are_identifiers(top_cells) or (index == top + 1 and two_names)

    return [
        index
        for index, cells in rows.items()
        if is_familiar_header(cells) and (index <= top or outranks_top(index, cells))
    ]


def _commented_header(comments: Rows, top: int, top_cells: Sequence[str]) -> tuple[int, list[str]] | None:
    """The last comment above the row `top` that names its columns, such as `# id,label`."""
    top_is_data = has_digit("".join(top_cells)) or not _are_identifiers(top_cells)
    for index, cells in reversed(comments.items()):
        names = [cells[0].lstrip("# "), *cells[1:]]
        if len(names) > len(top_cells) and not names[0]:
            del names[0]  # The # was a cell of its own.
        fits = index < top and len(names) == len(top_cells) and _width(names) > 1
        if fits and (is_familiar_header(names) or (top_is_data and _are_identifiers(names))):
            return index, names
    return None


def _width(cells: Sequence[str]) -> int:
    """The number of cells in the row, without the empty ones at its end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def _are_identifiers(cells: Sequence[str]) -> bool:
    return all(map(_IDENTIFIER.fullmatch, cells))


def _values_recur(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a different row of the same width has one of these cells in the same column."""
    others = (row for row in rows if len(row) == len(cells) and row != cells)
    return any(cell and cell == other for row in others for cell, other in zip(cells, row, strict=True))
