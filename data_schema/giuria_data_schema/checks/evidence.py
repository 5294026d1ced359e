"""How well a grouping of items predicts their labels, and ways to group items by numbers.

Labels are `codes`, and groupings are `groups`: arrays of small non-negative integers, one for each item.
Evidence is in nats: half the G statistic, which is about -ln(p).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MARGIN = 10.0
"""Chance passes this much evidence in under one of 20,000 tries."""
_MOST_CUT_DEPTH = 5
_FOLDS = 4
_MOST_FITTED_CLASSES = 12


@dataclass(frozen=True)
class Accuracy:
    """Predictions against the gold."""

    macro_f1: float
    """Over the labels that the gold has."""
    chance: float
    """The macro-F1 of guessing at random."""
    share_right: float
    times_commonest: float
    """How many times as often they are right as the commonest label is."""
    errors_saved: float
    """The share of the commonest label's errors that the predictions avoid."""
    evidence: float


def surprise(hits: np.ndarray, size: np.ndarray | int) -> np.ndarray:
    """-ln of the likelihood of so many hits, at their own rate."""
    return _x_log_x(size) - _x_log_x(hits) - _x_log_x(size - hits)


def enrichment(hits: np.ndarray, size: np.ndarray, support: np.ndarray, total: int) -> np.ndarray:
    """The evidence that a group of `size` with `hits` of a label is richer in it than the other items are."""
    gain = surprise(support, total) - surprise(hits, size) - surprise(support - hits, total - size)
    return np.where(hits * total > support * size, gain, 0)


def association(groups: np.ndarray, codes: np.ndarray) -> float:
    """The evidence that the groups differ in their labels, less what so many groups show by chance."""
    sizes, support = np.bincount(groups), np.bincount(codes)
    joint = _x_log_x(_cells(groups, codes)[2]).sum()
    gain = joint - _x_log_x(sizes).sum() - _x_log_x(support).sum() + _x_log_x(len(codes))
    return float(gain - (np.count_nonzero(sizes) - 1) * (np.count_nonzero(support) - 1) / 2)


def accuracy(predicted: np.ndarray, codes: np.ndarray) -> Accuracy:
    total, support = len(codes), np.bincount(codes)
    sizes = np.bincount(predicted, minlength=len(support))
    hits = np.bincount(codes[predicted == codes], minlength=len(support))
    present = support > 0
    macro_f1, chance = float(np.mean(2 * hits[present] / (sizes + support)[present])), 1 / present.sum()
    right, expected = int(hits.sum()), float(sizes @ support) / total**2
    overall = 0.0
    if 0 < expected < right / total:
        overall = (
            -right * np.log(expected) - (total - right) * np.log1p(-expected) - surprise(hits.sum(), total)
        )
    return Accuracy(
        macro_f1,
        float(chance),
        right / total,
        float(right / support.max()),
        float(1 - (total - right) / (total - support.max())),
        max(float(overall), float(enrichment(hits, sizes, support, total).max())),
    )


def lookup_accuracy(groups: np.ndarray, codes: np.ndarray) -> Accuracy:
    """The result of giving each item the commonest label of the *other* items in its group.

    Leaving the item out is what keeps a column of unique values from predicting anything. Rare labels
    are also tried with more weight, as macro-F1 rewards.
    """
    group, code, count = _cells(groups, codes)
    support = np.bincount(codes)
    results = []
    for power in (0, 0.5, 1):
        weights = np.maximum(support, 1.0) ** -power
        order = np.lexsort((-support[code], -count * weights[code], group))
        ranked, votes = code[order], (count * weights[code])[order]
        is_first = np.diff(group, prepend=-1) > 0
        first = np.flatnonzero(is_first)
        has_second = np.diff(first, append=len(group)) > 1
        second = np.minimum(first + 1, len(group) - 1)
        predicted = ranked[first][np.cumsum(is_first) - 1]
        beaten = votes[first] - weights[ranked[first]] <= np.where(has_second, votes[second], 0)
        predicted[first[beaten]] = np.where(has_second, ranked[second], support.argmax())[beaten]
        results.append(accuracy(np.repeat(predicted, count[order]), np.repeat(ranked, count[order])))
    return max(results, key=lambda result: result.macro_f1)


def fixed_items(groups: np.ndarray, codes: np.ndarray, tolerance: float, margin: float) -> np.ndarray:
    """For each label, how many of its items are in groups that hold nothing else, beyond chance.

    A group may have exceptions, up to `tolerance` times the share that other labels have among all items.
    """
    group, code, count = _cells(groups, codes)
    total, support, sizes = len(codes), np.bincount(codes), np.bincount(groups)
    pure = sizes[group] - count <= tolerance * sizes[group] * (1 - support[code] / total)
    needed = margin + np.log(np.count_nonzero(sizes >= 5) + 1)
    fixed = pure & (enrichment(count, sizes[group], support[code], total) > needed)
    return np.bincount(code[fixed], count[fixed], len(support))


def ranges(numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Groups of neighbouring numbers, cut wherever the labels change beyond chance. NaN is group 0."""
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    values, ordered = numbers[order], codes[order].astype(np.int16)  # NumPy sorts 16 bits in linear time.

    def cuts(low: int, high: int, depth: int) -> list[int]:
        places = np.flatnonzero(values[low + 1 : high] != values[low : high - 1]) if high > low else ()
        if not len(places) or depth == _MOST_CUT_DEPTH:
            return []
        part = ordered[low:high]
        left, right = _prefix_entropies(part), _prefix_entropies(part[::-1])[::-1]
        gains = left[-1] - left[:-1][places] - right[1:][places]
        if gains.max() < np.log(len(places)) / 2 + np.count_nonzero(np.bincount(part)) + 2:
            return []
        cut = low + int(places[gains.argmax()]) + 1
        return [*cuts(low, cut, depth + 1), cut, *cuts(cut, high, depth + 1)]

    groups = np.zeros(len(codes), np.intp)
    groups[order] = 1 + np.searchsorted(cuts(0, len(order), 0), np.arange(len(order)), "right")
    return groups


def linear_predictions(features: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each item's label by a logistic regression on `features` [item, feature] that has not seen the item."""
    scaled = (features - features.mean(0)) / np.maximum(features.std(0), 1e-12)
    inputs = np.column_stack([scaled, np.ones(len(codes))])
    support = np.bincount(codes)
    labels = np.argsort(-support, kind="stable")[: min(np.count_nonzero(support), _MOST_FITTED_CLASSES)]
    folds = np.argsort(np.argsort(codes, kind="stable")) % _FOLDS
    predicted = np.zeros(len(codes), np.intp)
    for fold in range(_FOLDS):
        seen = folds != fold
        weights = np.column_stack([_logistic_weights(inputs[seen], codes[seen] == label) for label in labels])
        predicted[~seen] = labels[(inputs[~seen] @ weights).argmax(1)]
    return predicted


def _logistic_weights(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Newton's method, with a light ridge. scikit-learn is too heavy an import for this package."""
    weights, ridge = np.zeros(inputs.shape[1]), 0.1 * np.eye(inputs.shape[1])
    for _ in range(8):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + ridge
        weights += np.linalg.solve(curvature, inputs.T @ (targets - chances) - ridge @ weights)
    return weights


def _cells(groups: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (group, label) pairs that occur, sorted by group, and their counts."""
    width = int(codes.max()) + 1
    cells, counts = np.unique(groups.astype(np.int64) * width + codes, return_counts=True)
    return cells // width, cells % width, counts


def _prefix_entropies(codes: np.ndarray) -> np.ndarray:
    """For each i, the entropy of `codes[: i + 1]` times its length."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), np.intp)
    support = np.bincount(codes)
    earlier[order] = np.arange(len(codes)) - np.repeat(np.cumsum(support) - support, support)
    logs = _x_log_x(np.arange(len(codes) + 1))
    return logs[1:] - np.cumsum(np.diff(logs)[earlier])


def _x_log_x(count: np.ndarray | int) -> np.ndarray:
    return count * np.log(np.maximum(count, 1))
