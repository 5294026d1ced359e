"""Finds a second prediction in a run, beside the columns that are named for the label.

Those may then be a copy of the gold. Only the run decides, never the gold: a run that is refused for being
right would give the gold away.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..gold.items import Items
from ..kinds import Answers, Kind
from ..tables.cells import Column
from ..tables.column_names import is_unnamed, name_key
from ..tables.table import Table
from .alignment import holds_row_numbers, sample_rows

# What a column's name may say that it holds. Few runs need these, so they are not compiled at start-up.
_PREDICTION = r"(^|_)(y_?hat|y?preds?|predict(ed|ions?)?|guess|predizione|predett[ao]|previsione)\d*(_|$)"
_OUTPUT = r"(^|_)(output|answer|response|result|system|sys|model|llm|risposta)(_|$)"
_GOLD = r"(^|_)(gold|true|truth|actual|reference|expected)(_|$)"
_PROBABILITY = r"(^|_)(prob|proba|probs|probabilit\w+)(_|$)|^p_?\d+$|pred\w*_scores?$"
_DETAIL = r"(^|_)(conf|confidence|logits?|time)(_|$)|^(fold|seed|epoch)$"
_SPREAD = r"(^|_)(std|sd|variance|entropy|length|len|count|n)(_|$)"
_RUN_NUMBER = r"run|run_id|run_number|version|attempt"


def rival_positions(table: Table, id_position: int, named: Sequence[int], items: Items) -> Iterator[int]:
    """The positions of the other columns that may be the predictions, if the answers are those at `named`."""
    extra = [position for position in range(len(table.header)) if position not in (id_position, *named)]
    if not extra:
        return
    copies = [at for at in extra if any(table.columns[at] == table.columns[own] for own in named)]
    for label, kind in items.kind.by_label(items.label).items():
        own = [table.header.index(name) for name in kind.columns_in(table, label) or ()]
        part = replace(items, label=label, kind=kind)
        # A copy of one label's column is no second prediction for another, unless its name says so.
        new = [at for at in extra if at not in copies or name_key(label) in name_key(table.header[at])]
        if len(own) == 1:
            yield from (position for position in new if _may_be_prediction(table, position, own[0], part))
        else:
            yield from _rivals_of_value_columns(table, new, part)
        yield from _second_value_columns(table, extra, part)


def _name_in_words(written: str) -> str:
    return name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written))  # yPred is y_pred.


def _is_named_prediction(written: str, items: Items) -> bool:
    return bool(
        re.search(_PREDICTION, _name_in_words(written)) and not re.search(_PREDICTION, name_key(items.label))
    )


def _is_explained(written: str, items: Items) -> bool:
    """Whether the name says that the column holds something else than the predictions."""
    name = _name_in_words(written)
    if re.search(_DETAIL, name) or re.search(_SPREAD if items.kind.graded else _PROBABILITY, name):
        return True
    task_columns = map(name_key, (*items.other_labels, *items.given_columns, *items.run_columns))
    is_known = re.search(_GOLD, name) or name_key(written) in task_columns
    return bool(is_known) and not _is_named_prediction(written, items)


def _holds_answers(table: Table, position: int, kind: Kind) -> bool:
    """Whether most cells are answers, and they are more than the numbers of the rows or of the run."""
    written, cells = table.header[position], table.columns[position]
    sample = cells.take(sample_rows(len(cells)))[:]
    row_numbers = position == 0 and is_unnamed(written) and holds_row_numbers(cells)
    run_number = re.fullmatch(_RUN_NUMBER, _name_in_words(written)) and len(set(sample)) == 1
    return _mostly_answers(sample, kind) and not (row_numbers or run_number)


def _mostly_answers(sample: Sequence[str], kind: Kind) -> bool:
    return 2 * int(np.count_nonzero(kind.is_answer(sample))) > len(sample)


def _may_be_prediction(table: Table, position: int, named: int, items: Items) -> bool:
    """Whether the column at `position` may be the prediction, and the one at `named` a copy of gold."""
    written, cells, labels = table.header[position], table.columns[position], table.columns[named]
    if cells.is_blank() or _is_explained(written, items):
        return False
    sample = cells.take(sample_rows(len(cells)))[:]
    if _mostly_answers(sample, items.kind):
        return _holds_answers(table, position, items.kind) and not _same_answers(cells, labels, items.kind)
    # Predictions in another spelling, such as LABEL_1 or True, unless they only spell out the labels.
    few_values = 1 < len(set(sample)) <= len(items.labels)
    like_output = few_values and (
        re.search(_OUTPUT, _name_in_words(written)) or sample[0].startswith("LABEL_")
    )
    return bool(_is_named_prediction(written, items) or like_output) and not _map_one_to_one(cells, labels)


def _rivals_of_value_columns(table: Table, extra: Sequence[int], items: Items) -> Iterator[int]:
    """Beside one column a value: a column of other whole answers, or one named like `pred_VALUE`."""
    kind = items.kind
    answers = kind.read(table, items.label)[0]
    for position in extra:
        written, cells = table.header[position], table.columns[position]
        if cells.is_blank() or _is_explained(written, items):
            continue
        if _holds_answers(table, position, kind):
            if not _agree(kind, answers, *kind.answers(cells)):
                yield position
        elif _is_named_prediction(written, items):
            yield position


def _second_value_columns(table: Table, extra: Sequence[int], items: Items) -> Iterator[int]:
    """The positions of a further column for each value, if these give other answers."""
    rest = table.select(position for position in extra if not _is_explained(table.header[position], items))
    columns = items.kind.columns_in(rest, items.label) or ()
    if len(columns) > 1:
        second, problems = items.kind.read(rest, items.label)
        first = items.kind.read(table, items.label)[0]
        if not problems and not _agree(items.kind, first, second, np.ones(len(table), bool)):
            yield from map(table.header.index, columns)


def _agree(kind: Kind, answers: Answers, others: Answers, valid: np.ndarray) -> bool:
    return bool(kind.restates(answers[valid], others[valid]).all())


def _same_answers(cells: Column, named: Column, kind: Kind) -> bool:
    """Whether the same rows of two columns hold valid answers, and `cells` only restate the `named` ones."""
    (others, valid), (answers, named_valid) = kind.answers(cells), kind.answers(named)
    return np.array_equal(valid, named_valid) and _agree(kind, answers, others, valid)


def _map_one_to_one(cells: Column, others: Column) -> bool:
    return len(set(cells)) == len(set(others)) == len(set(zip(cells, others, strict=True)))
