"""Each step of the statistics against a plain computation of it, on synthetic numbers."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from giuria_data_schema.kinds import LabelKind
from giuria_scorer.metrics import Metric, Statistics, declared_metric
from giuria_scorer.stats import bootstrap, intervals, jackknife
from giuria_scorer.stats.paired import resampled_scores
from giuria_scorer.stats.significance import pairwise_p
from giuria_scorer.stats.tally import tally_indices, tally_run
from tests.scorer.synthetic_runs import confused


def weights(sizes, resamples, **options):
    return bootstrap.resample(lambda batch: batch, np.array(sizes), resamples, 0, **options)


def test_below_300_items_every_resample_has_as_many_items():
    drawn = weights([1, 98, 200], 4000)
    assert set(drawn.sum(0)) == {299}
    assert drawn.mean(1) == pytest.approx([1, 98, 200], abs=0.4)


def test_from_300_items_weights_are_independent_and_poisson():
    sizes = [1, 1, 2, 96, 200]
    drawn = weights(sizes, 10_000)
    quantiles = stats.poisson.ppf((np.arange(10_000) + 0.5) / 10_000, np.array(sizes)[:, None])
    assert (np.sort(drawn) == quantiles).all()
    assert np.abs(np.corrcoef(drawn) - np.eye(5)).max() < 0.04


@pytest.mark.parametrize("sizes", [[3, 40], [3, 3, 400]], ids=["multinomial", "Poisson"])
@pytest.mark.parametrize("resamples", [21, 10_301])
def test_the_size_of_batches_changes_no_resample_and_progress_counts_them(sizes, resamples):
    steps = []
    in_batches = weights(sizes, resamples, cells=2_000_000, progress=lambda *step: steps.append(step))
    assert in_batches.shape == (len(sizes), resamples)
    assert (in_batches == weights(sizes, resamples)).all()
    assert (steps[0], steps[-1]) == ((12, resamples), (resamples, resamples))


def test_percentiles_are_numpys():
    values = np.random.default_rng(0).exponential(size=77)
    assert bootstrap.percentile_interval(values) == pytest.approx(tuple(np.quantile(values, [0.025, 0.975])))


def test_rows_are_grouped_in_numeric_order_beyond_one_byte():
    rows, sizes = bootstrap.group_rows(np.array([[256, 0], [1, 300], [256, 0], [1, 2]]))
    assert (rows.tolist(), sizes.tolist()) == ([[1, 2], [1, 300], [256, 0]], [1, 1, 2])


@pytest.mark.parametrize(("classes", "items"), [(3, 5), (3, 500), (40, 500), (40, 5000)])
def test_a_tally_counts_each_pair_and_finds_each_items_pair(classes, items):
    gold, run = np.random.default_rng(0).integers(classes, size=(2, items), dtype=np.int8)
    tally = tally_indices(LabelKind(tuple(map(str, range(classes)))), np.arange(classes), gold, run)
    pairs, pair_of, counts = np.unique([gold, run], axis=1, return_inverse=True, return_counts=True)
    assert np.array_equal([tally.gold, tally.run, tally.counts], [*pairs, counts])
    assert np.array_equal(tally.pair_of(gold, run), pair_of.ravel())


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_run_of_another_length_is_not_tallied(extra):
    gold, run = confused([[3, 1], [1, 1]], "ab")
    with pytest.raises(ValueError, match="answers for 6 items"):
        tally_run(gold, np.resize(run, 6 + extra))


def test_widening_takes_the_mean_variance_and_never_narrows():
    assert jackknife.widening(np.array([2, 2, 0]), np.array([14, 1, 0])).tolist() == [2, 1, 1]


def test_an_interval_is_the_resamples_spread_widened_and_centred_on_the_score(monkeypatch):
    resampled = 0.3 + np.random.default_rng(0).exponential(0.02, 500)
    monkeypatch.setattr(bootstrap, "resample", lambda *_, **__: resampled[None])
    # The jackknife's variance of a share p of n items is p (1 - p) / (n - 1).
    widening = np.sqrt((1 + 0.7 * 0.3 / 99 / resampled.var()) / 2)
    expected = 0.7 + widening * (np.quantile(resampled, [0.025, 0.975]) - resampled.mean())
    tally = tally_run(*confused([[50, 10], [20, 20]], "ab"))
    assert intervals.interval(tally, declared_metric("accuracy")) == pytest.approx(tuple(expected))


def test_p_values_follow_the_step_down_max_t_procedure():
    rng = np.random.default_rng(5)
    scores, answers = np.array([0.5, 0.58, 0.53, 0.75, 0.545]), rng.integers(3, size=(5, 200))
    noise = rng.normal(size=(5, 199)) * np.array([[0.01], [0.05], [0.02], [0.03], [0.01]]) + rng.normal(
        size=199
    )
    covariance = np.diag([0, 0.009, 0.001, 0, 0.0002]) + 0.5

    deviations, observed = {}, {}
    for a, b in combinations(range(5), 2):
        spread = noise[a] - noise[b]
        mean_variance = (spread.var() + covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]) / 2
        deviations[a, b] = np.abs(spread) / spread.std()
        observed[a, b] = abs(scores[a] - scores[b]) / max(spread.var(), mean_variance) ** 0.5
    raw, adjusted, so_far = np.ones((5, 5)), np.ones((5, 5)), 0
    strongest_first = sorted(observed, key=observed.get, reverse=True)
    for at, pair in enumerate(strongest_first):
        largest = np.max([deviations[other] for other in strongest_first[at:]], axis=0)
        so_far = max(so_far, (1 + sum(largest >= observed[pair])) / 200)
        raw[pair] = raw[pair[::-1]] = (1 + sum(deviations[pair] >= observed[pair])) / 200
        adjusted[pair] = adjusted[pair[::-1]] = so_far

    found = pairwise_p(answers, scores, scores[:, None] + noise, covariance)
    assert np.array(found) == pytest.approx(np.array([raw, adjusted]))


def test_a_resample_as_extreme_as_the_observation_counts_despite_rounding():
    scores, deviations = np.array([0.1 + 0.2, 0]), np.array([[0.3, -0.3, 0.299, 0, 0, 0, 0, 0, 0], [0] * 9])
    answers = np.array([[0] * 30, [1] * 30])
    raw, _ = pairwise_p(answers, scores, scores[:, None] + deviations * (1 - 1e-9), np.zeros((2, 2)))
    assert raw[0, 1] == pytest.approx(0.3)


def test_large_counts_are_resampled_exactly():
    drawn = weights([2**26], 100)
    assert (drawn % 2).any()  # Single precision holds no odd number of this size.


def test_fractional_statistics_are_added_up_in_double_precision():
    def loss(kind, gold, run):
        items, columns = np.tile(np.arange(len(gold)), 2), np.repeat([0, 1], len(gold))
        return Statistics(
            items, columns, np.concatenate([np.ones(len(gold)), (gold != run) / 3]), (len(gold), 2)
        )

    gold, run = confused([[0, 500], [300, 0]], "ab")
    metric = Metric("loss", "Loss", loss, lambda totals: totals[1] / totals[0])
    scores = resampled_scores(gold.answers, run[None], [tally_run(gold, run)], metric, 50, 0)
    assert scores == pytest.approx(np.full((1, 50), 1 / 3), abs=1e-12)


def test_large_batches_hold_the_same_resamples_as_small_ones():
    sizes = np.resize([1, 1, 2], 4_200)
    large, small = (
        bootstrap.resample(lambda weights: weights, sizes, 300, 0, cells=cells) for cells in (0, 10**6)
    )
    assert np.array_equal(large, small)
