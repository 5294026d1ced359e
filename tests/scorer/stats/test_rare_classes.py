"""Intervals and paired tests where many classes have only a few items. All data is synthetic."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from benchmarks.interval_coverage import coverage
from benchmarks.populations import skewed
from giuria_data_schema.kinds import LabelKind
from giuria_scorer import compare, score
from giuria_scorer.metrics import find_metric, metric_names
from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.reports.score import score_answers
from giuria_scorer.stats import jackknife
from giuria_scorer.stats.tally import tally_indices
from tests.scorer.synthetic_runs import confused, gold_of, labels_csv


@pytest.mark.parametrize("classes", [100, 200])
def test_the_interval_holds_its_score_among_many_skewed_classes(classes):
    gold, runs = skewed(1_000, classes, every_class=True).draw(2, np.random.default_rng(0))
    gold_file, files = labels_csv(gold).encode(), [labels_csv(run).encode() for run in runs]
    alone = score(gold_file, files[0]).with_interval(resamples=500)
    comparison = compare(gold_file, files, resamples=500)
    for result in (alone, *comparison.runs):
        low, high = result.interval
        assert 0.03 < result.score - low < 0.08
        assert 0.03 < high - result.score < 0.08
    assert "|bootstrap:2|" in alone.signature
    assert "|bootstrap:2|" in comparison.signature


@pytest.mark.parametrize("metric", metric_names(LabelKind(("1",))))
def test_any_interval_holds_its_score_and_stays_in_the_metrics_range(metric):
    rng = np.random.default_rng(1)
    matrices = [np.diag([5, 1, 1]), np.diag([900, 4, 0]), np.diag([0, 1, 0]), 1 - np.eye(3, dtype=int)]
    matrices += [rng.poisson(rng.exponential(2, (3, 3)) ** 2) for _ in range(60)]
    for counts in matrices:
        result = score_answers(*confused(counts, "012"), metric).with_interval(resamples=200)
        low, high = result.interval
        least, most = {"mcc": (-1, 1), "icm": (-np.inf, np.inf)}.get(metric, (0, 1))
        assert least <= low <= result.score <= high <= most


def test_a_negative_correlation_has_a_negative_interval():
    low, high = score_answers(*confused([[10, 40], [30, 20]], "01"), "mcc").with_interval().interval
    assert -0.7 < low < -0.5 < -0.3 < high < -0.1


def test_the_jackknife_leaves_out_each_item_in_turn(monkeypatch):
    monkeypatch.setattr(jackknife, "BATCH_CELLS", 50)
    gold, runs = skewed(40, 9).draw(2, np.random.default_rng(2))

    def without(item, run):
        kept = np.delete(gold, item), np.delete(run, item)
        return f1_score(*kept, labels=range(9), average="macro", zero_division=0)

    expected = 39 * np.cov([[without(item, run) for item in range(40)] for run in runs], bias=True)
    kind = skewed(40, 9).kind
    tallies, macro_f1 = (
        [tally_indices(kind, np.arange(9), gold, run) for run in runs],
        find_metric("macro_f1", kind),
    )
    assert jackknife.covariance(gold, runs, tallies, macro_f1) == pytest.approx(expected)
    assert jackknife.variance(tallies[1], macro_f1) == pytest.approx(expected[1, 1])


def test_intervals_cover_the_mean_score_of_test_sets():
    of_mean, _, of_own = coverage(skewed(150, 40), trials=300)
    # Without the jackknife, it is 0.84.
    assert 0.91 < of_mean < 0.99
    assert of_own == 1


def test_equal_systems_are_seldom_called_different_among_rare_classes():
    population, rng = skewed(100, 40, every_class=True), np.random.default_rng(3)
    called = []
    for _ in range(100):
        gold, runs = population.draw(8, rng)
        comparison = compare_answers(gold_of(gold), dict(zip("abcdefgh", runs, strict=True)), resamples=200)
        called.append(any(pair.differs for pair in comparison.pairs))
    # Without the jackknife, it is 0.35.
    assert np.mean(called) < 0.08
