"""The cells of a spreadsheet as text. Run as a script, this turns a workbook into JSON.

The reader lays a sheet out densely, so a few kilobytes that name a far cell can ask for all the memory
there is, and a failed allocation ends the process. That is why it runs in a process of its own, with a
ceiling, and why this file imports nothing of ours.
"""

from __future__ import annotations

import io
import json
import sys
from contextlib import suppress
from decimal import Decimal
from itertools import islice

TOO_LARGE, UNREADABLE = 3, 4
"""Exit statuses."""


def cell_text(value: object, exact_below: int = 2**53) -> str:
    """A value as its user sees it. A float that has lost digits keeps its exponent, and so matches no id."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        if abs(value) < exact_below:
            return str(int(value))
        # A spreadsheet keeps 15 digits, which is all of an id such as 528476543472128000.
        short = f"{value:.14e}"
        return f"{Decimal(short):f}" if float(short) == value and exact_below == 2**53 else short
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _visible_sheets(
    data: bytes, most_rows: int, most_cells: int
) -> list[tuple[str, list[int], list[list[str]]]]:
    """The name, lines and rows of each sheet, without empty rows and cut just past `most_rows`."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = []
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(about.name)
            if sheet.start:
                if (most_cells := most_cells - sheet.height * sheet.width) < 0:
                    raise MemoryError
                # The rows start at the sheet's first, and their cells at its first column in use.
                used = (
                    (line, row) for line, row in enumerate(sheet.iter_rows(), 1) if row.count("") < len(row)
                )
                kept = list(islice(used, most_rows + 1))
                rows = [list(map(cell_text, row)) for _, row in kept]
                sheets.append((about.name, [line for line, _ in kept], rows))
    return sheets


def _convert(most_memory: int, most_rows: int, most_cells: int) -> int:
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such ceiling.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    from python_calamine import CalamineError

    try:
        sys.stdout.write(json.dumps(_visible_sheets(sys.stdin.buffer.read(), most_rows, most_cells)))
    except MemoryError:
        return TOO_LARGE
    except CalamineError as error:
        return TOO_LARGE if "limit" in str(error) else UNREADABLE
    return 0


if __name__ == "__main__":
    sys.exit(_convert(*map(int, sys.argv[1:])))
