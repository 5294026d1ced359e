"""The jackknife's variance of a score: the metric with each item's weight set to 0 in turn.

The bootstrap understates the variance that rare classes add: repeating a class's only item changes little.
The jackknife overstates it. Intervals and tests use the mean of the two, which agree on common classes.
"""

from collections.abc import Sequence

import numpy as np

from giuria_scorer.metrics import Margins, Metric, margins

# Numbers in the largest array of one batch.
BATCH_CELLS = 250_000
# Smaller variances are rounding noise.
LEAST_VARIANCE = 1e-18


def widening(bootstrap: np.ndarray | float, jackknife: np.ndarray | float) -> np.ndarray:
    """The factor, at least 1, that takes the bootstrap's standard error to that of the mean variance."""
    return np.sqrt(np.maximum(1, (1 + jackknife / np.maximum(bootstrap, LEAST_VARIANCE)) / 2))


def influences(counts: np.ndarray, metric: Metric) -> np.ndarray:
    """How far leaving out one item of each cell of a confusion matrix moves the score, as [gold, predicted].

    They are centred and scaled so that their squares, summed over the items, are the score's variance.
    """
    items, totals = int(counts.sum()), np.array(margins(counts))
    found = np.zeros(counts.shape)
    if not items:
        return found
    cells = np.argwhere(counts)
    step = max(1, BATCH_CELLS // len(counts))
    for start in range(0, len(cells), step):
        gold, predicted = cells[start : start + step].T
        cell = np.arange(len(gold))
        others = Margins(*np.repeat(totals[..., None], len(cell), axis=-1))
        others.correct[gold, cell] -= gold == predicted
        others.support[gold, cell] -= 1
        others.predicted[predicted, cell] -= 1
        found[gold, predicted] = metric(others)
    return (found - (found * counts).sum() / items) * ((items - 1) / items) ** 0.5


def variance(counts: np.ndarray, metric: Metric) -> float:
    """The variance of the score of one confusion matrix."""
    return float((influences(counts, metric) ** 2 * counts).sum())


def covariance(
    gold: np.ndarray, runs: np.ndarray, counts: Sequence[np.ndarray], metric: Metric
) -> np.ndarray:
    """The scores' covariance as [run, run], from codes [item] and [run, item] and each run's confusions."""
    by_cell = [influences(matrix, metric).ravel() for matrix in counts]
    total = np.zeros((len(runs), len(runs)))
    step = max(1, BATCH_CELLS // len(runs))
    for start in range(0, len(gold), step):
        block = slice(start, start + step)
        cells = gold[block].astype(np.intp) * len(counts[0]) + runs[:, block]
        by_item = np.array([values[at] for values, at in zip(by_cell, cells, strict=True)])
        total += by_item @ by_item.T
    return total
