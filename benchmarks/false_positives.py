"""How often `giuria compare` calls equal systems different, at a nominal 5%, on synthetic test sets.

Each trial draws new items and ten systems of the same quality.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row
from benchmarks.populations import COMMON_CLASSES, RARE_CLASSES, Population
from giuria_scorer import jackknife
from giuria_scorer.intervals import LEVEL
from giuria_scorer.metrics import confusion, macro_f1, margins
from giuria_scorer.resampling import resampled_scores
from giuria_scorer.significance import pairwise_p
from giuria_scorer.terminal import progress_bar

DEFAULT = False
SYSTEMS, RESAMPLES = 10, 1_000


def run(quick: bool) -> Iterator[Row]:
    for population in (*COMMON_CLASSES, *RARE_CLASSES):
        trials = 2_000 if population.classes == 2 else 500
        yield from measure(
            population, trials=20 if quick else trials, judged=not quick and population.items >= 1_000
        )


def measure(population: Population, *, trials: int, judged: bool) -> Iterator[Row]:
    rng = np.random.default_rng(population.items)
    rates = np.empty((trials, 2))
    with progress_bar(str(population)) as progress, threadpool_limits(1, "blas"):
        for number in range(trials):
            rates[number] = trial(population, rng)
            progress(number + 1, trials)
    for kind, rate in zip(("a pair, raw p", "any pair, adjusted p"), 100 * rates.T, strict=True):
        yield Row(
            f"False positives, {population}: {kind}",
            rate.mean(),
            unit="%",
            limit=7 if judged else None,
            note=f"standard error {rate.std() / trials**0.5:.2f}, {trials:,} trials",
        )


def trial(population: Population, rng: np.random.Generator) -> tuple[float, bool]:
    """The share of pairs with a raw p under the level, and whether any pair has such an adjusted p."""
    gold, runs = population.draw(SYSTEMS, rng)
    counts = [confusion(gold, run, population.classes) for run in runs]
    scores = np.array([macro_f1(margins(matrix)) for matrix in counts])
    seed = int(rng.integers(2**32))
    resampled = resampled_scores(gold, runs, population.classes, macro_f1, RESAMPLES, seed)
    raw, adjusted = pairwise_p(runs, scores, resampled, jackknife.covariance(gold, runs, counts, macro_f1))
    return (raw[np.triu_indices(SYSTEMS, 1)] < LEVEL).mean(), (adjusted < LEVEL).any()
