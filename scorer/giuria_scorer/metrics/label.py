"""The metrics of the kind `label`. In all of them, 0/0 counts as 0.

Each function takes totals of `class_counts` as [statistic, ...], and returns [...], or [class, ...] for
precision, recall and F1. The other axes are runs, slices or resamples. To add a metric, list it in `METRICS`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics.base import Metric, Statistics, item_means, mean, ratio


def class_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """Statistics [item, 3 × classes], from class indices [item].

    The three blocks have a column for each class, and hold a 1 for the item's gold class, for its false
    negative and for its false positive. An absent or unreadable answer is a false positive of no class.
    """
    classes, wrong = len(kind.values), np.flatnonzero(gold != run)
    gold, run = gold.astype(np.intp), run.astype(np.intp)
    answered = wrong[run[wrong] < classes]
    items = np.concatenate([np.arange(len(gold)), wrong, answered])
    columns = np.concatenate([gold, classes + gold[wrong], 2 * classes + run[answered]])
    return Statistics(items, columns, np.ones(len(items), np.int8), (len(gold), 3 * classes))


def averaged_classes(kind: Kind) -> np.ndarray:
    """The indices of the classes that averages run over: the track's `classes`, or all."""
    chosen = set(kind.averaged or kind.values)
    return np.flatnonzero([value in chosen for value in kind.values])


def only_averaged(kind: Kind, counts: Statistics) -> Statistics:
    """Statistics in blocks of a column for each class, without the classes that averages leave out."""
    if not kind.averaged:
        return counts
    is_kept = np.isin(np.arange(counts.shape[1]) % len(kind.values), averaged_classes(kind))
    kept, new_column = is_kept[counts.columns], np.cumsum(is_kept) - 1
    shape = counts.shape[0], int(is_kept.sum())
    return Statistics(counts.items[kept], new_column[counts.columns[kept]], counts.values[kept], shape)


def averaged_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """`class_counts` of the classes that averages run over."""
    return only_averaged(kind, class_counts(kind, gold, run))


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


def precision(totals: np.ndarray) -> np.ndarray:
    correct, _, predicted = class_totals(totals)
    return ratio(correct, predicted)


def recall(totals: np.ndarray) -> np.ndarray:
    correct, support, _ = class_totals(totals)
    return ratio(correct, support)


def f1(totals: np.ndarray) -> np.ndarray:
    correct, support, predicted = class_totals(totals)
    return ratio(2 * correct, support + predicted)


def macro_f1(totals: np.ndarray) -> np.ndarray:
    return f1(totals).mean(0)


def macro_recall(totals: np.ndarray) -> np.ndarray:
    return recall(totals).mean(0)


def micro_f1(totals: np.ndarray) -> np.ndarray:
    correct, support, predicted = class_totals(totals)
    return ratio(2 * correct.sum(0), support.sum(0) + predicted.sum(0))


def accuracy(totals: np.ndarray) -> np.ndarray:
    correct, support, _ = class_totals(totals)
    return ratio(correct.sum(0), support.sum(0))


def weighted_f1(totals: np.ndarray) -> np.ndarray:
    """The mean of the classes' F1, weighted by their support."""
    support = class_totals(totals).support
    return ratio((f1(totals) * support).sum(0), support.sum(0))


def mcc(totals: np.ndarray) -> np.ndarray:
    """Matthews' correlation coefficient, in its form for any number of classes."""
    correct, support, predicted = class_totals(totals)
    items = support.sum(0)
    covariance = correct.sum(0) * items - (support * predicted).sum(0)
    # Absent and unreadable answers form one more predicted class.
    predicted_squares = (predicted**2).sum(0) + (items - predicted.sum(0)) ** 2
    variances = (items**2 - (support**2).sum(0)) * (items**2 - predicted_squares)
    return ratio(covariance, np.sqrt(variances))


def f1_of_macro_pr(totals: np.ndarray) -> np.ndarray:
    """The harmonic mean of macro precision and macro recall."""
    macro_precision, macro_recall = precision(totals).mean(0), recall(totals).mean(0)
    return ratio(2 * macro_precision * macro_recall, macro_precision + macro_recall)


def is_ordered(kind: Kind) -> bool:
    return kind.ordered


def _positions(kind: Kind, gold: Answers, run: Answers) -> tuple[np.ndarray, np.ndarray]:
    """The answers' positions on the scale, as [item]. An absent or unreadable one takes the farthest."""
    last, gold = len(kind.values) - 1, gold.astype(np.intp)
    return gold, np.where(run <= last, run, np.where(2 * gold < last, last, 0))


def _errors(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    return item_means(np.abs(np.subtract(*_positions(kind, gold, run))))


def _class_errors(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """Two blocks with a column for each averaged class: a 1 for the item's gold class, and its error."""
    classes, (gold, run) = len(kind.values), _positions(kind, gold, run)
    items, columns = np.tile(np.arange(len(gold)), 2), np.concatenate([gold, classes + gold])
    values = np.concatenate([np.ones(len(gold)), np.abs(gold - run)])
    return only_averaged(kind, Statistics(items, columns, values, (len(gold), 2 * classes)))


def _macro_mae(totals: np.ndarray) -> np.ndarray:
    """The mean of the classes' mean errors, over the classes that the gold has."""
    support, errors = totals.reshape(2, -1, *totals.shape[1:])
    return ratio(ratio(errors, support).sum(0), (support > 0).sum(0))


def _kappa_statistics(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    gold, run = _positions(kind, gold, run)
    return Statistics.from_columns(np.ones(len(gold)), gold, run, gold**2 + run**2, gold * run)


def _quadratic_kappa(totals: np.ndarray) -> np.ndarray:
    """Cohen's kappa with quadratic weights: twice the covariance, over the squared error due to chance."""
    items, gold, run, squares, products = totals
    return ratio(2 * (items * products - gold * run), items * squares - 2 * gold * run)


def icm_metrics(*, soft: bool = False) -> list[Metric]:
    """ICM or ICM-Soft, and its normalised form."""

    def fit(normalised: bool) -> Callable[[Kind, Answers, np.ndarray], dict[str, Any]]:
        def fields(kind: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
            from giuria_scorer.metrics import icm  # Kept out of the start-up of other metrics.

            return icm.fit(kind, gold, counts, soft=soft, normalised=normalised)

        return fields

    name, title = ("icm_soft", "ICM-Soft") if soft else ("icm", "ICM")
    return [
        Metric(name, title, bounds=(-np.inf, np.inf), fit=fit(False)),
        Metric(f"{name}_norm", f"{title} Norm", fit=fit(True)),
    ]


LOSS: dict[str, Any] = {"higher_is_better": False, "bounds": (0.0, np.inf), "needs_every_class": False}
"""The fields of a mean error."""

METRICS = [
    Metric("macro_f1", "Macro-F1", averaged_counts, macro_f1),
    Metric("accuracy", "Accuracy", class_counts, accuracy, needs_every_class=False),
    Metric("weighted_f1", "Weighted F1", averaged_counts, weighted_f1),
    Metric("micro_f1", "Micro-F1", averaged_counts, micro_f1, needs_every_class=False),
    Metric("mcc", "MCC", class_counts, mcc, bounds=(-1.0, 1.0)),
    Metric("f1_of_macro_pr", "F1 of macro P and R", averaged_counts, f1_of_macro_pr),
    Metric("f1", "F1 of class {}", class_counts, f1, per_class=True),
    Metric("macro_recall", "Macro-recall", averaged_counts, macro_recall),
    Metric("mae", "MAE", _errors, mean, suits=is_ordered, **LOSS),
    Metric("macro_mae", "Macro-MAE", _class_errors, _macro_mae, False, (0.0, np.inf), suits=is_ordered),
    Metric(
        "quadratic_kappa",
        "Quadratic kappa",
        _kappa_statistics,
        _quadratic_kappa,
        bounds=(-1.0, 1.0),
        suits=is_ordered,
    ),
    *icm_metrics(),
]
"""The first is the default."""
