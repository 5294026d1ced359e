"""From a file's rows to one judgment for each item and annotator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from giuria_data_schema.errors import Message, Refusal, refuse
from giuria_data_schema.option_names import Option
from giuria_scorer.inputs.label_layers import Layer
from giuria_scorer.inputs.problems import problem_on_lines
from giuria_scorer.judgments.layouts.raw import RawJudgments
from giuria_scorer.judgments.model import Judgments

Repeated = Literal["refuse", "first", "last"]


def _index(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct names in order of appearance, and each row's index among them."""
    number = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return tuple(number), np.fromiter(map(number.__getitem__, names), np.int64, len(names))


def _index_annotators(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    """As `_index`, but “Anna” and “anna” are one person. Ids with digits or signs keep their letter case."""
    written, index_of_row = _index(names)
    spelling: dict[str, str] = {}
    annotators, index_of_written = _index(
        [
            spelling.setdefault(name.casefold(), name) if name.replace(" ", "").isalpha() else name
            for name in written
        ]
    )
    return annotators, index_of_written[index_of_row]


def merge_rows(
    raw: RawJudgments, layers: Sequence[Layer], is_off_topic: np.ndarray, repeated: Repeated
) -> tuple[Judgments, list[Message]]:
    """One entry for all the rows that an annotator has for an item, and notes on what was merged.

    The layers' codes and `is_off_topic` are [row]. Refuses rows that disagree, unless `repeated` picks the
    first or the last.
    """
    line = raw.line
    (items, item), (annotators, annotator) = _index(raw.items), _index_annotators(raw.annotators)
    judged = np.logical_or.reduce([is_off_topic, *(layer.codes >= 0 for layer in layers)])
    if not layers or not judged.any():
        raise refuse("no-judgments", Message("There are no judgments."), Message("Fill in the labels."))
    unnamed = np.zeros_like(judged)
    for names, codes in ((items, item), (annotators, annotator)):
        if "" in names:
            unnamed |= judged & (codes == names.index(""))
    if unnamed.any():
        cause = Message("A judgment has no item or no annotator.")
        fix = Message("Fill in both on every row.")
        raise Refusal(
            problem_on_lines("unnamed-judgment", cause, fix, map(line, np.flatnonzero(unnamed).tolist()), ())
        )

    pairs, pair_of_row = np.unique((item * len(annotators) + annotator)[judged], return_inverse=True)
    judged_rows = np.flatnonzero(judged)
    differing, is_repeated = np.zeros(len(pairs), bool), np.zeros(len(pairs), bool)

    def merge(codes: np.ndarray) -> np.ndarray:
        """From codes [row] to codes [pair]. Marks the pairs that are repeated, and those that differ."""
        given = np.flatnonzero(codes[judged_rows] >= 0)[:: -1 if repeated == "last" else 1]
        entries, first, times = np.unique(pair_of_row[given], return_index=True, return_counts=True)
        merged = np.full(len(pairs), -1)
        merged[entries] = codes[judged_rows[given[first]]]
        is_repeated[entries[times > 1]] = True
        differing[pair_of_row[given][merged[pair_of_row[given]] != codes[judged_rows[given]]]] = True
        return merged

    merged_layers = {layer.name: replace(layer, codes=merge(layer.codes)) for layer in layers}
    repeats = int(is_repeated.sum())
    merged_off_topic = merge(is_off_topic.astype(int)) == 1
    if differing.any() and repeated == "refuse":
        rows = judged_rows[differing[pair_of_row]].tolist()
        raise Refusal(
            problem_on_lines(
                "repeated-judgment",
                Message("An annotator gave the same item different labels."),
                Message(
                    "Remove one, or keep the first or the last (%(repeated)s). If these are different items "
                    "or people, name the column of the items (%(item)s) or of the annotators "
                    "(%(annotator)s).",
                    repeated=Option("repeated"),
                    item=Option("item"),
                    annotator=Option("annotator"),
                ),
                map(line, rows),
                (f"{raw.items[row]} ({raw.annotators[row]})" for row in rows),
            )
        )
    notes = []
    if repeats:
        notes.append(Message("Repeated judgments, each counted once: %(count)s.", count=repeats))
    item, annotator = np.divmod(pairs, len(annotators))
    judgments = Judgments(
        raw.read_as, items, annotators, item, annotator, merged_layers, merged_off_topic, (), {}, ()
    )
    return judgments, notes
