"""A run's 95% percentile bootstrap interval."""

from collections.abc import Sequence

import numpy as np

from giuria_scorer.metrics import Margins, metric_function

RESAMPLES = 10_000
LEVEL = 0.05


def interval(
    counts: np.ndarray,
    labels: Sequence[str],
    metric: str = "macro_f1",
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> tuple[float, float]:
    """The interval of a run, from its confusion counts alone: no other run and no row order can move it."""
    resampled = _resample(np.asarray(counts), resamples, np.random.default_rng(seed))
    scores = np.sort(metric_function(metric, labels)(resampled))
    positions = np.array([LEVEL / 2, 1 - LEVEL / 2]) * (resamples - 1)
    low, high = np.interp(positions, np.arange(resamples), scores)
    return float(low), float(high)


def _resample(counts: np.ndarray, resamples: int, rng: "np.random.Generator") -> Margins:
    """Drawing items with replacement is a multinomial draw of gold classes, then of predictions in each."""
    correct, support, predicted = np.zeros((3, len(counts), resamples))
    sizes = counts.sum(1)
    present = np.flatnonzero(sizes)
    if len(present):
        drawn = rng.multinomial(sizes.sum(), sizes[present] / sizes.sum(), resamples)
        # NumPy sets its sampler up again whenever the number of trials changes, so equal ones go together.
        drawn = drawn[np.argsort(drawn[:, 0].astype(np.min_scalar_type(sizes.sum())), kind="stable")]
        for gold, trials in zip(present, drawn.T, strict=True):
            cells = np.flatnonzero(counts[gold])
            row = rng.multinomial(trials, counts[gold, cells] / sizes[gold]).T
            support[gold] = trials
            for cell, items in zip(cells, row, strict=True):
                predicted[cell] += items
                if cell == gold:
                    correct[gold] = items
    return Margins(correct, support, predicted)
