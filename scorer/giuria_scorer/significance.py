"""Two-sided paired bootstrap tests between all runs, adjusted by step-down max-T."""

import numpy as np

from giuria_scorer.jackknife import LEAST_VARIANCE, widening
from giuria_scorer.ranking import sort_key

# A resample exactly as extreme as the observation counts against it, whatever rounding did to either.
TOLERANCE = 1 - 1e-6


def pairwise_p(
    runs: np.ndarray, scores: np.ndarray, resampled: np.ndarray, jackknife_covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Raw and adjusted p-values as [run, run].

    They come from codes [run, item], scores [run] and [run, resample], and a covariance [run, run].
    A pair's difference is compared with how far the resampled differences deviate from it, widened as an
    interval is. The adjustment (Westfall and Young; Romano and Wolf) compares its studentised difference with
    the largest deviation among itself and all weaker pairs. Unlike Holm's, it has no floor that rises with
    the number of runs.
    """
    resamples = resampled.shape[1]
    deviations = resampled - scores[:, None]
    first, second = np.triu_indices(len(runs), 1)
    keys = np.array([sort_key(score) for score in scores])
    differences = np.where(keys[first] == keys[second], 0, np.abs(scores[first] - scores[second]))
    variances, jackknife_variances = (
        covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        for covariance in (np.atleast_2d(np.cov(deviations, bias=True)), jackknife_covariance)
    )
    errors = np.sqrt(np.maximum(variances, LEAST_VARIANCE))
    statistics = differences / (errors * widening(variances, jackknife_variances))

    order = np.argsort(statistics, kind="stable")
    raw, adjusted = np.empty((2, len(order)))
    largest = np.zeros(resamples)
    for pair in order:
        a, b = first[pair], second[pair]
        deviation = np.abs(deviations[a] - deviations[b])
        deviation *= 1 / errors[pair]
        np.maximum(largest, deviation, out=largest)
        observed = statistics[pair] * TOLERANCE
        # Runs that differ on d items can be swapped in only 2^d ways, so no exact test goes below this.
        # The bootstrap would, on a handful of items.
        floor = min(1.0, 2.0 ** (1 - int(np.count_nonzero(runs[a] != runs[b]))))
        raw[pair] = max(floor, (np.count_nonzero(deviation >= observed) + 1) / (resamples + 1))
        adjusted[pair] = (np.count_nonzero(largest >= observed) + 1) / (resamples + 1)
    adjusted[order[::-1]] = np.maximum.accumulate(adjusted[order[::-1]])

    matrices = np.ones((2, len(runs), len(runs)))
    matrices[:, first, second] = matrices[:, second, first] = raw, np.maximum(raw, adjusted)
    return matrices[0], matrices[1]
