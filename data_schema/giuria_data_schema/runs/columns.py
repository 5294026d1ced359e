"""Which column of a run holds its labels."""

from __future__ import annotations

from itertools import islice

from ..errors import SHOWN, Message, Problem, Refusal, excerpt, quoted, refuse
from ..gold.items import Items
from ..tables.column_names import is_unnamed, require_column
from ..tables.headless import no_header
from ..tables.table import Table
from .alignment import Alignment, holds_row_numbers
from .rivals import rival_positions


def answer_positions(run: Alignment, items: Items) -> list[int]:
    """The positions of the run's answers; none if the rows of a run without a header end before them."""
    table, kind = run.table, items.kind
    if table.run_label and len(kind.by_label(items.label)) == 1:
        return [require_column(table.header, table.run_label, table.name)]
    positions = [table.header.index(column) for column in kind.columns_in(table, items.label) or ()]
    if positions and run.id_position not in positions:
        if rivals := list(islice(rival_positions(table, run.id_position, positions, items), SHOWN)):
            raise _ambiguous_prediction(table, positions, rivals)
        return positions
    if table.layout.token_lines and kind.reads_conll:
        cause = Message("The file has tokens, but its last column holds no IOB tags.")
        raise Refusal(Problem("no-tags", cause, kind.describe(), lines=(table.line(0),)), source=table.name)
    declared = set(kind.written_columns(items.label)) <= set(items.run_columns)
    if not table.layout.line and declared and table.header[0] == items.run_columns[0]:
        return []
    if kind.needs_named_columns(table, items.label):
        raise kind.missing_columns(table, items.label)
    return [_only_other_column(table, run.id_position, items)]


def _only_other_column(table: Table, id_position: int, items: Items) -> int:
    """The position of the one column beside the ids and any row numbers. Refuses none, or several."""
    others = [position for position in range(len(table.header)) if position != id_position]
    if len(others) > 1 and others[0] == 0 and is_unnamed(table.header[0]) and table.layout.line:
        others = others[1:] if holds_row_numbers(table.columns[0]) else others
    names = quoted(table.header[position] for position in others)
    fix = Message("Put the labels in a column called “%(label)s”.", label=items.label)
    if not others:
        raise refuse("no-label-column", Message("The run has ids but no labels."), fix, source=table.name)
    if items.kind.spreads_over_columns and len(others) >= len(items.labels) > 1:
        raise items.kind.missing_columns(table, items.label)
    if len(others) > 1 and not table.layout.has_header:
        raise no_header(table.name, table.line(0), len(table.header), items.id_column, items.label)
    if len(others) > 1:
        cause = Message("It is not clear which column holds the labels: there are %(names)s.", names=names)
        raise refuse("ambiguous-label", cause, fix, source=table.name)
    if any(table.position(other) == others[0] for other in items.other_labels):
        cause = Message(
            "The run has the column %(names)s, but “%(label)s” is scored.", names=names, label=items.label
        )
        raise refuse("other-label", cause, fix, source=table.name)
    return others[0]


def _ambiguous_prediction(table: Table, named: list[int], rivals: list[int]) -> Refusal:
    cause = Message(
        "It is not clear which column holds the predictions: there are %(names)s.",
        names=quoted(table.header[position] for position in sorted({*named, *rivals})),
    )
    if len(named) > 1:
        names = quoted(table.header[position] for position in named)
        fix = Message("Keep only the ids and the predictions, in the columns %(names)s.", names=names)
    else:
        fix = Message(
            "Keep only that one, and call it “%(label)s”. (In giuria score, --run-label names it.)",
            label=excerpt(table.header[named[0]]),
        )
    return refuse("ambiguous-label", cause, fix, source=table.name)
