"""The paired bootstrap: every run is scored on the same resamples of the items."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from giuria_scorer.metrics import Margins, Metric

# Cells in the largest array of one batch: enough for fast matrix products, and about 100 MB.
BATCH_CELLS = 25_000_000
BATCH_RESAMPLES = 250
# Draws are counted about this many at a time, while they are still in the processor's cache.
CACHED_DRAWS = 15_000
# One binomial draw for a group of like items costs about as much as weighting this many single items.
ITEMS_PER_BINOMIAL = 100
# So many weights fix their variance four times as closely as 10,000 resamples fix that of a score.
REUSABLE_WEIGHTS = 250_000
# Beyond this many classes, most cells of the error indicators are 0 and a sparse product is quicker.
DENSE_CLASSES = 6


def resampled_scores(
    gold: np.ndarray,
    runs: np.ndarray,
    classes: int,
    metric: Metric,
    resamples: int,
    seed: int,
    progress: Callable[[int, int], None] | None = None,
) -> np.ndarray:
    """Scores as [run, resample], for codes given as [item] and [run, item].

    A resample is a vector of weights. Its product with the indicators of a run's errors is the run's
    confusion matrix, so one matrix product scores all runs on a whole batch of resamples.
    """
    patterns, sizes = _patterns(gold, runs)
    if len(patterns) * ITEMS_PER_BINOMIAL > len(gold):
        patterns, sizes = np.repeat(patterns, sizes, axis=0), np.ones(len(gold), np.int64)
    exact = np.float32 if len(gold) < 2**24 else np.float64
    blocks = [slice(*ends) for ends in pairwise(np.searchsorted(patterns[:, 0], np.arange(classes + 1)))]
    errors = [_errors(patterns[block, 1:], label, classes, exact) for label, block in enumerate(blocks)]
    batch = max(1, min(BATCH_RESAMPLES, BATCH_CELLS // max(len(patterns), 8 * classes * len(runs))))

    scores, done = np.empty((len(runs), resamples)), 0
    for weights in _weights(sizes, resamples, batch, exact, np.random.default_rng(seed)):
        size = weights.shape[1]
        support = np.empty((classes, 1, size))
        correct, predicted = np.zeros((2, classes, len(runs), size))
        for label, (block, (wrong_labels, indicators)) in enumerate(zip(blocks, errors, strict=True)):
            wrong = (indicators @ weights[block]).reshape(len(wrong_labels), len(runs), size)
            support[label] = weights[block].sum(0)
            correct[label] = support[label] - wrong.sum(0)
            predicted[wrong_labels] += wrong
        scores[:, done : done + size] = metric(Margins(correct, support, predicted + correct))
        done += size
        if progress:
            progress(done, resamples)
    return scores


def _patterns(gold: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of (gold, each run's prediction), sorted, and how many items have each.

    Items with one pattern are interchangeable, and sorting them takes the files' row order out of the result.
    """
    # Unsigned and big-endian, so that the order of the bytes is the order of the codes.
    code = np.min_scalar_type(max(gold.max(), runs.max())).newbyteorder(">")
    rows = np.empty((len(gold), 1 + len(runs)), code)
    rows[:, 0], rows[:, 1:] = gold, runs.T
    distinct, sizes = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_counts=True)
    return distinct.view(code).reshape(len(distinct), -1), sizes


def _errors(predictions: np.ndarray, label: int, classes: int, dtype: type) -> tuple[np.ndarray, Any]:
    """The labels given instead of `label`, and indicators as [(wrong label, run), pattern]."""
    patterns, runs = predictions.shape
    pattern, run = np.nonzero(predictions != label)
    given = predictions[pattern, run]
    is_given = np.bincount(given, minlength=classes) > 0
    wrong_labels = np.flatnonzero(is_given)
    rows, shape = (np.cumsum(is_given) - 1)[given] * runs + run, (len(wrong_labels) * runs, patterns)
    if classes > DENSE_CLASSES:
        from scipy import sparse

        return wrong_labels, sparse.csc_array((np.ones(len(rows), dtype), (rows, pattern)), shape=shape)
    indicators: np.ndarray = np.zeros(shape, dtype)
    indicators[rows, pattern] = 1
    return wrong_labels, indicators


def _weights(
    sizes: np.ndarray, resamples: int, batch: int, dtype: type, rng: "np.random.Generator"
) -> Iterator[np.ndarray]:
    """Batches of [pattern, resample]: how often each comes up when items are drawn with replacement."""
    items = int(sizes.sum())
    drawn: np.ndarray = np.empty((len(sizes), min(batch, resamples)), dtype)
    shuffled = np.empty_like(drawn)
    for done in range(0, resamples, batch):
        if len(sizes) < items:
            drawn[:] = rng.multinomial(items, sizes / items, drawn.shape[1]).T
        elif done and drawn.size >= REUSABLE_WEIGHTS:
            # Dealt out to the items in a new order, a resample's weights are another exact resample, for
            # a twentieth of the work. The two share only how uneven they are, which hardly varies.
            yield np.take(drawn, rng.permutation(items), 0, shuffled, "clip")[:, : resamples - done]
            continue
        else:
            step = max(1, CACHED_DRAWS // items)
            for start in range(0, drawn.shape[1], step):
                part = drawn[:, start : start + step]
                cells = rng.integers(items, size=part.shape) * part.shape[1] + np.arange(part.shape[1])
                part[:] = np.bincount(cells.ravel(), minlength=part.size).reshape(part.shape)
        yield drawn[:, : resamples - done]
