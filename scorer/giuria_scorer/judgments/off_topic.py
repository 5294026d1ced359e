"""The marks by which annotators say that an item is off topic."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from giuria_data_schema.kinds.spelling import label_key
from giuria_scorer.inputs.column_names import find_name
from giuria_scorer.judgments.layouts.raw import RawJudgments

OFF_TOPIC = "off_topic"
OFF_TOPIC_WORDS = (OFF_TOPIC, "out of topic", "fuori tema")
YES = frozenset({"1", "yes", "y", "true", "x", "sì", "si", "vero"})


def means_off_topic(cell: str, words: Sequence[str]) -> bool:
    """Whether the cell is one of `words`. Punctuation is ignored in a phrase, but not in a mark like -1."""
    return any(
        find_name([word], [cell]) if any(map(str.isalpha, word)) else label_key(word) == label_key(cell)
        for word in words
    )


def with_one_spelling(cells: Sequence[str], words: Sequence[str]) -> Sequence[str]:
    """The cells with one spelling of “off topic”, so that annotators who wrote it differently agree."""
    marks = {cell for cell in set(cells) if means_off_topic(cell, words)}
    chosen = min(marks, default="")
    return [chosen if cell in marks else cell for cell in cells] if len(marks) > 1 else cells


def off_topic_rows(
    raw: RawJudgments,
    wanted: Sequence[str],
    words: Sequence[str],
    topic: str | None,
    yes: set[str] | frozenset[str],
) -> np.ndarray:
    """A mask [row] of the judgments that call their item off topic.

    They have one of `words` in a `wanted` layer or in the column `topic`, or one of `yes` in that column.
    """
    is_off_topic = np.zeros(len(raw.items), bool)
    for name, column in raw.layers.items():
        marks = {
            cell
            for cell in set(column)
            if (name in (*wanted, topic) and means_off_topic(cell, words))
            or (name == topic and label_key(cell) in yes)
        }
        if marks:
            is_off_topic |= np.fromiter(map(marks.__contains__, column), bool, len(column))
    return is_off_topic
