"""How often `giuria compare` calls equal systems different, at a nominal 5%, on synthetic test sets.

Each trial draws new items and ten systems of the same quality. Items vary in difficulty, so the systems'
errors are correlated, as real ones are.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row
from giuria_scorer.intervals import LEVEL
from giuria_scorer.metrics import confusion, macro_f1, margins
from giuria_scorer.resampling import resampled_scores
from giuria_scorer.significance import pairwise_p
from giuria_scorer.terminal import progress_bar

DEFAULT = False
SYSTEMS, RESAMPLES = 10, 2_000
# HaSpeeDe 3's political and religious test sets.
POSITIVE_SHARES = (0.5, 0.16)


def run(quick: bool) -> Iterator[Row]:
    for share in POSITIVE_SHARES:
        for items in (200, 1_000, 5_000):
            yield from measure(
                items, share, trials=50 if quick else 2_000, judged=not quick and items >= 1_000
            )


def measure(items: int, share: float, *, trials: int, judged: bool) -> Iterator[Row]:
    rng = np.random.default_rng(items)
    rates = np.empty((trials, 2))
    with progress_bar(f"Trials of {items:,} items") as progress, threadpool_limits(1, "blas"):
        for number in range(trials):
            rates[number] = trial(items, share, rng)
            progress(number + 1, trials)
    for kind, rate in zip(("a pair, raw p", "any pair, adjusted p"), 100 * rates.T, strict=True):
        yield Row(
            f"False positives, {items:,} items, {share:.0%} positive: {kind}",
            rate.mean(),
            unit="%",
            limit=7 if judged else None,
            note=f"standard error {rate.std() / trials**0.5:.2f}, {trials:,} trials",
        )


def trial(items: int, share: float, rng: np.random.Generator) -> tuple[float, bool]:
    """The share of pairs with a raw p under the level, and whether any pair has such an adjusted p."""
    gold = (rng.random(items) < share).astype(np.int8)
    runs = gold ^ (rng.random((SYSTEMS, items)) < rng.beta(1, 3, items))
    scores = np.array([macro_f1(margins(confusion(gold, run, 2))) for run in runs])
    resampled = resampled_scores(gold, runs, 2, macro_f1, RESAMPLES, int(rng.integers(2**32)))
    raw, adjusted = pairwise_p(runs, scores, resampled)
    return (raw[np.triu_indices(SYSTEMS, 1)] < LEVEL).mean(), (adjusted < LEVEL).any()
