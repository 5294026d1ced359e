"""Simple models that predict labels without the text, and how good their predictions are.

`codes` (labels) and `groups` are arrays of small non-negative integers, one for each item.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .evidence import binomial_loss, contingency_cells, enrichment, x_log_x

_CLASS_WEIGHT_POWERS = (0, 0.5, 1)
"""A vote for a label weighs its support to minus one of these powers."""
_MOST_CUT_DEPTH = 5
_FOLDS = 4
_MOST_FITTED_CLASSES = 12
_NEWTON_STEPS = 8
_RIDGE = 0.1


@dataclass(frozen=True)
class Performance:
    """Predictions scored against the gold. The majority baseline gives every item the commonest label."""

    macro_f1: float
    """Over the labels that the gold has."""
    chance_f1: float
    """The macro-F1 of guessing at random."""
    accuracy: float
    accuracy_ratio: float
    """The accuracy divided by that of the majority baseline."""
    error_reduction: float
    """The share of the majority baseline's errors that the predictions avoid."""
    evidence: float
    """In nats, that the predictions beat chance, overall or for one label."""


def performance(predicted: np.ndarray, codes: np.ndarray) -> Performance:
    """Scores one predicted label for each item. The gold `codes` hold two labels or more."""
    support = np.bincount(codes)
    hits = np.bincount(codes[predicted == codes], minlength=len(support))
    return _performance_of_counts(hits, np.bincount(predicted, minlength=len(support)), support)


def _performance_of_counts(hits: np.ndarray, predicted: np.ndarray, support: np.ndarray) -> Performance:
    """Takes, for each label, its number of right predictions, of all predictions and of gold items."""
    total, right, majority = int(support.sum()), int(hits.sum()), int(support.max())
    evidence = float(enrichment(hits, predicted, support, total).max())
    chance_accuracy = float(predicted @ support) / total**2
    if 0 < chance_accuracy < right / total:
        chance_loss = -right * np.log(chance_accuracy) - (total - right) * np.log1p(-chance_accuracy)
        evidence = max(evidence, float(chance_loss - binomial_loss(hits.sum(), total)))
    return Performance(
        macro_f1=_macro_f1(hits, predicted, support),
        chance_f1=1 / int(np.count_nonzero(support)),
        accuracy=right / total,
        accuracy_ratio=right / majority,
        error_reduction=1 - (total - right) / (total - majority),
        evidence=evidence,
    )


def _macro_f1(hits: np.ndarray, predicted: np.ndarray, support: np.ndarray) -> float:
    present = support > 0
    return float(np.mean(2 * hits[present] / (predicted + support)[present]))


def leave_one_out(groups: np.ndarray, codes: np.ndarray) -> Performance:
    """The result of giving each item the commonest label of the *other* items in its group.

    Leaving the item out keeps a column of unique values from predicting anything. Rare labels are also
    tried with more weight, which macro-F1 rewards, and the best result is returned.
    """
    cells, support = contingency_cells(groups, codes), np.bincount(codes)
    results = [_vote_counts(*cells, support, power) for power in _CLASS_WEIGHT_POWERS]
    hits, predicted = max(results, key=lambda counts: _macro_f1(counts[0], counts[1], support))
    return _performance_of_counts(hits, predicted, support)


def _vote_counts(
    group: np.ndarray, code: np.ndarray, count: np.ndarray, support: np.ndarray, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """Holds a leave-one-out vote in each group, given as `contingency_cells`.

    Returns, for each label, its number of right predictions and of all predictions.
    """
    weights = np.maximum(support, 1.0) ** -power
    # Within each group, from the label with the most votes down. A tie goes to the commoner label.
    order = np.lexsort((-support[code], -count * weights[code], group))
    code, count = code[order], count[order]
    votes = count * weights[code]
    starts_group = np.concatenate(([True], group[1:] != group[:-1]))
    winner = np.flatnonzero(starts_group)
    has_runner_up = ~np.append(starts_group[1:], True)[winner]
    runner_up = np.minimum(winner + 1, len(group) - 1)
    predicted = code[winner][np.cumsum(starts_group) - 1]
    # Only the winner's items can change the outcome by not voting. One that is alone gets the majority label.
    loses = votes[winner] - weights[code[winner]] <= np.where(has_runner_up, votes[runner_up], 0)
    predicted[winner[loses]] = np.where(has_runner_up, code[runner_up], support.argmax())[loses]
    hits = np.bincount(code, count * (predicted == code), len(support))
    return hits, np.bincount(predicted, count, len(support))


def supervised_bins(numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Groups the items into ranges of `numbers`, cut wherever the labels change beyond chance.

    This is a decision tree on one feature, which splits by information gain. NaN is group 0.
    """
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    values, labels = numbers[order], codes[order].astype(np.int16)  # NumPy sorts 16 bits in linear time.
    increments = np.diff(x_log_x(np.arange(len(order) + 1)))

    def cuts(low: int, high: int, depth: int) -> list[int]:
        if high - low < 2 or depth == _MOST_CUT_DEPTH:
            return []
        candidates = np.flatnonzero(values[low + 1 : high] != values[low : high - 1])
        if not len(candidates):
            return []
        gains = _cut_gains(labels[low:high], increments)[candidates]
        penalty = np.log(len(candidates)) / 2 + np.count_nonzero(np.bincount(labels[low:high])) + 2
        if gains.max() < penalty:
            return []
        cut = low + int(candidates[gains.argmax()]) + 1
        return [*cuts(low, cut, depth + 1), cut, *cuts(cut, high, depth + 1)]

    edges = [0, *cuts(0, len(order), 0), len(order)]
    groups = np.zeros(len(codes), np.intp)
    groups[order] = np.repeat(np.arange(1, len(edges)), np.diff(edges))
    return groups


def _cut_gains(codes: np.ndarray, increments: np.ndarray) -> np.ndarray:
    """For each item, the evidence that the labels up to and including it differ from those after it.

    `increments[n]` is x_log_x(n + 1) - x_log_x(n). The cut moves right by one item at a time, and each
    move changes the two sides' entropies by a few increments.
    """
    size, support = len(codes), np.bincount(codes)
    # How many items with the same label stand before each item, and after it.
    before = np.empty(size, np.intp)
    before[np.argsort(codes, kind="stable")] = np.arange(size) - np.repeat(
        np.cumsum(support) - support, support
    )
    after = support[codes] - 1 - before
    left_change = increments[:size] - increments[before]
    right_change = increments[after] - increments[size - 1 :: -1]
    return -np.cumsum(left_change + right_change)


def logistic_predictions(features: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each item's label by a cross-validated, one-versus-rest regression on `features` [item, feature]."""
    scaled = (features - features.mean(0)) / np.maximum(features.std(0), 1e-12)
    inputs = np.column_stack([scaled, np.ones(len(codes))])
    support = np.bincount(codes)
    labels = np.argsort(-support, kind="stable")[: min(np.count_nonzero(support), _MOST_FITTED_CLASSES)]
    stratified_folds = np.argsort(np.argsort(codes, kind="stable")) % _FOLDS
    predicted = np.zeros(len(codes), np.intp)
    for fold in range(_FOLDS):
        seen = stratified_folds != fold
        weights = np.column_stack([_logistic_weights(inputs[seen], codes[seen] == label) for label in labels])
        predicted[~seen] = labels[(inputs[~seen] @ weights).argmax(1)]
    return predicted


def _logistic_weights(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Fits one weight for each input by Newton's method. This package may not import scikit-learn."""
    weights, ridge = np.zeros(inputs.shape[1]), _RIDGE * np.eye(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = (1 + np.tanh(inputs @ weights / 2)) / 2
        gradient = inputs.T @ (targets - probabilities) - ridge @ weights
        hessian = (inputs.T * (probabilities * (1 - probabilities))) @ inputs + ridge
        weights += np.linalg.solve(hessian, gradient)
    return weights
