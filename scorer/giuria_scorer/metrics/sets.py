"""The metrics of the kind `set`, whose answers are masks [item, value]."""

from collections.abc import Callable
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, excerpt, refuse
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import label
from giuria_scorer.metrics.base import Metric, Statistics, item_means, mean


def class_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """Statistics [item, 3 × values], laid out as those of `label.class_counts`."""
    items, columns = gold.nonzero()
    wrong_items, wrong_values = (gold != run).nonzero()
    block = 1 + run[wrong_items, wrong_values]
    items = np.concatenate([items, wrong_items])
    columns = np.concatenate([columns, block * len(kind.values) + wrong_values])
    return Statistics(items, columns, np.ones(len(items), np.int8), (len(gold), 3 * len(kind.values)))


def _averaged_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    return label.only_averaged(kind, class_counts(kind, gold, run))


def _overlap(kind: Kind, gold: Answers, run: Answers) -> tuple[np.ndarray, np.ndarray]:
    """The sizes of each item's intersection and union, as [item]. Both are 1 for two empty sets."""
    classes = label.averaged_classes(kind)
    shared, either = (gold & run)[:, classes].sum(1), (gold | run)[:, classes].sum(1)
    return shared + (either == 0), either + (either == 0)


def _item_f1(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    shared, either = _overlap(kind, gold, run)
    return item_means(2 * shared / (shared + either))


def _item_jaccard(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    return item_means(np.divide(*_overlap(kind, gold, run)))


def _item_metric(
    name: str, title: str, statistics: Callable[[Kind, Answers, Answers], Statistics], *, averaged: bool
) -> Metric:
    """A mean over the items, which rewards two empty sets. With `averaged`, it sees those classes alone.

    A run's `absent` value is held as the empty set but must never be right, so it refuses such a gold.
    """

    def require_filled_gold(kind: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        for field, part in kind.by_label("").items():
            if part.name != "set" or part.absent is None:
                continue
            sets = gold[field] if field else gold
            if not (sets[:, label.averaged_classes(part)] if averaged else sets).any(axis=1).all():
                cause = Message(
                    "The metric %(metric)s cannot tell a run's “%(value)s” from the empty set, "
                    "which is the right answer for some items.",
                    metric=name,
                    value=excerpt(part.absent),
                )
                fix = Message("Choose a metric such as macro_f1, or declare a value that stands for none.")
                raise refuse("absent-or-empty", cause, fix)
        return {}

    return Metric(name, title, statistics, mean, needs_every_class=False, fit=require_filled_gold)


EXACT_MATCH = _item_metric(
    "exact_match", "Exact match", lambda kind, gold, run: item_means(kind.equal(gold, run)), averaged=False
)

METRICS = [
    Metric("macro_f1", "Macro-F1", _averaged_counts, label.macro_f1),
    Metric("micro_f1", "Micro-F1", _averaged_counts, label.micro_f1, needs_every_class=False),
    Metric("weighted_f1", "Weighted F1", _averaged_counts, label.weighted_f1),
    Metric("f1", "F1 of class {}", class_counts, label.f1, per_class=True),
    _item_metric("samples_f1", "Samples F1", _item_f1, averaged=True),
    _item_metric("jaccard", "Jaccard", _item_jaccard, averaged=True),
    EXACT_MATCH,
    *label.icm_metrics(),
]
"""The first is the default."""
