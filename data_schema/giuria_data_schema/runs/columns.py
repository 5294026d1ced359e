"""Which column of a run holds its labels."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np

from ..errors import SHOWN, Message, Problem, Refusal, excerpt, quoted, refuse
from ..gold.items import Items
from ..kinds import Kind
from ..tables.cells import Column
from ..tables.column_names import is_unnamed, name_key, require_column
from ..tables.headless import no_header
from ..tables.table import Table
from .alignment import Alignment, holds_row_numbers, sample_rows

# What a column's name may say that it holds. Few runs need these, so they are not compiled at start-up.
_PREDICTION = r"(^|_)(y_?hat|y?preds?|predict(ed|ions?)?|guess|predizione|predett[ao]|previsione)\d*(_|$)"
_OUTPUT = r"(^|_)(output|answer|response|result|system|sys|model|llm|risposta)(_|$)"
_GOLD = r"(^|_)(gold|true|truth|actual|reference|expected)(_|$)"
_DETAIL = (
    r"(^|_)(prob|proba|probs|probabilit\w+|conf|confidence|logits?|time)(_|$)"
    r"|^(fold|seed|epoch|p_?\d+)$|pred\w*_scores?$"
)
_RUN_NUMBER = r"run|run_id|run_number|version|attempt"


def answer_positions(run: Alignment, items: Items) -> list[int]:
    """The positions of the run's answers; none if the rows of a run without a header end before them."""
    table, kind = run.table, items.kind
    columns = kind.columns_in(table, items.label)
    if columns and len(columns) > 1:
        return [table.header.index(column) for column in columns]
    if table.layout.token_lines and kind.reads_conll and not columns:
        cause = Message("The file has tokens, but its last column holds no IOB tags.")
        raise Refusal(Problem("no-tags", cause, kind.describe(), lines=(table.line(0),)), source=table.name)
    if len(kind.by_label(items.label)) > 1:
        raise kind.missing_columns(table, items.label)
    position = _label_position(run, items)
    return [] if position is None else [position]


def _label_position(run: Alignment, items: Items) -> int | None:
    """The position of the run's labels; None if the rows of a run without a header end before it."""
    table = run.table
    if table.run_label:
        return require_column(table.header, table.run_label, table.name)
    position = table.position(items.label)
    if position is not None and position != run.id_position:
        extra = (other for other in range(len(table.header)) if other not in (run.id_position, position))
        rivals = (other for other in extra if _may_be_prediction(table, other, position, items))
        if shown := list(islice(rivals, SHOWN)):
            raise _ambiguous_prediction(table, position, shown)
        return position
    has_header_line = bool(table.layout.line)
    if not has_header_line and items.label in items.run_columns and table.header[0] == items.run_columns[0]:
        return None
    return _only_other_column(table, run.id_position, items)


def _only_other_column(table: Table, id_position: int, items: Items) -> int:
    """The position of the one column beside the ids and any row numbers. Refuses none, or several."""
    others = [position for position in range(len(table.header)) if position != id_position]
    if len(others) > 1 and others[0] == 0 and is_unnamed(table.header[0]) and table.layout.line:
        others = others[1:] if holds_row_numbers(table.columns[0]) else others
    names = quoted(table.header[position] for position in others)
    fix = Message("Put the labels in a column called “%(label)s”.", label=items.label)
    if not others:
        raise refuse("no-label-column", Message("The run has ids but no labels."), fix, source=table.name)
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


def _may_be_prediction(table: Table, position: int, named: int, items: Items) -> bool:
    """Whether the column at `position` may be the prediction, and the one at `named` a copy of gold.

    Only the run decides, never the gold: a run that is refused for being right would give the gold away.
    """
    written = table.header[position]
    name = name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written))  # yPred is y_pred.
    cells, labels = table.columns[position], table.columns[named]
    if cells.is_blank() or re.search(_DETAIL, name):
        return False
    named_prediction = re.search(_PREDICTION, name) and not re.search(_PREDICTION, name_key(items.label))
    task_columns = map(name_key, (*items.other_labels, *items.given_columns, *items.run_columns))
    if not named_prediction and (re.search(_GOLD, name) or name_key(written) in task_columns):
        return False
    sample = cells.take(sample_rows(len(cells)))[:]
    if 2 * np.count_nonzero(items.kind.is_answer(sample)) > len(sample):
        row_numbers = position == 0 and is_unnamed(written) and holds_row_numbers(cells)
        run_number = re.fullmatch(_RUN_NUMBER, name) and len(set(sample)) == 1
        return not (row_numbers or run_number or _same_answers(cells, labels, items.kind))
    # Predictions in another spelling, such as LABEL_1 or True, unless they only spell out the labels.
    few_values = 1 < len(set(sample)) <= len(items.labels)
    like_output = few_values and (re.search(_OUTPUT, name) or sample[0].startswith("LABEL_"))
    return bool(named_prediction or like_output) and not _map_one_to_one(cells, labels)


def _same_answers(cells: Column, others: Column, kind: Kind) -> bool:
    """Whether the same rows of two columns hold valid answers, and those are equal."""
    (answers, valid), (other_answers, other_valid) = kind.answers(cells), kind.answers(others)
    return np.array_equal(valid, other_valid) and np.array_equal(answers[valid], other_answers[valid])


def _map_one_to_one(cells: Column, others: Column) -> bool:
    return len(set(cells)) == len(set(others)) == len(set(zip(cells, others, strict=True)))


def _ambiguous_prediction(table: Table, named: int, rivals: list[int]) -> Refusal:
    cause = Message(
        "It is not clear which column holds the predictions: there are %(names)s.",
        names=quoted(table.header[position] for position in sorted([named, *rivals])),
    )
    fix = Message(
        "Keep only that one, and call it “%(label)s”. (In giuria score, --run-label names it.)",
        label=excerpt(table.header[named]),
    )
    return refuse("ambiguous-label", cause, fix, source=table.name)
