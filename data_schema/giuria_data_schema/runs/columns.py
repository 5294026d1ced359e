"""Which column of a run holds the ids, and which the labels."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np

from ..errors import SHOWN, Message, Refusal, excerpt, quoted, refuse
from ..gold.columns import no_header
from ..gold.items import Items
from ..kinds.label import label_codes
from ..tables.column_names import is_unnamed, name_key, require_column
from ..tables.table import Table
from .alignment import Alignment, holds_row_numbers

# What a column's name may say that it holds. Few runs need these, so they are not compiled at start-up.
_PREDICTION = r"(^|_)(y_?hat|y?preds?|predict(ed|ions?)?|guess|predizione|predett[ao]|previsione)\d*(_|$)"
_OUTPUT = r"(^|_)(output|answer|response|result|system|sys|model|llm|risposta)(_|$)"
_GOLD = r"(^|_)(gold|true|truth|actual|reference|expected)(_|$)"
_DETAIL = (
    r"(^|_)(prob|proba|probs|probabilit\w+|conf|confidence|logits?|time)(_|$)"
    r"|^(fold|seed|epoch|p_?\d+)$|pred\w*_scores?$"
)
_RUN_NUMBER = r"run|run_id|run_number|version|attempt"
_SAMPLE_ROWS = 200


def label_place(run: Alignment, items: Items) -> int | None:
    """The column of the run's labels; None if the rows of a run without a header end before it."""
    table = run.table
    if table.run_label:
        return require_column(table.header, table.run_label, table.name)
    place = table.place(items.label)
    if place is not None and place != run.id_place:
        extra = (other for other in range(len(table.header)) if other not in (run.id_place, place))
        if rivals := list(islice((other for other in extra if _is_rival(table, other, place, items)), SHOWN)):
            raise _ambiguous_prediction(table, place, rivals)
        return place
    if not table.layout.line and items.label in items.run_columns and table.header[0] == items.run_columns[0]:
        return None
    others = [place for place in range(len(table.header)) if place != run.id_place]
    if len(others) > 1 and others[0] == 0 and is_unnamed(table.header[0]) and table.layout.line:
        others = others[1:] if holds_row_numbers(table.columns[0]) else others
    names = quoted(table.header[place] for place in others)
    fix = Message("Put the labels in a column called “%(label)s”.", label=items.label)
    if not others:
        raise refuse("no-label-column", Message("The run has ids but no labels."), fix, source=table.name)
    if len(others) > 1 and not table.layout.has_header:
        raise no_header(table.name, table.line(0), len(table.header), items.id_column, items.label)
    if len(others) > 1:
        cause = Message("It is not clear which column holds the labels: there are %(names)s.", names=names)
        raise refuse("ambiguous-label", cause, fix, source=table.name)
    if any(table.place(other) == others[0] for other in items.other_labels):
        cause = Message(
            "The run has the column %(names)s, but “%(label)s” is scored.", names=names, label=items.label
        )
        raise refuse("other-label", cause, fix, source=table.name)
    return others[0]


def _is_rival(table: Table, place: int, named: int, items: Items) -> bool:
    """Whether another column may be the prediction, and the one `named` like the label a copy of the gold.

    Only the run decides, never the gold: a run that is refused for being right would give the gold away.
    """
    written = table.header[place]
    name = name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written))
    cells, labels = table.columns[place], table.columns[named]
    if cells.is_blank() or re.search(_DETAIL, name):
        return False
    predicted = re.search(_PREDICTION, name) and not re.search(_PREDICTION, name_key(items.label))
    known = map(name_key, (*items.other_labels, *items.given_columns, *items.run_columns))
    if not predicted and (re.search(_GOLD, name) or name_key(written) in known):
        return False
    rows = np.arange(0, len(cells), len(cells) // _SAMPLE_ROWS + 1)
    sample = cells.take(rows)[:]
    if 2 * np.count_nonzero(label_codes(sample, items.labels) >= 0) > len(sample):
        row_numbers = place == 0 and is_unnamed(written) and holds_row_numbers(cells)
        if row_numbers or (re.fullmatch(_RUN_NUMBER, name) and len(set(sample)) == 1):
            return False
        return not np.array_equal(label_codes(cells, items.labels), label_codes(labels, items.labels))
    # Predictions in another spelling, such as LABEL_1 or True, unless they only spell out the labels.
    few = 1 < len(set(sample)) <= len(items.labels)
    if not (predicted or (few and (re.search(_OUTPUT, name) or sample[0].startswith("LABEL_")))):
        return False
    return not len(set(cells)) == len(set(labels)) == len(set(zip(cells, labels, strict=True)))


def _ambiguous_prediction(table: Table, named: int, rivals: list[int]) -> Refusal:
    cause = Message(
        "It is not clear which column holds the predictions: there are %(names)s.",
        names=quoted(table.header[place] for place in sorted([named, *rivals])),
    )
    fix = Message(
        "Keep only that one, and call it “%(label)s”. (In giuria score, --run-label names it.)",
        label=excerpt(table.header[named]),
    )
    return refuse("ambiguous-label", cause, fix, source=table.name)
