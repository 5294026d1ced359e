"""Metrics as functions of counts, so that one formula serves a run, a slice and ten thousand resamples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from giuria_data_schema.errors import Message, refuse

CLASS_F1 = "f1:"
COUNTING_BLOCK = 1 << 18


class Margins(NamedTuple):
    """All that a metric needs of a confusion matrix. Classes are the first axis; any others broadcast."""

    correct: np.ndarray
    support: np.ndarray
    predicted: np.ndarray


Metric = Callable[[Margins], np.ndarray]


def confusion(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Count the items of each [gold, predicted] pair of codes. A gold code of -1 leaves its item out."""
    if len(gold) != len(predicted):
        raise ValueError(f"{len(predicted)} predictions for {len(gold)} items")
    counts = np.zeros(classes * classes, np.int64)
    # Blocks keep the machine-sized integers that bincount needs from outweighing the codes themselves.
    for start in range(0, len(gold), COUNTING_BLOCK):
        block = slice(start, start + COUNTING_BLOCK)
        cells = gold[block].astype(np.intp) * classes + predicted[block]
        counts += np.bincount(cells[gold[block] >= 0], minlength=len(counts))
    return counts.reshape(classes, classes)


def margins(counts: np.ndarray) -> Margins:
    counts = np.asarray(counts)
    parts = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(-1), counts.sum(-2)
    return Margins(*(np.moveaxis(part, -1, 0).astype(np.float64) for part in parts))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A ratio whose numerator is 0 whenever its denominator is, with 0/0 taken as 0."""
    return part / np.maximum(whole, np.finfo(np.float64).tiny)


def precision(m: Margins) -> np.ndarray:
    return _share(m.correct, m.predicted)


def recall(m: Margins) -> np.ndarray:
    return _share(m.correct, m.support)


def f1(m: Margins) -> np.ndarray:
    return _share(2 * m.correct, m.support + m.predicted)


def macro_f1(m: Margins) -> np.ndarray:
    return f1(m).mean(0)


def accuracy(m: Margins) -> np.ndarray:
    return _share(m.correct.sum(0), m.support.sum(0))


def weighted_f1(m: Margins) -> np.ndarray:
    return _share((f1(m) * m.support).sum(0), m.support.sum(0))


def mcc(m: Margins) -> np.ndarray:
    items = m.support.sum(0)
    covariance = m.correct.sum(0) * items - (m.support * m.predicted).sum(0)
    variances = (items**2 - (m.support**2).sum(0)) * (items**2 - (m.predicted**2).sum(0))
    return _share(covariance, np.sqrt(variances))


def f1_of_macro_pr(m: Margins) -> np.ndarray:
    macro_precision, macro_recall = precision(m).mean(0), recall(m).mean(0)
    return _share(2 * macro_precision * macro_recall, macro_precision + macro_recall)


METRICS: dict[str, tuple[str, Metric]] = {
    "macro_f1": ("Macro-F1", macro_f1),
    "accuracy": ("Accuracy", accuracy),
    "weighted_f1": ("Weighted F1", weighted_f1),
    # With one label an item, every error is one false positive and one false negative.
    "micro_f1": ("Micro-F1", accuracy),
    "mcc": ("MCC", mcc),
    "f1_of_macro_pr": ("F1 of macro P and R", f1_of_macro_pr),
}


def metric_title(metric: str) -> str:
    """The metric's name in a table or on an axis."""
    return METRICS[metric][0] if metric in METRICS else f"F1 of class {metric.removeprefix(CLASS_F1)}"


def metric_range(metric: str) -> tuple[float, float]:
    """The least and the greatest value that the metric can take."""
    return -1.0 if metric == "mcc" else 0.0, 1.0


def metric_function(metric: str, labels: Sequence[str]) -> Metric:
    if metric in METRICS:
        return METRICS[metric][1]
    if not metric.startswith(CLASS_F1):
        raise refuse(
            "unknown-metric",
            Message("There is no metric called %(metric)s.", metric=metric),
            Message("Choose one of %(metrics)s.", metrics=", ".join([*METRICS, f"{CLASS_F1}LABEL"])),
        )
    from giuria_data_schema.scheme import match_label

    position = match_label(metric.removeprefix(CLASS_F1), labels)
    if position is None:
        raise refuse(
            "unknown-metric-label",
            Message("The metric %(metric)s names a label that the gold does not have.", metric=metric),
            Message("The labels are %(labels)s.", labels=", ".join(labels)),
        )
    return lambda m: f1(m)[position]


def metric_value(metric: str, counts: np.ndarray, labels: Sequence[str]) -> np.ndarray | float:
    """The metric of one confusion matrix, or of each in an array of shape [..., gold, predicted]."""
    value = metric_function(metric, labels)(margins(counts))
    return value if np.ndim(value) else float(value)
