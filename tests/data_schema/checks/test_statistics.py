"""The statistics and models of the leak checks, against SciPy, scikit-learn and plain loops."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom, chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale

from giuria_data_schema.checks import evidence, predictors


def half_g(table):
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic / 2


def items_of(table):
    """The groups and codes of the items that a table of groups by labels counts."""
    table = np.array(table)
    return np.divmod(np.repeat(np.arange(table.size), table.ravel()), table.shape[1])


@pytest.mark.parametrize("spacing", [1, 1000])
def test_evidence_is_half_the_g_statistic(spacing):
    table = [[30, 5, 1], [2, 20, 9], [7, 0, 11], [1, 1, 4]]
    groups, codes = items_of(table)
    assert evidence.dependence(groups * spacing, codes) == pytest.approx(half_g(table))
    assert evidence.association(groups * spacing, codes) == pytest.approx(half_g(table) - 3 * 2 / 2)


def test_only_a_group_that_is_richer_in_a_label_has_evidence():
    found = evidence.enrichment(np.array([18, 2]), np.array([20, 20]), np.array([30, 30]), 100)
    assert found == pytest.approx([half_g([[18, 2], [12, 68]]), 0])


def test_the_margin_grows_with_the_number_of_tries():
    assert [evidence.corrected_margin(tries) for tries in (0, 4, 400)] == pytest.approx(
        [10, 10, 10 + np.log(100)]
    )


def test_a_pure_group_may_have_a_few_exceptions():
    def fixed(exceptions, margin=10):
        table = [[exceptions, 100 - exceptions], [300 - exceptions, exceptions + 100]]
        return evidence.fixed_items(*items_of(table), 0.1, margin).tolist()

    # Other labels have 60% of all items, so a tolerance of 0.1 allows 6 of the group's 100.
    assert (fixed(6), fixed(7)) == ([0, 94], [0, 0])
    enough = half_g([[0, 100], [300, 100]]) - np.log(3)
    assert (fixed(0, enough - 0.01), fixed(0, enough + 0.01)) == ([0, 100], [0, 0])


def test_performance_of_predictions():
    predicted, codes = items_of([[40, 5, 3], [8, 20, 2], [2, 5, 15]])
    result = predictors.performance(predicted, codes)
    chance = (48 * 50 + 30 * 30 + 22 * 20) / 100**2
    assert result.macro_f1 == pytest.approx(f1_score(codes, predicted, average="macro"))
    assert (
        result.chance_f1,
        result.accuracy,
        result.accuracy_ratio,
        result.error_reduction,
    ) == pytest.approx((1 / 3, 0.75, 1.5, 0.5))
    assert result.evidence == pytest.approx(binom.logpmf(75, 100, 0.75) - binom.logpmf(75, 100, chance))


def test_one_rare_label_can_hold_the_evidence():
    table = [[900, 0], [90, 10]]
    assert predictors.performance(*items_of(table)).evidence == pytest.approx(half_g(table))


def test_predictions_below_chance_hold_no_evidence():
    assert predictors.performance(*items_of([[5, 40], [50, 5]])).evidence == 0


def test_a_label_that_the_gold_lacks_is_left_out_of_the_scores():
    result = predictors.performance(*items_of([[6, 0, 1], [0, 0, 0], [0, 0, 3]]))
    assert (result.chance_f1, result.macro_f1) == pytest.approx((0.5, (12 / 13 + 6 / 7) / 2))


def leave_one_out_by_loop(groups, codes, power):
    support = Counter(codes)
    for item, (group, own) in enumerate(zip(groups, codes, strict=True)):
        votes = Counter(code for other, code in enumerate(codes) if groups[other] == group and other != item)
        yield max(
            votes or support,
            key=lambda code: (
                round(votes[code] * support[code] ** -power, 9),
                code != own if votes else 0,
                support[code],
            ),
        )


@pytest.mark.parametrize("seed", range(8))
def test_leave_one_out_is_a_vote_of_the_other_items(seed):
    draw = np.random.default_rng(seed)
    codes = np.repeat([0, 1, 2], [17, 61, 7])
    groups = np.where(draw.random(85) < 0.5, codes, draw.integers(25, size=85))
    scores = [
        f1_score(codes, list(leave_one_out_by_loop(groups.tolist(), codes.tolist(), power)), average="macro")
        for power in (0, 0.5, 1)
    ]
    assert predictors.leave_one_out(groups, codes).macro_f1 == pytest.approx(max(scores))


def test_bins_are_cut_where_the_labels_change():
    numbers = np.append(np.arange(100.0), [np.nan] * 3)
    codes = np.repeat([0, 2, 1, 0], [20, 50, 30, 3])
    order = np.random.default_rng(0).permutation(103)
    expected = np.repeat([1, 2, 3, 0], [20, 50, 30, 3])
    assert predictors.supervised_bins(numbers[order], codes[order]).tolist() == expected[order].tolist()


def test_bins_are_cut_only_on_enough_evidence():
    def bins(table):
        numbers, codes = items_of(table)
        return predictors.supervised_bins(numbers.astype(float), codes).max()

    # One place to cut, between two labels, needs 4 nats.
    weak, strong = [[14, 6], [6, 14]], [[15, 5], [6, 14]]
    assert 3 < half_g(weak) < 4 < half_g(strong) < 5
    assert (bins(weak), bins(strong), bins([[20, 20]])) == (1, 2, 1)
    # Each further place adds to it.
    assert bins([[5, 2], [5, 1], [5, 2], [6, 14]]) == 1


def test_the_regression_agrees_with_scikit_learn():
    draw = np.random.default_rng(0)
    codes = np.repeat([0, 1, 2], [120, 60, 20])
    features = (draw.normal(size=(200, 3)) + np.eye(3)[codes]) * [1, 1000, 0.001] + [5, -3000, 0]
    model = OneVsRestClassifier(LogisticRegression(C=10, fit_intercept=False, tol=1e-8))
    inputs = np.column_stack([scale(features), np.ones(200)])
    expected = cross_val_predict(model, inputs, codes, cv=PredefinedSplit(np.arange(200) % 4))
    assert predictors.logistic_predictions(features, codes).tolist() == expected.tolist()
