import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from giuria_scorer.metrics import find_metric
from giuria_scorer.reports.comparison import Comparison, compare_answers
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.paired import resampled_scores
from giuria_scorer.stats.tally import tally_indices, tally_run
from tests.scorer.synthetic_runs import gold_of, noisy


def campaign(items, error_rates, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    gold = gold_of(rng.integers(classes, size=items))
    return gold, {f"run{at}": noisy(gold.answers, rate, rng, classes) for at, rate in enumerate(error_rates)}


def scipy_bootstrap(gold, runs, metric):
    """The resampled score of one run, or the resampled difference of two."""
    kind = gold.items.kind

    def scores(true, *predictions):
        first, *others = (
            tally_indices(kind, np.arange(len(kind.values)), true, run).score(metric) for run in predictions
        )
        return first - sum(others)

    return stats.bootstrap(
        (gold.answers, *runs),
        scores,
        paired=True,
        vectorized=False,
        method="percentile",
        n_resamples=4000,
        rng=0,
    )


@pytest.mark.parametrize(
    ("items", "classes", "metric"),
    [(60, 2, "macro_f1"), (872, 2, "macro_f1"), (500, 3, "mcc"), (300, 14, "macro_f1"), (900, 5, "accuracy")],
)
def test_intervals_agree_with_scipy(items, classes, metric):
    gold, runs = campaign(items, [0.3], classes)
    tally, found = tally_run(gold, runs["run0"]), find_metric(metric, gold.items.kind)
    expected = scipy_bootstrap(gold, runs.values(), found)
    ours, score = interval(tally, found), tally.score(found)
    centred = np.array(expected.confidence_interval) - expected.bootstrap_distribution.mean() + score
    assert ours == pytest.approx(tuple(centred), abs=0.15 * expected.standard_error)
    assert compare_answers(gold, runs, metric).runs[0].interval == ours


@pytest.mark.parametrize(
    ("items", "classes"),
    [(200, 2), (3000, 2), (1500, 3), (1200, 9)],
    ids=["multinomial", "Poisson", "three classes", "sparse"],
)
def test_paired_resamples_and_p_values_agree_with_scipy(items, classes):
    gold, runs = campaign(items, [0.25, 0.27], classes, seed=3)
    metric, tallies = (
        find_metric("macro_f1", gold.items.kind),
        [tally_run(gold, run) for run in runs.values()],
    )
    expected = scipy_bootstrap(gold, runs.values(), metric).bootstrap_distribution
    a, b = resampled_scores(gold.answers, np.array(list(runs.values())), tallies, metric, 12_000, 0)
    assert stats.ks_2samp(a - b, expected).statistic < 0.035
    pair = compare_answers(gold, runs).pair("run0", "run1")
    assert pair.p == pytest.approx(np.mean(abs(expected - pair.difference) >= abs(pair.difference)), abs=0.03)
    assert pair.p_adjusted == pytest.approx(pair.p)


def test_identical_runs_tie_with_p_one():
    gold, runs = campaign(400, [0.1, 0.4])
    comparison = compare_answers(gold, runs | {"copy": runs["run0"].copy()})
    pair = comparison.pair("copy", "run0")
    assert (pair.difference, pair.p, pair.p_adjusted) == (0, 1, 1)
    assert [(run.rank, run.rank_interval, run.ties_best) for run in comparison.runs] == [
        (1, (1, 2), True),
        (1, (1, 2), True),
        (3, (3, 3), False),
    ]


def test_names_and_the_order_of_runs_and_items_move_nothing():
    gold, runs = campaign(1200, [0.2, 0.21, 0.23])
    order = np.random.default_rng(1).permutation(1200)
    renamed = {f"{9 - at}": codes[order] for at, codes in reversed(list(enumerate(runs.values())))}
    first, second = compare_answers(gold, runs), compare_answers(gold_of(gold.answers[order]), renamed)
    assert [(p.p, p.p_adjusted) for p in first.pairs] == [(p.p, p.p_adjusted) for p in second.pairs]
    assert [p.p for p in compare_answers(gold, runs, seed=1).pairs] != [p.p for p in first.pairs]


def test_the_adjustment_has_no_floor_and_never_lowers_p():
    gold, runs = campaign(1000, [0.05] + [0.3] * 39)
    comparison = compare_answers(gold, runs, resamples=1000)
    assert all(pair.p <= pair.p_adjusted <= 1 for pair in comparison.pairs)
    assert comparison.runs[0].rank_interval == (1, 1)
    assert all(run.rank_interval[0] <= run.rank <= run.rank_interval[1] for run in comparison.runs)
    equals = [pair for pair in comparison.pairs if pair.a != "run0"]
    assert sum(pair.p < 0.05 for pair in equals) > 10 * sum(pair.differs for pair in equals)


def test_equal_systems_are_seldom_called_different():
    called = [
        any(
            pair.differs
            for pair in compare_answers(*campaign(1000, [0.25] * 5, seed=seed), resamples=300).pairs
        )
        for seed in range(150)
    ]
    # The exact rate is for the benchmark. Without the adjustment, it would be near 0.29.
    assert 0 < np.mean(called) < 0.11


def test_a_few_items_prove_nothing():
    gold = gold_of([0, 1, 0, 1])
    [pair] = compare_answers(gold, {"right": gold.answers, "wrong": 1 - gold.answers}, "accuracy").pairs
    assert (pair.difference, pair.p, pair.p_adjusted) == (1, 0.125, 0.125)


def test_unranked_runs_are_tested_but_take_no_place():
    gold, runs = campaign(500, [0.05, 0.2, 0.45])
    comparison = compare_answers(gold, runs, unranked=["run0"])
    assert [(run.rank, run.rank_interval) for run in comparison.runs] == [
        (None, None),
        (1, (1, 1)),
        (2, (2, 2)),
    ]
    assert len(comparison.pairs) == 3


def test_excluded_items_count_nowhere():
    gold, runs = campaign(300, [0.2, 0.25])
    kept = compare_answers(gold_of(gold.answers[50:]), {name: codes[50:] for name, codes in runs.items()})
    gold = replace(gold, scored=np.arange(300) >= 50)
    assert compare_answers(gold, runs) == kept


@pytest.mark.parametrize("runs", [0, 1, 3])
def test_a_comparison_survives_json(runs):
    comparison = compare_answers(*campaign(50, [0.2] * runs), resamples=50, unranked=["run1"])
    assert Comparison.from_dict(json.loads(comparison.render("json"))) == comparison
