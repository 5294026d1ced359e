"""How often the 95% interval of macro-F1 holds the true value, on synthetic test sets.

The true value is the system's mean score over test sets of the same size. Its score on an endless test set
is measured too. With rare classes that one is higher, since a class that a test set lacks scores 0.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from benchmarks.populations import COMMON_CLASSES, RARE_CLASSES, Population
from giuria_data_schema.terminal import progress_bar
from giuria_scorer.metrics import find_metric
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.tally import Tally, tally_indices

DEFAULT = False
RESAMPLES = 1_000
# The true value is the mean score of this many test sets for each trial.
TEST_SETS_PER_TRIAL = 5


def run(quick: bool) -> Iterator[Row]:
    for population in (*COMMON_CLASSES, *RARE_CLASSES):
        trials = 50 if quick else 2_000 if population.classes == 2 else 1_000
        of_mean, of_endless, of_own = 100 * coverage(population, trials)
        yield Row(
            f"Intervals that miss the true value, {population}",
            100 - of_mean,
            unit="%",
            limit=10 if not quick and population.items >= 1_000 else None,
            note=f"{trials:,} trials; {of_endless:.1f}% hold the endless score, {of_own:.0f}% their own",
        )


def coverage(population: Population, trials: int) -> np.ndarray:
    """The shares of intervals that hold the mean score, an endless test set's score, and their own score."""
    rng = np.random.default_rng(population.items)
    kind, classes = population.kind, np.arange(population.classes)
    metric = find_metric("macro_f1", kind)

    def test_set() -> Tally:
        gold, [run] = population.draw(1, rng)
        return tally_indices(kind, classes, gold, run)

    mean = np.mean([test_set().score(metric) for _ in range(TEST_SETS_PER_TRIAL * trials)])
    shares = population.confusion()
    endless = Tally(kind, classes, *shares.nonzero(), shares[shares != 0]).score(metric)
    held = []
    with progress_bar(str(population)) as progress:
        for number in range(trials):
            tally = test_set()
            low, high = interval(tally, metric, resamples=RESAMPLES, seed=number)
            held.append([low <= value <= high for value in (mean, endless, tally.score(metric))])
            progress(number + 1, trials)
    return np.mean(held, axis=0)
