"""The metrics of the kind `set`, whose answers are masks [item, value]."""

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import label
from giuria_scorer.metrics.base import Metric, Statistics, item_means
from giuria_scorer.metrics.item_metrics import item_metric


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


EXACT_MATCH = item_metric(
    "exact_match", "Exact match", lambda kind, gold, run: item_means(kind.equal(gold, run)), averaged=False
)

METRICS = [
    Metric("macro_f1", "Macro-F1", _averaged_counts, label.macro_f1),
    Metric("micro_f1", "Micro-F1", _averaged_counts, label.micro_f1, needs_every_class=False),
    Metric("weighted_f1", "Weighted F1", _averaged_counts, label.weighted_f1),
    Metric("f1", "F1 of class {}", class_counts, label.f1, per_class=True),
    item_metric("samples_f1", "Samples F1", _item_f1, averaged=True),
    item_metric("jaccard", "Jaccard", _item_jaccard, averaged=True),
    EXACT_MATCH,
    *label.icm_metrics(),
]
"""The first is the default."""
