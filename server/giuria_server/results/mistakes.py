"""The items on which a run differs from the released gold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.kinds import Answers, Kind
from giuria_data_schema.kinds.joint import JointKind
from giuria_data_schema.kinds.sequences import Piece, SequenceKind

_DISTANCES: dict[str, Callable[[Answers, Answers], np.ndarray]] = {
    "number": lambda gold, run: np.abs(gold - run),
    "distribution": lambda gold, run: np.abs(gold - run).sum(axis=1),
}
"""For the kinds whose answers are hardly ever exactly right: each item's distance from its gold."""


@dataclass(frozen=True)
class Difference:
    """One label's answers to an item, as text."""

    label: str
    gold: str
    predicted: str
    pieces: Sequence[Piece] = ()
    """For spans and tags: the text, cut where the gold's and the run's marks start and end."""


@dataclass(frozen=True)
class Mistake:
    id: str
    text: str
    gold: str
    predicted: str
    """Both as a file's cell holds them."""


def _parts(kind: Kind, answers: Answers) -> list[Answers]:
    return [answers[label] for label in kind.parts] if isinstance(kind, JointKind) else [answers]


def is_graded(kind: Kind) -> bool:
    """Whether an answer is nearer or further, rather than right or wrong."""
    return any(part.name in _DISTANCES for part in kind.by_label("").values())


def wrong_items(gold: Gold, run: Answers) -> np.ndarray:
    """The positions of the scored items that the run got wrong. Graded answers come furthest first."""
    kind = gold.items.kind
    wrong = np.flatnonzero(gold.scored & ~kind.equal(gold.answers, run))
    distances = np.zeros(len(wrong))
    sides = _parts(kind, gold.answers[wrong]), _parts(kind, run[wrong])
    for part, right, given in zip(kind.by_label("").values(), *sides, strict=True):
        if part.name in _DISTANCES:
            distances += _DISTANCES[part.name](right, given)
    return wrong[np.argsort(-distances, kind="stable")]


def as_cells(gold: Gold, run: Answers, texts: Sequence[str], rows: np.ndarray) -> list[Mistake]:
    """The items at the positions `rows`."""
    cells = gold.items.kind.cells
    answers = zip(rows.tolist(), cells(gold.answers[rows]), cells(run[rows]), strict=True)
    return [Mistake(gold.items.ids[at], texts[at], right, given) for at, right, given in answers]


def differences(gold: Gold, run: Answers, texts: Sequence[str], rows: np.ndarray) -> list[list[Difference]]:
    """For each of the items at the positions `rows`, what a page shows of each label."""
    kind, own_texts = gold.items.kind, [texts[at] for at in rows.tolist()]
    sides = _parts(kind, gold.answers[rows]), _parts(kind, run[rows])
    by_label = [
        _differences(label, part, right, given, own_texts)
        for (label, part), right, given in zip(kind.by_label(gold.items.label).items(), *sides, strict=True)
    ]
    return list(map(list, zip(*by_label, strict=True)))


def _differences(label: str, kind: Kind, gold: Answers, run: Answers, texts: list[str]) -> list[Difference]:
    show = _DISPLAYS.get(kind.name, type(kind).cells)
    pieces = map(kind.marked, texts, gold, run) if isinstance(kind, SequenceKind) else [()] * len(texts)
    return [Difference(label, *one) for one in zip(show(kind, gold), show(kind, run), pieces, strict=True)]


def _spans(kind: SequenceKind, answers: Answers) -> list[str]:
    types = kind.values or ("",)
    spans = map(kind.spans, answers)
    return [", ".join(f"{start}–{end} {types[at]}".strip() for start, end, at in own) for own in spans]


def _shares(kind: Kind, answers: Answers) -> list[str]:
    """Each distribution's values with their probabilities, but for those that round to 0."""
    rows = (zip(kind.values, row, strict=True) for row in answers.round(2).tolist())
    return [", ".join(f"{value}:\xa0{share:.2f}" for value, share in row if share) for row in rows]


_DISPLAYS: dict[str, Callable[[Any, Answers], list[str]]] = {
    "set": lambda kind, answers: [", ".join(np.array(kind.values, object)[row]) for row in answers],
    "distribution": _shares,
    "number": lambda kind, answers: [f"{number:.6g}" for number in answers.tolist()],
    "spans": _spans,
    "tags": _spans,
}
"""Shorter forms than a file's cells, for the kinds that have them."""
