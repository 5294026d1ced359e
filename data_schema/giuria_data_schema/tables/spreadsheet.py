"""Spreadsheets (xlsx, xls, ods): the one sheet that holds the table."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Collection
from typing import NamedTuple

from ..errors import Message, Problem, TooLarge, quoted, refuse
from ..limits import MB, Limits
from . import archives, spreadsheet_cells
from .cells import Grid
from .column_names import name_key
from .file_marks import ZIP_MARKS
from .text import not_a_table

_BASE_MEMORY = 200 * MB
_MEMORY_PER_BYTE = 20
_BYTES_PER_CELL = 16
"""What a cell within a sheet's used range counts for against the limit, even if it is empty."""
_MOST_SECONDS = 120


class _Sheet(NamedTuple):
    title: str
    lines: list[int]
    rows: list[list[str]]


def workbook_grid(
    data: bytes, name: str | None, limits: Limits, expected: Collection[str], most_rows: int
) -> Grid:
    """The rows of the one visible sheet that holds a table, or that has an `expected` column name."""
    sheets = _read_sheets(data, name, limits, most_rows)
    wanted = set(map(name_key, expected))
    tables = [sheet for sheet in sheets if len(sheet.rows) > 1 and len(sheet.rows[0]) > 1]
    named = [
        sheet for sheet in tables if any(wanted.intersection(map(name_key, row)) for row in sheet.rows[:20])
    ]
    candidates = named or tables or sheets[:1]
    if len(candidates) > 1:
        names = quoted(sheet.title for sheet in candidates)
        cause = Message("The workbook has a table in several sheets: %(names)s.", names=names)
        raise refuse("several-sheets", cause, Message("Keep one sheet, or save it as CSV."), source=name)
    return Grid.of(candidates[0].rows, candidates[0].lines) if candidates else Grid.of([], [])


def _read_sheets(data: bytes, name: str | None, limits: Limits, most_rows: int) -> list[_Sheet]:
    """The visible sheets, read by `spreadsheet_cells` in a process whose memory and time are bounded."""
    size = len(data)
    if data.startswith(ZIP_MARKS):
        archive = archives.open_zip(
            data, name, most_bytes=limits.unpacked_bytes, most_files=limits.archive_files
        )
        parts = archive.infolist()
        size = sum(len(piece) for part in parts for piece in archives.member_pieces(archive, part, name))
    memory = _BASE_MEMORY + min(_MEMORY_PER_BYTE * size, 2 * limits.unpacked_bytes)
    bounds = memory, min(most_rows, sys.maxsize - 1), limits.unpacked_bytes // _BYTES_PER_CELL
    command = [sys.executable, "-P", spreadsheet_cells.__file__, *map(str, bounds)]
    too_large = TooLarge(
        Problem(
            "too-large",
            Message("The workbook spans more cells than the limits allow."),
            Message("Delete stray cells far from the table, or save it as CSV."),
        ),
        source=name,
    )
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise too_large from None
    if (
        done.returncode == spreadsheet_cells.TOO_LARGE
        or b"alloc" in done.stderr
        or len(done.stdout) > limits.unpacked_bytes
    ):
        raise too_large
    if b"ModuleNotFoundError" in done.stderr:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    if done.returncode:
        raise not_a_table(Message("an office document, or a damaged or locked workbook"), name)
    return [_Sheet(*sheet) for sheet in json.loads(done.stdout)]
