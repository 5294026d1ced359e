"""Where the table stands in a grid: which row is its header, and which are titles, comments or empty."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .cells import BLANKS, Grid
from .column_names import is_familiar_header, is_familiar_name, name_key

SPACE_SEPARATED = "space-separated"
_HEAD_ROWS = 20
_MOST_PREAMBLE_ROWS = 5_000
_IDENTIFIER = re.compile(r"(?:[^\W\d][\w.-]*)?")
_REMARK = re.compile(r"#+$|#\S*\s|```")


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]
    """As written. In a file without a header, this is its first row."""
    line: int
    comments: bool = False
    """The format has no header of its own, so one was looked for, and lines may be comments."""
    first_column: Literal["plain", "prose", "hashes"] = "plain"
    """Sentences may well start with a hashtag, and in some tables the ids start with #."""
    format: str = ""
    places: tuple[int, ...] = ()
    """Where each column stands in the file."""
    has_header: bool = True
    titles: tuple[tuple[int, str], ...] = ()
    """The line and first cell of each row above the header that is no comment."""

    def select(self, places: Sequence[int]) -> Layout:
        """The layout of the columns at these places."""
        own = self.places or range(len(self.header))
        header = tuple(self.header[place] for place in places)
        return replace(self, header=header, places=tuple(own[place] for place in places))


def find_layout(grid: Grid, expected: Collection[str] = ()) -> tuple[Layout, Grid] | None:
    """The layout and the rows below the header; None if there are only comments and empty rows.

    `expected` are names that the header may hold.
    """
    rows: dict[int, list[str]] = {}
    remarks: dict[int, list[str]] = {}
    for index in grid.used_rows()[:_MOST_PREAMBLE_ROWS].tolist():
        written = grid.row(index)
        cells = [cell.strip(BLANKS) for cell in written]
        if any(cells):
            remark = _REMARK.match(written[0]) or (written[0][:1] == "#" and len(cells) == 1)
            (remarks if remark else rows)[index] = cells
        if len(rows) == _HEAD_ROWS:
            break
    if not rows:
        return None
    others = list(rows.values())
    for index, cells in list(remarks.items()):
        if _is_hash_row(cells, others, grid.format):
            rows[index] = remarks.pop(index)
    rows = dict(sorted(rows.items()))
    if grid.quoted_top and len(rows.get(0, ())) >= max(map(len, rows.values())):
        index, header = 0, rows[0]
    else:
        index, header = _find_header(rows, remarks, set(map(name_key, expected)))
    body = [cells for row, cells in rows.items() if row > index]
    # R writes its row numbers with no name above them.
    if body and all(
        len(cells) == len(header) + 1 and cells[0] == str(n) and cells[-1] for n, cells in enumerate(body, 1)
    ):
        header = ["", *header]
    titles = tuple((int(grid.lines[row]), cells[0]) for row, cells in rows.items() if row < index)
    layout = Layout(tuple(header), int(grid.lines[index]), comments=True, titles=titles)
    if 2 * sum(" " in cells[0] for cells in body) > len(body) or name_key(header[0]).endswith("text"):
        layout = replace(layout, first_column="prose")
    elif 2 * sum(cells[0].startswith("#") for cells in body) > len(body):
        layout = replace(layout, first_column="hashes")
    return layout, replace(grid, firsts=grid.firsts[index + 1 :], lines=grid.lines[index + 1 :])


def _is_hash_row(cells: Sequence[str], others: Sequence[Sequence[str]], format: str) -> bool:
    """Whether a line that starts like a comment is a row: the token #, or a tweet with a hashtag."""
    if len(cells) != len(others[-1]) or _reach(cells) < 2:
        return False
    recurs = any(cells[-1] == other[-1] for other in others)
    if cells[0].strip("#"):
        sentences = 2 * sum(" " in other[0] for other in others) > len(others)
        return recurs and (sentences or re.match(r"#\w", cells[0]) is not None)
    return recurs or (format != SPACE_SEPARATED and not is_familiar_header(cells))


def _familiar_names(cells: Sequence[str]) -> int:
    return sum(map(is_familiar_name, cells))


def _reach(cells: Sequence[str]) -> int:
    """The row's width without its empty cells at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def _find_header(
    rows: dict[int, list[str]], remarks: dict[int, list[str]], expected: set[str]
) -> tuple[int, list[str]]:
    def plain(cells: Sequence[str]) -> bool:
        return all(map(_IDENTIFIER.fullmatch, cells))

    wide = {index: cells for index, cells in rows.items() if _reach(cells) > 1}
    for index, cells in wide.items():
        if len(expected) > 1 and len(expected.intersection(map(name_key, cells))) > 1:
            return index, cells
    width = Counter(_reach(cells) for cells in reversed(rows.values())).most_common(1)[0][0]
    full = (
        i
        for i, cells in wide.items()
        if _reach(cells) >= width - 1 and (width < 3 or sum(map(bool, cells)) > 1)
    )
    first = next(full, min(rows))
    # A title may hold separators, so a row of sentences gives way to a row of names below it. Group names
    # above the header give way only to two familiar names, which a row of data is unlikely to have.
    familiar = [
        i
        for i, cells in wide.items()
        if (i <= first or not plain(rows[first]) or (i == first + 1 and _familiar_names(cells) > 1))
        and is_familiar_header(cells)
    ]
    # A row whose values come again in other rows is no title, and no header below a title.
    below = [cells for i, cells in wide.items() if i >= first]
    if _values_recur(rows[first], below):
        familiar = [i for i in familiar if i <= first or _familiar_names(rows[i]) > 1]
    familiar = [i for i in familiar if i <= first or not _values_recur(rows[i], below)]
    familiar = [i for i in familiar if plain(rows[i])] or [i for i in familiar if _reach(rows[i]) >= width]
    if familiar:
        return familiar[0], rows[familiar[0]]
    unnamed = any(map(str.isdigit, "".join(rows[first]))) or not plain(rows[first])
    for index, cells in reversed(remarks.items()):
        names = [cells[0].lstrip("# "), *cells[1:]]
        names = names[1:] if len(names) > len(rows[first]) and not names[0] else names
        fits = index < first and len(names) == len(rows[first]) > 1 and _reach(names) > 1
        if fits and (is_familiar_header(names) or (unnamed and plain(names))):
            return index, names
    return first, rows[first]


def _values_recur(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    alike = (row for row in below if len(row) == len(cells) and row != cells)
    return any(cell and cell == other for row in alike for cell, other in zip(cells, row, strict=True))


def body_rows(grid: Grid, layout: Layout) -> np.ndarray:
    """The rows that are neither empty nor comments."""
    kept = np.ones(len(grid), bool)
    leads = np.frombuffer(grid.cells.data, np.uint8).take(grid.cells.starts.take(grid.firsts[:-1]))
    if np.any(leads <= 32):
        kept &= grid.filled(grid.firsts[:-1], grid.firsts[1:])
    if layout.comments:
        marked = np.flatnonzero(kept & ((leads == ord("#")) | (leads == ord("`"))))
        if len(marked):
            widths = grid.firsts[marked + 1] - grid.firsts[marked]
            rows = zip(grid.cells.take(grid.firsts[marked]), widths.tolist(), strict=True)
            kept[marked] = [not _is_comment(cell, width, layout) for cell, width in rows]
            kept[_hash_rows(grid, marked[~kept[marked] & (widths == len(layout.header))], kept)] = True
    return np.flatnonzero(kept)


def _hash_rows(grid: Grid, doubted: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Those of the `doubted` lines, which have the header's width, whose first cell is just #."""
    bare = np.array([not cell.rstrip().strip("#") for cell in grid.cells.take(grid.firsts[doubted])], bool)
    if not len(doubted := doubted[bare]):
        return doubted
    doubted = doubted[grid.filled(grid.firsts[doubted] + 1, grid.firsts[doubted + 1])]
    if grid.format != SPACE_SEPARATED:
        return doubted
    # There “# note” has two cells as well, so the last must be a value of its column.
    known = set(grid.cells.take(grid.firsts[1:][kept] - 1))
    return doubted[np.array([cell in known for cell in grid.cells.take(grid.firsts[doubted + 1] - 1)], bool)]


def _is_comment(first: str, width: int, layout: Layout) -> bool:
    """Ids and tweets start with # too: a comment is a line that does not look like the other rows."""
    columns = len(layout.header)
    if first.startswith("`"):
        return width == 1 < columns and first.startswith("```")
    if layout.first_column == "prose":
        return width != columns and (width == 1 or first.startswith("# "))
    too_wide = width > columns and layout.first_column != "hashes"
    return width == 1 < columns or too_wide or _REMARK.match(first.rstrip()) is not None
