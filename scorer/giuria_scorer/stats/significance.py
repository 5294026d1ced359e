"""Two-sided paired bootstrap tests between all runs, adjusted by step-down max-T."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.kinds import Answers
from giuria_data_schema.progress import Progress
from giuria_scorer.metrics import Metric
from giuria_scorer.metrics.base import RANKING_DECIMALS
from giuria_scorer.stats import jackknife
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.paired import resampled_scores
from giuria_scorer.stats.tally import scored_indices, tally_indices

# A resample exactly as extreme as the observation counts against it, whatever rounding did to either.
TOLERANCE = 1 - 1e-6


class PairedTests(NamedTuple):
    """Figures by run, and p-values by pair of runs, in the order in which the runs were given."""

    scores: list[float]
    intervals: list[tuple[float, float]]
    p: list[list[float]]
    adjusted_p: list[list[float]]


def paired_tests(
    gold: Gold,
    runs: Sequence[Answers],
    metric: Metric,
    resamples: int,
    seed: int,
    progress: Progress | None = None,
) -> PairedTests:
    """Score runs that are aligned to the gold's items, and test every pair. Equal runs are tested once."""
    distinct, (gold_indices, *run_indices) = scored_indices(gold, *runs)
    index_type = np.min_scalar_type(len(distinct))
    contents = [indices.astype(index_type).tobytes() for indices in run_indices]
    tally_of = {
        content: tally_indices(gold.items.kind, distinct, gold_indices, np.frombuffer(content, index_type))
        for content in set(contents)
    }

    def by_content(content: bytes) -> tuple[bytes, bytes]:
        tally = tally_of[content]
        return np.array([tally.gold, tally.run, tally.counts]).tobytes(), content

    # Their content orders the runs, so that a seed gives the same resamples whatever they are called.
    ordered = sorted(tally_of, key=by_content)
    tallies = [tally_of[content] for content in ordered]
    indices = np.frombuffer(b"".join(ordered), index_type).reshape(len(ordered), -1)
    scores = np.array([tally.score(metric) for tally in tallies])
    # BLAS threads wait for each other by spinning: on a busy machine, two are far slower than one.
    with threadpool_limits(1, "blas"):
        intervals = [interval(tally, metric, resamples=resamples, seed=seed) for tally in tallies]
        resampled = resampled_scores(gold_indices, indices, tallies, metric, resamples, seed, progress)
        covariance = jackknife.covariance(gold_indices, indices, tallies, metric)
        p, adjusted_p = pairwise_p(indices, scores, resampled, covariance)
    given = list(map({content: at for at, content in enumerate(ordered)}.__getitem__, contents))
    pairs = np.ix_(given, given)
    return PairedTests(
        scores[given].tolist(), [intervals[at] for at in given], p[pairs].tolist(), adjusted_p[pairs].tolist()
    )


def pairwise_p(
    runs: np.ndarray, scores: np.ndarray, resampled: np.ndarray, jackknife_covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Raw and adjusted p-values as [run, run].

    They come from indices of answers [run, item], scores [run] and [run, resample], and the jackknife's
    covariance [run, run].

    A pair's difference is compared with how far the resampled differences deviate from it, widened as an
    interval is. The adjustment (Westfall and Young; Romano and Wolf) compares its studentised difference with
    the largest deviation among itself and all weaker pairs. Unlike Holm's, it has no floor that rises with
    the number of runs.
    """
    resamples = resampled.shape[1]
    deviations = resampled - scores[:, None]
    first, second = np.triu_indices(len(runs), 1)
    keys = np.array([round(score, RANKING_DECIMALS) for score in scores.tolist()])
    differences = np.where(keys[first] == keys[second], 0, np.abs(scores[first] - scores[second]))
    variances, jackknife_variances = (
        covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        for covariance in (np.atleast_2d(np.cov(deviations, bias=True)), jackknife_covariance)
    )
    errors = np.sqrt(np.maximum(variances, jackknife.LEAST_VARIANCE))
    statistics = differences / (errors * jackknife.widening(variances, jackknife_variances))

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
