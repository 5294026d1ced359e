"""Tables with one row a judgment: which columns are the layers, and what label each cell holds."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.option_names import Option
from giuria_scorer.inputs.column_names import find_name
from giuria_scorer.inputs.problems import problem_on_lines
from giuria_scorer.judgments.columns.names import describes_item, is_bookkeeping
from giuria_scorer.judgments.columns.profile import TableProfile
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, NamedColumns
from giuria_scorer.judgments.sources.nested import parse_nested

_YES_OR_NO = frozenset({"yes", "no", "sì", "si"})
_ITEMS_TO_DOUBT = 30
"""On fewer items, annotators may well agree on all."""


def layer_columns(
    profile: TableProfile, candidates: Sequence[str], item: str, who: str, choices: NamedColumns
) -> list[str]:
    """The candidates that are layers: the scheme's; failing that `label`; failing that all that hold
    judgments.

    `item` and `who` are the columns of the items and the annotators.
    """
    if known := [column for column in candidates if find_name(choices.known, [column])]:
        return known
    single = find_name([SINGLE_LAYER], candidates)
    items, people = profile.distinct(item)[1], profile.distinct(who)[1]
    if single and profile.varies_within(single, items):
        return [single]
    plausible = [
        column
        for column in candidates
        if not is_bookkeeping(column)
        and not find_name(choices.extra, [column])
        and _holds_labels(profile, column)
    ]
    # A judgment depends on the item and on the annotator. Metadata depends on one of them alone.
    judged = [c for c in plausible if profile.varies_within(c, items) and profile.varies_within(c, people)]
    shared = int((np.bincount(items) > 1).sum())
    if single and judged and (shared >= 5 or find_name(["answer"], judged)):
        cause = Message(
            "“%(label)s” is the same for all the annotators of an item, while they differ in %(names)s.",
            label=excerpt(single),
            names=quoted(judged),
        )
        raise refuse("ambiguous-label", cause, name_the_labels())
    if single or not judged:
        by_item = [column for column in plausible if profile.varies_within(column, people)]
        return [single] if single else by_item if by_item and shared else plausible
    used = _YES_OR_NO.union(*map(profile.labels, judged))

    def may_be_unanimous(column: str) -> bool:
        labels = profile.labels(column)
        return (
            labels <= used and not describes_item(column) and (shared < _ITEMS_TO_DOUBT or len(labels) == 1)
        )

    return _single_choice(profile, [c for c in plausible if c in judged or may_be_unanimous(c)])


def answer_columns(profile: TableProfile, answers: Sequence[str], choices: NamedColumns) -> list[str]:
    """Of columns that are known to hold answers: the scheme's layers, else all but free text."""
    known = [column for column in answers if find_name(choices.known, [column])]
    found = [c for c in answers if not is_bookkeeping(c) and _holds_labels(profile, c)]
    return known or _single_choice(profile, found)


def _single_choice(profile: TableProfile, columns: list[str]) -> list[str]:
    """The columns that have one label in a cell, or all of them if none has."""
    return [column for column in columns if _rows_with_several(profile, column).mean() < 0.02] or columns


def name_the_labels() -> Message:
    return Message("Name the columns that hold the labels (%(option)s).", option=Option("label"))


def single_labels(profile: TableProfile, column: str, people: Sequence[str]) -> list[str]:
    """The column's cells, with the label in place of a list of one. Refuses a cell with several labels."""
    cells, codes = profile.distinct(column)
    if len(rows := np.flatnonzero(_rows_with_several(profile, column)).tolist()):
        cause = Message("A judgment of “%(layer)s” has several labels.", layer=excerpt(column))
        fix = Message("Keep one, or give each label a column of its own, with yes or no.")
        examples = (f"{cells[codes[row]]} ({people[row]})" for row in rows)
        raise Refusal(problem_on_lines("several-labels", cause, fix, map(profile.table.line, rows), examples))
    return np.array([next(iter(_labels_in(cell)), "") for cell in cells], object)[codes].tolist()


def _holds_labels(profile: TableProfile, column: str) -> bool:
    cells = profile.distinct(column)[0]
    all_different = len(cells) == len(profile.table) > 5
    return profile.holds_labels(column) and not all_different and any(map(_labels_in, cells))


def _rows_with_several(profile: TableProfile, column: str) -> np.ndarray:
    """A mask [row] of the column's cells that hold more than one label."""
    cells, codes = profile.distinct(column)
    return np.array([len(_labels_in(cell)) > 1 for cell in cells])[codes]


def _labels_in(cell: str) -> list[str]:
    """The labels in a cell: `x`, `["x"]`, `{"choices": ["x"]}`, `[{"rating": 4}]` or one on each line."""
    nested = parse_nested(cell)
    return cell.splitlines() if nested is None else _leaves(nested)


def _leaves(value: Any) -> list[str]:
    """All the scalars in nested lists and objects, as text."""
    if isinstance(value, dict):
        return _leaves(list(value.values()))
    if isinstance(value, list):
        return [leaf for element in value for leaf in _leaves(element)]
    return [] if value is None else [value if isinstance(value, str) else json.dumps(value)]
