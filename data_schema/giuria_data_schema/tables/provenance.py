"""How a file was read, for a result to report beside its numbers."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import excerpt
from .column_names import require_column
from .layout import CONLL
from .table import Table


class Reading(NamedTuple):
    """The format and the columns that were found in a gold or run file."""

    file: str
    """Empty for bytes and data frames."""
    format: str
    header: bool
    first_line: int
    """The line of the first row below any title and header."""
    rows: int
    id_column: str
    """Empty if the rows are matched by position."""
    label_column: str
    """In a file without a header, columns are called “column 1”, “column 2” and so on."""

    @classmethod
    def of(cls, table: Table, id_column: int | str, label_column: int | str) -> Reading:
        """The reading of a table whose ids and labels are in these columns, given by position or by name."""
        positions = [
            require_column(table.header, column, table.name) if isinstance(column, str) else column
            for column in (id_column, label_column)
        ]
        layout = table.layout
        names = [
            table.header[position] if layout.has_header else f"column {layout.positions[position] + 1}"
            for position in positions
        ]
        names[0] = "" if layout.by_position or layout.numbered else names[0]
        first_line = table.line(0) if len(table) else 0
        return cls(table.name, layout.format, layout.has_header, first_line, len(table), *names)

    def __str__(self) -> str:
        columns = (self.id_column, self.label_column)
        ids, labels = (f"“{excerpt(name)}”" if self.header else name for name in columns)
        matched = f"ids in {ids}" if self.id_column else "matched by position"
        if self.format == CONLL:
            matched = "ids in the token numbers" if self.id_column else matched
            return f"{CONLL}, {self.rows:,} items from line {self.first_line}, {matched}"
        return (
            f"{self.format}, {'with a' if self.header else 'no'} header, {self.rows:,} rows from line "
            f"{self.first_line}, {matched}, labels in {labels}"
        )
