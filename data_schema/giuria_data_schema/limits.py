"""How much input is accepted. The defaults are the command line's; the site sets its own."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import Message, Problem, TooLarge

MB = 1_000_000
GB = 1_000 * MB
PIECE = 1 << 18
"""How many bytes are read at a time."""
MOST_COLUMNS = 2_000
MOST_CELLS_IN_ROW = 16_384
"""The width of a spreadsheet, to which it may pad a row with empty cells."""
MOST_EMPTY_ROWS = 1_100_000
"""Beyond a limit on rows, as when a spreadsheet is saved down to its last row."""


@dataclass(frozen=True)
class Limits:
    """Bounds on one file: its size once unpacked, the files in its zip, one cell and a task package."""

    unpacked_bytes: int = 2 * GB
    archive_files: int = 100
    cell_bytes: int = 1 * MB
    package_bytes: int = 4 * GB


DEFAULT_LIMITS = Limits()


def size_text(size: int) -> str:
    """A number of bytes as people read it, such as “1.5 MB”."""
    for unit, name in ((GB, "GB"), (MB, "MB"), (1_000, "kB")):
        if size >= unit:
            return f"{size / unit:.4g} {name}"
    return f"{size} B"


def too_large(limit: int, source: str | None) -> TooLarge:
    cause = Message("The file holds more than the limit of %(limit)s once unpacked.", limit=size_text(limit))
    fix = Message("Leave out the columns and files that are not needed.")
    return TooLarge(Problem("too-large", cause, fix), source=source)


def too_many_cells(limit: int, source: str | None) -> TooLarge:
    cause = Message("The table has more than the limit of %(limit)s cells.", limit=f"{limit:,}")
    fix = Message("Leave out the columns that are not needed.")
    return TooLarge(Problem("too-large", cause, fix), source=source)


def too_many_json_values(limit: int, source: str | None) -> TooLarge:
    cause = Message(
        "The JSON has more than the limit of %(limit)s values, counting those in lists.",
        limit=f"{limit:,}",
    )
    fix = Message("Leave out the fields that are not needed, or save the file as CSV, which may hold more.")
    return TooLarge(Problem("too-large", cause, fix), source=source)


def too_many_rows(limit: int, source: str | None) -> TooLarge:
    cause = Message("The file has over %(limit)s rows, far more than there are items.", limit=limit)
    return TooLarge(Problem("too-many-rows", cause, Message("Keep one row for each id.")), source=source)


def too_many_columns(line: int, source: str | None) -> TooLarge:
    cause = Message("The table has more than the limit of %(limit)s columns.", limit=MOST_COLUMNS)
    return TooLarge(Problem("too-many-columns", cause, lines=(line,)), source=source)


def cell_too_large(limit: int, line: int, source: str | None) -> TooLarge:
    cause = Message("A cell is longer than the limit of %(limit)s.", limit=size_text(limit))
    fix = Message("Shorten it, or look for a quotation mark that is never closed.")
    return TooLarge(Problem("cell-too-large", cause, fix, lines=(line,)), source=source)
