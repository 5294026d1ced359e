"""How often `giuria compare` calls equal systems different, at a nominal 5%, on synthetic test sets.

Each trial draws new items and ten systems of the same quality.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from benchmarks.populations import COMMON_CLASSES, RARE_CLASSES, Population, synthetic_gold
from giuria_data_schema.terminal import progress_bar
from giuria_scorer.metrics import find_metric
from giuria_scorer.stats.bootstrap import LEVEL
from giuria_scorer.stats.significance import paired_tests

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
    with progress_bar(str(population)) as progress:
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
    metric, seed = find_metric("macro_f1", population.kind), int(rng.integers(2**32))
    tests = paired_tests(synthetic_gold(gold, population.kind), list(runs), metric, RESAMPLES, seed)
    raw, adjusted = np.array(tests.p), np.array(tests.adjusted_p)
    return (raw[np.triu_indices(SYSTEMS, 1)] < LEVEL).mean(), (adjusted < LEVEL).any()
