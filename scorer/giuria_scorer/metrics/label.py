"""The metrics of the kind `label`. In all of them, 0/0 counts as 0.

Each function takes totals of `class_counts` as [statistic, ...], and returns [...], or [class, ...] for
precision, recall and F1. The other axes are runs, slices or resamples. To add a metric, list it in `METRICS`.
"""

from typing import NamedTuple

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics.base import Metric, Statistics


def class_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """Statistics [item, 3 × classes], from class indices [item].

    The three blocks have a column for each class, and hold a 1 for the item's gold class, for its false
    negative and for its false positive.
    """
    classes, wrong = len(kind.values), np.flatnonzero(gold != run)
    gold, run = gold.astype(np.intp), run.astype(np.intp)
    items = np.concatenate([np.arange(len(gold)), wrong, wrong])
    columns = np.concatenate([gold, classes + gold[wrong], 2 * classes + run[wrong]])
    return Statistics(items, columns, np.ones(len(items), np.int8), (len(gold), 3 * classes))


class ClassTotals(NamedTuple):
    """Numbers of items, each as [class, ...]."""

    correct: np.ndarray
    support: np.ndarray
    predicted: np.ndarray


def class_totals(totals: np.ndarray) -> ClassTotals:
    """Each class's correct, gold and predicted items, from totals of `class_counts` [statistic, ...]."""
    support, false_negatives, false_positives = totals.reshape(3, -1, *totals.shape[1:])
    correct = support - false_negatives
    return ClassTotals(correct, support, correct + false_positives)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and 0 where `whole` is 0. `part` must be 0 there too."""
    return part / np.maximum(whole, np.finfo(np.float64).tiny)


def precision(totals: np.ndarray) -> np.ndarray:
    correct, _, predicted = class_totals(totals)
    return _ratio(correct, predicted)


def recall(totals: np.ndarray) -> np.ndarray:
    correct, support, _ = class_totals(totals)
    return _ratio(correct, support)


def f1(totals: np.ndarray) -> np.ndarray:
    correct, support, predicted = class_totals(totals)
    return _ratio(2 * correct, support + predicted)


def macro_f1(totals: np.ndarray) -> np.ndarray:
    return f1(totals).mean(0)


def accuracy(totals: np.ndarray) -> np.ndarray:
    correct, support, _ = class_totals(totals)
    return _ratio(correct.sum(0), support.sum(0))


def weighted_f1(totals: np.ndarray) -> np.ndarray:
    """The mean of the classes' F1, weighted by their support."""
    support = class_totals(totals).support
    return _ratio((f1(totals) * support).sum(0), support.sum(0))


def mcc(totals: np.ndarray) -> np.ndarray:
    """Matthews' correlation coefficient, in its form for any number of classes."""
    correct, support, predicted = class_totals(totals)
    items = support.sum(0)
    covariance = correct.sum(0) * items - (support * predicted).sum(0)
    variances = (items**2 - (support**2).sum(0)) * (items**2 - (predicted**2).sum(0))
    return _ratio(covariance, np.sqrt(variances))


def f1_of_macro_pr(totals: np.ndarray) -> np.ndarray:
    """The harmonic mean of macro precision and macro recall."""
    macro_precision, macro_recall = precision(totals).mean(0), recall(totals).mean(0)
    return _ratio(2 * macro_precision * macro_recall, macro_precision + macro_recall)


METRICS = [
    Metric("macro_f1", "Macro-F1", class_counts, macro_f1),
    Metric("accuracy", "Accuracy", class_counts, accuracy, needs_every_class=False),
    Metric("weighted_f1", "Weighted F1", class_counts, weighted_f1),
    # With one label an item, every error is one false positive and one false negative.
    Metric("micro_f1", "Micro-F1", class_counts, accuracy, needs_every_class=False),
    Metric("mcc", "MCC", class_counts, mcc, bounds=(-1.0, 1.0)),
    Metric("f1_of_macro_pr", "F1 of macro P and R", class_counts, f1_of_macro_pr),
    Metric("f1", "F1 of class {}", class_counts, f1, per_class=True),
]
"""The first is the default."""
