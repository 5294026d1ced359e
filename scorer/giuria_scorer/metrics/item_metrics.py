"""Metrics that are a mean over the items, and so reward an empty answer against an empty gold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, excerpt, refuse
from giuria_data_schema.kinds import Answers, Kind
from giuria_data_schema.kinds.sequences import SequenceKind
from giuria_scorer.metrics.base import Metric, Statistics, mean
from giuria_scorer.metrics.label import averaged_classes


def item_metric(
    name: str, title: str, statistics: Callable[[Kind, Answers, Answers], Statistics], *, averaged: bool
) -> Metric:
    """The mean of each item's score. With `averaged`, that score sees the averaged classes alone.

    Among sets, spans and tags, a run's `absent` value is held as the empty answer, but it must never be
    right. So the metric refuses a gold that has an empty answer, if its label has an `absent` value.
    """

    def require_filled_gold(kind: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        for field, part in kind.by_label("").items():
            if part.absent is not None and _has_empty_answer(part, gold[field] if field else gold, averaged):
                cause = Message(
                    "The metric %(metric)s cannot tell a run's “%(value)s” from an empty answer, "
                    "which is the right one for some items.",
                    metric=name,
                    value=excerpt(part.absent),
                )
                fix = Message("Choose a metric that counts by class or by span, or remove the key “absent”.")
                raise refuse("absent-or-empty", cause, fix)
        return {}

    return Metric(name, title, statistics, mean, needs_every_class=False, fit=require_filled_gold)


def _has_empty_answer(kind: Kind, answers: Answers, averaged: bool) -> bool:
    if isinstance(kind, SequenceKind):
        return len(np.unique(kind.span_rows(answers)[:, 0])) < len(answers)
    if kind.name == "set":
        return not (answers[:, averaged_classes(kind)] if averaged else answers).any(axis=1).all()
    return False
