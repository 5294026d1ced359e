"""A column of labels as a layer: its distinct labels, and each cell as an index into them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from giuria_data_schema.errors import Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import MISSING, label_key, match_label
from giuria_scorer.inputs.problems import problem_on_lines

MOST_LABELS = 200
LONGEST_LABEL = 60


@dataclass(frozen=True)
class Layer:
    """One question's labels. `codes` [row] holds an index into `values`, or -1 where the row has no label."""

    name: str
    values: tuple[str, ...]
    ordered: bool
    codes: np.ndarray


def encode_layer(
    name: str,
    cells: Sequence[str],
    line: Callable[[int], int],
    *,
    declared: Sequence[str] = (),
    ordered: bool = False,
    skipped: Callable[[str], bool] = lambda cell: False,
) -> Layer:
    """The cells as a layer. Its labels are the `declared` ones, or else those that the cells hold.

    Refuses any other cell unless it is missing or `skipped`. `line` turns a row into its line in the file.
    """
    spellings = Counter(cells)
    values = tuple(declared) or _labels_seen(spellings)
    if len(values) > MOST_LABELS:
        raise refuse(
            "too-many-labels",
            Message(
                "“%(layer)s” has %(count)s different labels; the limit is %(most)s.",
                layer=excerpt(name),
                count=len(values),
                most=MOST_LABELS,
            ),
            Message("Name the columns that hold labels."),
        )
    code_of = {cell: match_label(cell, values) for cell in spellings}
    stray = {
        c for c, code in code_of.items() if code is None and label_key(c) not in MISSING and not skipped(c)
    }
    if stray:
        rows = [row for row, cell in enumerate(cells) if cell in stray]
        cause = Message("“%(layer)s” has labels that were not declared.", layer=excerpt(name))
        fix = Message("Use only %(labels)s.", labels=quoted(values))
        raise Refusal(
            problem_on_lines("unknown-label", cause, fix, map(line, rows), (cells[row] for row in rows))
        )
    index = {cell: -1 if code is None else code for cell, code in code_of.items()}
    return Layer(name, values, ordered, np.fromiter(map(index.__getitem__, cells), np.int64, len(cells)))


def _labels_seen(spellings: Counter[str]) -> tuple[str, ...]:
    """The distinct labels, each in its most common spelling, with words first and then numbers in order."""
    chosen: dict[str, str] = {}
    for cell in sorted(spellings, key=lambda cell: (-spellings[cell], cell)):
        key = label_key(cell)
        if key not in MISSING:
            chosen.setdefault(key, key if key.lstrip("-").isdecimal() else cell.strip())
    return tuple(chosen[key] for key in sorted(chosen, key=lambda key: (key.isdecimal() and len(key), key)))
