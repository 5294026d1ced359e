"""Reads a gold that is matched by position, and numbers its rows if it has no ids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

from ..errors import Message, Problem, Refusal, TooLarge, quoted
from ..kinds.decimals import number_in
from ..kinds.spelling import label_key
from ..limits import Limits
from ..option_names import Option
from ..tables.cells import Column
from ..tables.column_names import has_digit, is_familiar_header, is_id_name
from ..tables.layout import ConllColumns
from ..tables.reading import Source, read_table
from ..tables.table import Table
from .lines import names_answers, read_lines, rereadable, with_header, with_ids

NUMBERS = "item number"
"""The name of the column that numbers the rows of a file without ids."""
_SAMPLE_ROWS = 1_000


def positional_gold(
    source: Source,
    name: str,
    limits: Limits,
    id: str | None,
    labels: Sequence[str],
    exact: Sequence[str] = (),
    conll: ConllColumns | None = None,
) -> Table:
    """The gold as a table. If it has no ids, its first column is `NUMBERS`, counting from 1.

    `exact` and `conll` are as in `read_table`.
    """
    source = rereadable(source, name, limits)
    lines = read_lines(source, name, limits)
    try:
        names = [id or "id", *labels]
        table = read_table(
            source, name=name, limits=limits, expected=names, lenient=True, exact=exact, conll=conll
        )
    except Refusal as refusal:
        if lines is None or isinstance(refusal, TooLarge):
            raise
        return _numbered(_single_column(lines, labels))
    if id or (len(table.header) > 1 and any(map(is_id_name, table.header))) or _starts_with_ids(table):
        return read_table(table)
    if lines is None or _has_names(table, labels):
        return _numbered(read_table(table))
    return _numbered(_single_column(lines, labels))


def _numbered(table: Table) -> Table:
    return with_ids(table, NUMBERS, Column.of(map(str, range(1, len(table) + 1))))


def _starts_with_ids(table: Table) -> bool:
    """Whether a table of two columns starts with distinct cells, which are no part of a number or a list."""
    if len(table.header) != 2 or not table.layout.header_guessed or table.flaws:
        return False
    firsts, seconds = (column[:_SAMPLE_ROWS] for column in table.columns)
    fractions = all(map(str.isdigit, seconds)) and len(set(seconds)) > len(seconds) / 2
    decimal_comma = table.layout.format.startswith("comma") and fractions
    plain = all(has_digit(cell) and not set(cell) & set("[{(.") for cell in firsts)
    return plain and len(set(firsts)) == len(firsts) and not decimal_comma


def _has_names(table: Table, labels: Sequence[str]) -> bool:
    """Whether the first row names the columns, so that the file is more than one answer a line."""
    if not table.layout.header_guessed:  # Records of JSON; those without a known key are answers.
        return any(names_answers(column, label) for column in table.header for label in labels or ["label"])
    if len(table.header) == 1 or table.layout.format.startswith(("space", "JSON")):
        return False
    words = all(column[:1].isalpha() for column in table.header)
    digits_below = len(table) > 0 and all(has_digit(column[0]) for column in table.columns)
    return any(map(table.find, labels)) or is_familiar_header(table.header) or (words and digits_below)


def _single_column(lines: Table, labels: Sequence[str]) -> Table:
    """The lines under the label's name, without the first if that is a header."""
    label = labels[0] if labels else "label"
    first, rest = lines.columns[0][0], lines.columns[0][1:]
    keys = set(map(label_key, set(rest)))
    if (
        labels and first == label and label_key(first) in keys
    ):  # A header, or an item of the class of that name?
        raise _unclear_header(
            lines,
            Message(
                "Give the header a name that no class has, or leave out %(option)s.", option=Option("label")
            ),
        )
    if label_key(first) not in keys and first[:1].isalpha():
        numbers_or_lists = all(key[:1] in "[{(" or not isnan(number_in(key)) for key in keys)
        if names_answers(first, label) or (keys and numbers_or_lists):
            lines = with_header(lines)
            label = label if labels else first
        elif 10 * len(keys) < len(rest) and not labels:
            fix = Message(
                "If it is the header, name the column of labels with %(option)s. "
                "If not, add a header above it.",
                option=Option("label"),
            )
            raise _unclear_header(lines, fix)
    return replace(lines, header=(label,))


def _unclear_header(lines: Table, fix: Message) -> Refusal:
    cause = Message(
        "It is not clear whether this is the header or an item: %(cells)s.",
        cells=quoted(lines.columns[0][:1]),
    )
    return Refusal(Problem("ambiguous-header", cause, fix, lines=(1,)), source=lines.name)
