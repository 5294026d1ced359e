"""A run's 95% bootstrap interval for its mean score over test sets of the same size.

A resample lacks some of the rare classes that the test set has, so resampled scores can all lie below the
score. Only their spread is used: they are centred on the score, and widened as `jackknife` describes.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from giuria_scorer import jackknife
from giuria_scorer.metrics import Margins, margins, metric_function, metric_range

RESAMPLES = 10_000
LEVEL = 0.05
# Raise this whenever the same seed comes to give other intervals or p-values. Results packs record it.
# Version 1 neither centres nor widens.
BOOTSTRAP_VERSION = 2
# With more occupied cells than this, a multinomial draw takes many milliseconds. From this many items, it
# makes no difference to an interval whether the size of a resample is fixed.
MULTINOMIAL_CELLS, POISSON_ITEMS = 16, 300

Cells = Iterator[tuple[int, int, np.ndarray]]
"""Each occupied cell's gold and predicted class, and its items in every resample."""


def bootstrap_settings(resamples: int, seed: int, version: int = BOOTSTRAP_VERSION) -> dict[str, int]:
    """The fields of a signature that decide intervals and p-values."""
    return {"bootstrap": version, "resamples": resamples, "seed": seed}


def interval(
    counts: np.ndarray,
    labels: Sequence[str],
    metric: str = "macro_f1",
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    version: int = BOOTSTRAP_VERSION,
) -> tuple[float, float]:
    """The interval of a run, from its confusion counts alone: no other run and no row order can move it."""
    counts = np.asarray(counts)
    many = np.count_nonzero(counts) > MULTINOMIAL_CELLS and counts.sum() >= POISSON_ITEMS
    cells = (_poisson_cells if many else _multinomial_cells)(counts, resamples, np.random.default_rng(seed))
    resampled = Margins(*np.zeros((3, len(counts), resamples)))
    for gold, predicted, items in cells:
        resampled.support[gold] += items
        resampled.predicted[predicted] += items
        if gold == predicted:
            resampled.correct[gold] = items
    function = metric_function(metric, labels)
    scores = np.sort(function(resampled))
    positions = np.array([LEVEL / 2, 1 - LEVEL / 2]) * (resamples - 1)
    percentiles = np.interp(positions, np.arange(resamples), scores)
    if version == 1:
        return float(percentiles[0]), float(percentiles[1])
    deviations = percentiles - scores.mean()
    below, above = deviations * jackknife.widening(scores.var(), jackknife.variance(counts, function))
    score, (least, most) = float(function(margins(counts))), metric_range(metric)
    # Where nearly all resamples are equal, their mean can lie outside both percentiles.
    return min(score, max(least, score + float(below))), max(score, min(most, score + float(above)))


def _multinomial_cells(counts: np.ndarray, resamples: int, rng: "np.random.Generator") -> Cells:
    """Drawing items with replacement is a multinomial draw of gold classes, then of predictions in each."""
    sizes, total = counts.sum(1), counts.sum()
    if not total:
        return
    present = np.flatnonzero(sizes)
    drawn = rng.multinomial(total, sizes[present] / total, resamples)
    # NumPy sets its sampler up again whenever the number of trials changes, so equal ones go together.
    drawn = drawn[np.argsort(drawn[:, 0].astype(np.min_scalar_type(total)), kind="stable")]
    for gold, trials in zip(present.tolist(), drawn.T, strict=True):
        cells = np.flatnonzero(counts[gold])
        row = rng.multinomial(trials, counts[gold, cells] / sizes[gold])
        for predicted, items in zip(cells.tolist(), row.T, strict=True):
            yield gold, predicted, items


def _poisson_cells(counts: np.ndarray, resamples: int, rng: "np.random.Generator") -> Cells:
    """The Poisson bootstrap. Its cells are independent, so each is its own quantiles, shuffled."""
    for count in np.unique(counts[counts > 0]).tolist():
        reach = 8 * int(count**0.5) + 10
        values = np.arange(max(0, count - reach), count + reach)
        log_mass = np.cumsum(np.log(count / np.maximum(values, 1)))
        cumulative = np.cumsum(np.exp(log_mass - log_mass.max()))
        times = np.diff(np.rint(cumulative / cumulative[-1] * resamples), prepend=0).astype(int)
        quantiles = np.repeat(values.astype(np.float64), times)
        for gold, predicted in np.argwhere(counts == count).tolist():
            yield gold, predicted, rng.permutation(quantiles)
