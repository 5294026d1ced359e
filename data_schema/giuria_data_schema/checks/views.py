"""Answers of any kind seen as single labels, so that the tests for leaks of labels serve every kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..errors import Message, excerpt
from ..kinds import Answers, Kind
from .leaks import LARGE_SHARE_OF_A_LABEL, Leak

MOST_VALUES = 30
"""Of a label's values or types, this many of the commonest get a view of their own."""
_TAIL = 0.1
_FEW = 10


@dataclass(frozen=True, eq=False)
class View:
    """One fact about each item's answer, such as whether its set holds a certain value."""

    what: Message
    """The fact's name in a finding."""
    codes: np.ndarray
    """For each item an index into `values`, or -1 if it is not scored."""
    values: Sequence[str | Message]
    role: Literal["main", "detail", "trace"] = "main"
    """A detail is seldom true, and a trace, such as where a span starts, depends on the text's length."""

    def graded(self, leak: Leak | None) -> Leak | None:
        """What a leak of this fact is worth.

        Many harmless columns rule a detail out, so its leak is large only if it tells where the detail holds.
        A trace counts only if it is copied.
        """
        if leak is None or self.role == "main" or leak.is_copy:
            return leak
        if self.role == "trace":
            return None
        return leak if leak.minority_share >= LARGE_SHARE_OF_A_LABEL else replace(leak, is_large=False)


def label_answers(kind: Kind, name: str, answers: Answers) -> Iterator[tuple[str, Kind, Answers]]:
    """Yields (name, kind, answers) for each of the one or more labels that the answers cover."""
    for label, part in kind.by_label(name).items():
        yield label, part, answers if part is kind else answers[label]


def answer_views(kind: Kind, label: str, answers: Answers, scored: np.ndarray) -> list[View]:
    """The views of one label's answers that differ among the `scored` items, the most telling first."""
    views, seen = [], set()
    for view in _VIEWS[kind.name](kind, excerpt(label), answers[scored]) if scored.any() else ():
        codes = np.full(len(scored), -1, np.intp)
        codes[scored] = view.codes
        if np.ptp(codes[scored]) and (key := codes.tobytes()) not in seen:
            seen.add(key)
            views.append(replace(view, codes=codes))
    return views


def _whole_label(label: str) -> Message:
    return Message("the label “%(label)s”", label=label)


def _label_views(kind: Kind, label: str, answers: Answers) -> Iterator[View]:
    yield View(_whole_label(label), answers, kind.values)


def _set_views(kind: Kind, label: str, answers: Answers) -> Iterator[View]:
    distinct, (indices,) = kind.factorise(answers)
    commonest = _commonest(np.bincount(indices), _FEW)
    codes = np.full(len(distinct), len(commonest))
    codes[commonest] = np.arange(len(commonest))
    yield View(_whole_label(label), codes[indices], [*kind.cells(distinct[commonest]), "…"], "detail")
    yield _presence(Message("the presence of any value in “%(label)s”", label=label), answers.sum(axis=1) > 0)
    yield from _value_views(kind, label, answers)


def _value_views(kind: Kind, label: str, holds: np.ndarray) -> Iterator[View]:
    """Whether an answer holds each common value, given as a mask [item, value]."""
    for index in _commonest(holds.sum(axis=0), MOST_VALUES):
        what = Message("the presence of “%(value)s” in “%(label)s”", value=kind.values[index], label=label)
        yield replace(_presence(what, holds[:, index]), role="detail")


def _distribution_views(kind: Kind, label: str, answers: Answers) -> Iterator[View]:
    what = Message("the most probable value in “%(label)s”", label=label)
    yield View(what, answers.argmax(axis=1), kind.values)
    for index in _commonest(answers.sum(axis=0), MOST_VALUES):
        what = Message("the probability of “%(value)s” in “%(label)s”", value=kind.values[index], label=label)
        yield replace(_above(what, answers[:, index]), role="detail")
    what = Message("the degree of agreement in “%(label)s”", label=label)
    yield replace(_above(what, answers.max(axis=1)), role="trace")


def _number_views(kind: Kind, label: str, answers: Answers) -> Iterator[View]:
    what = Message("the level of “%(label)s”", label=label)
    yield _above(what, answers)
    yield from (replace(_above(what, answers, share), role="detail") for share in (_TAIL, 1 - _TAIL))


def _span_views(kind: Any, label: str, answers: Answers) -> Iterator[View]:
    items, starts, ends, types = kind.span_rows(answers).T
    counts = np.bincount(items, minlength=len(answers))
    yield _presence(Message("the presence of spans in “%(label)s”", label=label), counts > 0)
    holds = np.zeros((len(answers), max(len(kind.values), 1)), bool)
    holds[items, types] = True
    yield from _value_views(kind, label, holds) if kind.values else ()
    what = Message("the number or place of the spans in “%(label)s”", label=label)
    first = np.zeros((2, len(answers)))
    first[:, items[::-1]] = starts[::-1], ends[::-1]
    lengths = np.bincount(items, ends - starts, len(answers))
    yield from (replace(_above(what, numbers), role="trace") for numbers in (counts, *first, lengths))


def _presence(what: Message, holds: np.ndarray) -> View:
    return View(what, holds, (Message("not present"), Message("present")))


def _above(what: Message, numbers: np.ndarray, share: float = 0.5) -> View:
    """Whether a number is above the cut that leaves closest to this share of the items below it."""
    distinct, counts = np.unique(numbers, return_counts=True)
    below = np.cumsum(counts)[: max(len(counts) - 1, 1)]
    cut = distinct[np.abs(below - share * len(numbers)).argmin()]
    return View(what, numbers > cut, (f"≤ {cut:.4g}", f"> {cut:.4g}"))


def _commonest(counts: np.ndarray, most: int) -> np.ndarray:
    return np.argsort(-counts, kind="stable")[:most]


_VIEWS: dict[str, Callable[[Kind, str, Answers], Iterator[View]]] = {
    "label": _label_views,
    "set": _set_views,
    "distribution": _distribution_views,
    "number": _number_views,
    "spans": _span_views,
    "tags": _span_views,
}
