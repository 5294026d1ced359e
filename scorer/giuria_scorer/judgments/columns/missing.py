"""Marks that stand for a missing judgment, and those that may as well be labels."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from giuria_data_schema.errors import Message, Refusal, excerpt
from giuria_data_schema.kinds.spelling import MISSING, label_key, match_label
from giuria_data_schema.option_names import Option
from giuria_data_schema.tables.cells import Column
from giuria_scorer.inputs.column_names import loose_name
from giuria_scorer.inputs.label_layers import Layer
from giuria_scorer.inputs.problems import problem_on_lines

_SIGNS = frozenset("?-–—_.*/\\")
_ABBREVIATIONS = frozenset(
    {
        "#value!",
        "#ref!",
        "#div/0!",
        "#name?",
        "n.a.",
        "n.a",
        "n.d.",
        "n.d",
        "n/d",
        "#n/d",
        "\\n",
        "(blank)",
        "(vuoto)",
        "<null>",
    }
)
_DOUBTFUL_WORDS = frozenset(
    map(
        loose_name,
        (
            *("missing", "skip", "skipped", "blank", "empty", "abstain", "unlabeled", "unlabelled", "nd"),
            *("unannotated", "not annotated", "not rated", "no answer", "undefined", "mancante", "saltato"),
        ),
    )
)
_DOUBTFUL_AMONG_NUMBERS = frozenset({"none", "x", "unknown", "unk", "nil"})
_SENTINELS = frozenset({-1, -9, -99, -999, -9999, 9, 99, 999, 9999})
_YES_AND_NO = ({"yes", "no"}, {"true", "false"})


def is_missing_sign(key: str) -> bool:
    """Whether a label's key is such as `?`, `-`, `.` or `n.d.`."""
    return key in _ABBREVIATIONS or (bool(key) and _SIGNS.issuperset(key))


def missing_marks(cells: Collection[str], declared: Sequence[str], named: Collection[str]) -> set[str]:
    """Those of the distinct `cells` that are no judgment: the `named` marks, and signs such as `?`.

    Signs are labels where they are declared, where `+` is a label too, or where without them no choice
    would be left.
    """
    named_keys = set(map(label_key, named))
    marks = {cell for cell in cells if label_key(cell) in named_keys}
    signs = {cell for cell in cells if is_missing_sign(label_key(cell))}
    if declared:
        return marks | {cell for cell in signs if match_label(cell, declared) is None}
    others = {label_key(cell) for cell in cells if cell not in signs | marks} - MISSING
    if any(set(key) == {"+"} for key in others):
        return marks | {cell for cell in signs if "?" in cell}
    return marks | signs if len(others) > 1 else marks


def check_doubtful_marks(
    layer: Layer, items: Sequence[str], line: Callable[[int], int], off_topic: Callable[[str], bool]
) -> None:
    """Refuses a layer with undeclared labels if one, such as `skip` or 99, may mark a missing judgment.

    `items` has the item of each of the layer's rows, and `line` turns a row into its line in the file.
    """
    keys = [label_key(value) for value in layer.values]
    labels = {key for key in keys if not off_topic(key)}
    for code, key in enumerate(keys):
        # -1 beside 0 and 1 is as often a negative sentiment.
        scattered = key == "-1" and labels == {"-1", "0", "1"} and _is_scattered(layer, items, code)
        if key in labels and (scattered or _is_doubtful(key, labels - {key})):
            cause = Message(
                "In “%(layer)s”, “%(mark)s” may be a label or may mark a missing judgment.",
                layer=excerpt(layer.name),
                mark=excerpt(layer.values[code]),
            )
            fix = Message(
                "Name it as a mark (%(missing)s), or list all the labels (%(values)s).",
                missing=Option("missing"),
                values=Option("values"),
            )
            rows = np.flatnonzero(layer.codes == code).tolist()
            raise Refusal(problem_on_lines("doubtful-mark", cause, fix, map(line, rows), ()))


def _is_doubtful(key: str, others: set[str]) -> bool:
    """Whether a label looks like a mark for a missing judgment, beside the layer's `others`."""
    if loose_name(key) in _DOUBTFUL_WORDS:
        return True
    if is_missing_sign(key):
        return len(others) == 1 and "+" not in others
    numbers = [number for other in others if (number := _whole(other)) is not None]
    only_numbers = len(numbers) == len(others) > 1
    if key in _DOUBTFUL_AMONG_NUMBERS:
        return only_numbers or (key == "none" and others in _YES_AND_NO)
    number = _whole(key)
    if number is None or number not in _SENTINELS or len(others) < 2:
        return False
    if not only_numbers:
        return not numbers
    if number == -1:
        return min(numbers) >= 0 and max(numbers) > 1
    return (
        number > 2 * max(numbers) - min(numbers) if number > 0 else number < 2 * min(numbers) - max(numbers)
    )


def _whole(key: str) -> int | None:
    """The key as an integer, or None."""
    return int(key) if key.removeprefix("-").isdecimal() and len(key) < 10 else None


def _is_scattered(layer: Layer, items: Sequence[str], code: int) -> bool:
    """Whether annotators agree on the other labels, and on this one no more than by chance."""
    item, given = Column.of(items).factorised()[1], layer.codes >= 0
    votes = np.zeros((item.max() + 1, len(layer.values)))
    np.add.at(votes, (item[given], layer.codes[given]), 1)
    pairs = votes.T @ votes - np.diag(votes.sum(axis=0))
    rest = np.delete(np.delete(pairs, code, 0), code, 1)
    if pairs[code].sum() < 15 or not rest.any():
        return False
    chance = pairs[code].sum() / pairs.sum()
    margin = 0.15 if pairs[code].sum() >= 150 else 0  # A few votes can disagree as much by accident.
    by_chance = pairs[code, code] / pairs[code].sum() <= chance + margin * (1 - chance)
    return bool(by_chance and np.trace(rest) / rest.sum() >= 0.75)
