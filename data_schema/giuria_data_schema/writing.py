"""The one way that tables are written."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def spreadsheet_text(cell: object) -> object:
    """The cell, with an apostrophe in front if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell


class _Lines(io.StringIO):
    """Ends rows with a line feed. The writer is told CR LF, or it would leave a lone CR unquoted."""

    def write(self, row: str) -> int:
        return super().write(row[:-2] + "\n")


def csv_text(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    spreadsheet_safe: bool = False,
    separator: str = ",",
) -> str:
    """The table as CSV that `read_table` reads back as it was."""
    out = _Lines(newline="")
    plain = csv.writer(out, delimiter=separator)
    cautious = csv.writer(out, delimiter=separator, quoting=csv.QUOTE_ALL)

    def write(row: Sequence[object], *, caution: bool) -> None:
        # Quotes keep a first cell that starts with # from being read as a comment.
        comment = len(row) > 0 and isinstance(row[0], str) and row[0].lstrip().startswith(("#", "`"))
        cells = list(map(spreadsheet_text, row)) if spreadsheet_safe else row
        (cautious if caution or comment or len(row) == 1 else plain).writerow(cells)

    write(header, caution=any(not re.fullmatch(r"[\w.-]*", name) for name in header))
    for row in rows:
        write(row, caution=False)
    return out.getvalue()
