"""Lists and objects inside cells, and the tables that their parts make."""

import ast
import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.table import Table

_DEEPEST = 50
_MOST_FIELDS = 200


def parse_nested(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or object that the cell holds, as JSON or as Python prints it; None for any other cell."""
    if cell[:1] + cell[-1:] not in ("[]", "{}") or "[" * _DEEPEST in cell:
        return None
    try:
        # Numbers stay as they are written.
        return json.loads(cell, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(cell.replace("nan,", "None,").replace("nan]", "None]"))
        return json.loads(json.dumps(literal), parse_int=str, parse_float=str)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def as_cell(value: Any) -> str:
    """A parsed JSON value as a cell's text."""
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def with_columns(table: Table, columns: Mapping[str, Sequence[str]]) -> Table:
    """The table with these columns after its own."""
    return replace(
        table,
        header=(*table.header, *columns),
        columns=(*table.columns, *map(Column.of, columns.values())),
        layout=table.layout._replace(header=(*table.layout.header, *columns)),
    )


def records_table(table: Table, rows: Sequence[int], records: Sequence[Mapping[str, Any]]) -> Table:
    """A table with one row for each record. `rows` says from which row of `table` each came."""
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) > _MOST_FIELDS:
        raise refuse("too-many-fields", Message("The judgments have too many different fields."))
    lines = table.select([]).take(np.array(rows, np.intp))
    return with_columns(lines, {key: [as_cell(record.get(key)) for record in records] for key in keys})
