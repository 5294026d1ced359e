"""Every kind's metrics against scikit-learn, SciPy and PyEvALL, on synthetic answers."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn import metrics as oracle

from benchmarks.populations import synthetic_gold
from giuria_data_schema.errors import Refusal
from giuria_data_schema.kinds import LabelKind, make_kind
from giuria_data_schema.kinds.joint import JointKind, Rule
from giuria_scorer.metrics import (
    canonical_name,
    declared_metric,
    default_metric,
    find_metric,
    gold_problems,
    metric_names,
    metric_notes,
    metric_title,
)
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.slices import group_scores
from giuria_scorer.stats.tally import tally_run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
ITEMS = 150
NUMBER = make_kind("number")
BINARY = LabelKind(("0", "1"))
# PyEvALL 0.2.11 computed the `expected` values. It pins NumPy 1.26, so it cannot be installed beside Giuria.
ICM_CASES = json.loads((Path(__file__).parents[1] / "fixtures/synthetic_icm_cases.json").read_text())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def scores(kind, gold, run, names):
    tally = tally_run(synthetic_gold(gold, kind), run)
    return {name: tally.score(find_metric(name, kind)) for name in names}


def assert_scores(kind, gold, run, expected):
    assert scores(kind, gold, run, expected) == pytest.approx(expected, abs=1e-11)


def noisy(rng, gold, other):
    run, changed = gold.copy(), rng.random(len(gold)) < 0.45
    run[changed] = other[changed]
    return run


@pytest.mark.parametrize("averaged", [(), ("b", "d")])
def test_labels_with_absent_and_unreadable_answers(rng, averaged):
    kind = LabelKind(tuple("abcd"), absent="none", invalid="wrong", averaged=averaged)
    gold = rng.choice(4, ITEMS, p=[0.5, 0.3, 0.15, 0.05])
    run = noisy(rng, gold, rng.integers(6, size=ITEMS))
    over = {"labels": [1, 3] if averaged else range(4), "zero_division": 0}
    expected = {
        **{
            f"{how}_f1": oracle.f1_score(gold, run, average=how, **over)
            for how in ("macro", "micro", "weighted")
        },
        "macro_recall": oracle.recall_score(gold, run, average="macro", **over),
        "accuracy": oracle.accuracy_score(gold, run),
        "mcc": oracle.matthews_corrcoef(gold, np.minimum(run, 4)),
        "f1:a": oracle.f1_score(gold == 0, run == 0),
    }
    assert_scores(kind, gold, run, expected)


def test_ordered_labels(rng):
    gold = rng.choice(5, ITEMS, p=[0.5, 0.3, 0, 0.15, 0.05])
    run = noisy(rng, gold, rng.integers(5, size=ITEMS))
    errors = [np.abs(gold - run)[gold == at].mean() for at in (0, 1, 3, 4)]
    expected = {
        "mae": oracle.mean_absolute_error(gold, run),
        "macro_mae": np.mean(errors),
        "quadratic_kappa": oracle.cohen_kappa_score(gold, run, labels=range(5), weights="quadratic"),
    }
    kind = LabelKind(tuple("edcba"), ordered=True)
    assert_scores(kind, gold, run, expected)
    assert_scores(kind.for_track(["d", "a"]), gold, run, {"macro_mae": (errors[1] + errors[3]) / 2})


def test_an_unreadable_label_is_as_far_from_the_gold_as_the_scale_allows():
    kind = LabelKind(tuple("abcde"), ordered=True, invalid="wrong")
    assert_scores(kind, np.array([0, 2, 3, 1]), np.array([6, 6, 5, 1]), {"mae": (4 + 2 + 3) / 4})


@pytest.mark.parametrize("averaged", [(), ("a", "c")])
def test_sets(rng, averaged):
    gold = rng.random((ITEMS, 4)) < [0.5, 0.2, 0.1, 0]
    run = gold ^ (rng.random(gold.shape) < 0.15)
    over = {"labels": [0, 2] if averaged else range(4)}
    expected = {
        **{
            f"{how}_f1": oracle.f1_score(gold, run, average=how, zero_division=how == "samples", **over)
            for how in ("macro", "micro", "weighted", "samples")
        },
        "jaccard": oracle.jaccard_score(gold, run, average="samples", zero_division=1, **over),
        "exact_match": oracle.accuracy_score(gold, run),
        "f1:b": oracle.f1_score(gold[:, 1], run[:, 1]),
    }
    assert_scores(make_kind("set", "abcd", averaged=averaged), gold, run, expected)


def test_distributions(rng):
    gold, run = (rng.multinomial(votes, [0.5, 0.3, 0.15, 0.05], ITEMS) / votes for votes in (3, 7))
    expected = {
        "cross_entropy": -(gold * np.log(run.clip(1e-9))).sum(1).mean(),
        "js_distance": jensenshannon(gold, run, 2, axis=1).mean(),
        "manhattan": 4 * oracle.mean_absolute_error(gold, run),
        "brier": 4 * oracle.mean_squared_error(gold, run),
        "wasserstein": np.mean(
            [stats.wasserstein_distance(range(4), range(4), *pair) for pair in zip(gold, run, strict=True)]
        ),
    }
    assert_scores(make_kind("distribution", "abcd", ordered=True), gold, run, expected)


def ranking_oracles(gold, run, weights=None):
    return {
        "auc": oracle.roc_auc_score(gold, run, sample_weight=weights),
        "average_precision": oracle.average_precision_score(gold, run, sample_weight=weights),
    }


@pytest.mark.parametrize("ties", [True, False])
@pytest.mark.parametrize(
    ("values", "averaged", "columns"), [("ab", "", 1), ("ab", "a", 0), ("abc", "", [0, 1, 2])]
)
def test_auc_and_average_precision_on_any_weights(rng, ties, values, averaged, columns):
    kind = make_kind("distribution", values, averaged=tuple(averaged))
    gold = np.eye(len(values))[rng.binomial(len(values) - 1, 0.3, ITEMS)]
    run = np.array([rng.dirichlet(1 + row) for row in gold])
    run = run.round(1) if ties else run
    assert_scores(kind, gold, run, ranking_oracles(gold[:, columns], run[:, columns]))
    weights = rng.poisson(1, (ITEMS, 9)).astype(np.float32)
    expected = [ranking_oracles(gold[:, columns], run[:, columns], column) for column in weights.T]
    for name in expected[0]:
        found = find_metric(name, kind).scorer(kind, gold, run)(weights)
        assert found == pytest.approx([one[name] for one in expected], abs=1e-6)


def test_auc_leaves_out_a_class_that_the_gold_lacks_and_needs_certain_gold(rng):
    kind = make_kind("distribution", "abc")
    gold, run = np.eye(3)[rng.integers(2, size=ITEMS)], rng.dirichlet([1, 2, 3], ITEMS)
    assert_scores(kind, gold, run, ranking_oracles(gold[:, :2], run[:, :2]))
    assert gold_problems("auc", kind, gold) == []
    gold[7] = 0.8, 0.2, 0
    assert gold_problems("brier", kind, gold) == []
    assert [problem.code for problem in gold_problems("auc", kind, gold)] == ["uncertain-gold"]
    with pytest.raises(Refusal, match="one certain label"):
        scores(kind, gold, run, ["average_precision"])


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e12, 1), (0, 2.0**-300)])
def test_numbers_keep_their_precision(rng, offset, scale):
    gold = (rng.normal(size=ITEMS) * 8).round() / 8
    run = ((gold / 2 + rng.exponential(size=ITEMS)) * 64).round() / 64
    expected = {
        "pearson": stats.pearsonr(gold, run).statistic,
        "spearman": stats.spearmanr(gold, run).statistic,
        "mae": oracle.mean_absolute_error(gold, run) * scale,
        "rmse": oracle.root_mean_squared_error(gold, run) * scale,
    }
    moved = gold * scale + offset, run * scale + offset
    assert scores(NUMBER, *moved, expected) == pytest.approx(expected, rel=1e-11, abs=0)
    plain, shifted = (
        interval(tally_run(synthetic_gold(answers, NUMBER), other), find_metric("pearson", NUMBER))
        for answers, other in ((gold, run), moved)
    )
    assert shifted == pytest.approx(plain)


@pytest.mark.parametrize("decimals", [0, 12])
def test_spearman_counts_an_item_of_weight_k_as_k_items(rng, decimals):
    gold = rng.normal(size=ITEMS).round(decimals)
    run, weights = (gold + rng.normal(size=ITEMS)).round(decimals + 1), rng.poisson(1, (ITEMS, 9))
    expected = [stats.spearmanr(gold.repeat(column), run.repeat(column)).statistic for column in weights.T]
    found = find_metric("spearman", NUMBER).scorer(NUMBER, gold, run)(weights.astype(np.float32))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["pearson", "spearman"])
def test_a_correlation_with_a_constant_run_is_0_with_a_note(rng, name):
    gold, run = rng.normal(size=900), np.full(900, 0.1)
    tally, metric = tally_run(synthetic_gold(gold, NUMBER), run), find_metric(name, NUMBER)
    assert (tally.score(metric), interval(tally, metric, resamples=300)) == (0, (0, 0))
    assert "same number" in str(*metric_notes(name, NUMBER, run))
    assert metric_notes(name, NUMBER, gold) == metric_notes("mae", NUMBER, run) == []
    both = JointKind(parts={"valence": NUMBER, "arousal": NUMBER})
    assert str(*metric_notes(f"mean:{name}", both, both.join([gold, run]))).startswith("“arousal”")


@pytest.mark.parametrize(
    ("name", "kind", "answers"),
    [
        ("spearman", NUMBER, np.array([1.0, 1, 1, 2])),
        ("auc", make_kind("distribution", "ab"), np.eye(2)[[1, 1, 1, 0]]),
    ],
)
def test_a_gold_that_does_not_vary_has_no_rank_score_as_a_slice_and_fails_the_check(name, kind, answers):
    gold, halves = synthetic_gold(answers, kind), np.array([0, 0, 1, 1])
    assert group_scores(gold, answers, find_metric(name, kind), halves, 2) == [None, 1]
    assert [problem.code for problem in gold_problems(name, kind, answers[:3])] == ["undefined-metric"]


def test_several_labels_with_a_forbidden_combination(rng):
    only_if_ironic = Rule("sarcasm", 1, (("irony", 1),), needed=False, exclusive=True)
    kind = JointKind(parts={"irony": BINARY, "sarcasm": BINARY}, rules=(only_if_ironic,))
    gold = rng.choice([0, 2, 3], ITEMS, p=[0.6, 0.3, 0.1])
    run = noisy(rng, gold, rng.integers(4, size=ITEMS))
    pairs = [np.divmod(codes, 2) for codes in (gold, run)]
    expected = {
        "exact_match": np.mean(gold == run),
        "joint:macro_f1": oracle.f1_score(gold, run, labels=[0, 2, 3], average="macro"),
        "joint:f1:irony=1, sarcasm=0": oracle.f1_score(gold == 2, run == 2),
        "mean:macro_f1": np.mean(
            [oracle.f1_score(*one, average="macro") for one in zip(*pairs, strict=True)]
        ),
        "mean:f1:1": np.mean([oracle.f1_score(*one) for one in zip(*pairs, strict=True)]),
    }
    gold, run = map(kind.join, pairs)
    assert_scores(kind, gold, run, expected)
    assert_scores(kind.for_track(["1"]), gold, run, {"mean:macro_f1": expected["mean:f1:1"]})
    assert [problem.code for problem in gold_problems("joint:macro_f1", kind, run)] == ["forbidden-gold"]


def test_a_mean_may_span_labels_of_different_kinds(rng):
    kind = JointKind(parts={"level": LabelKind(tuple("abc"), ordered=True), "strength": NUMBER})
    gold, run = (kind.join([rng.integers(3, size=ITEMS), rng.normal(size=ITEMS)]) for _ in range(2))
    assert metric_names(kind) == ["mean:mae", "exact_match"]
    errors = [oracle.mean_absolute_error(gold[label], run[label]) for label in kind.parts]
    assert_scores(kind, gold, run, {"mean:mae": np.mean(errors)})


@pytest.mark.parametrize("case", ICM_CASES.values(), ids=ICM_CASES)
def test_icm_equals_pyevall(case):
    parents = tuple((child, parent) for parent, children in case["hierarchy"].items() for child in children)
    kind = make_kind(case["kind"], case["values"], parents=parents)
    gold, run = (
        kind.answers([cell if isinstance(cell, str) else json.dumps(cell) for cell in case[side]])[0]
        for side in ("gold", "run")
    )
    assert scores(kind, gold, run, case["expected"]) == pytest.approx(case["expected"], abs=1e-7)


def test_defaults_directions_and_titles():
    kinds = [make_kind(name, "ab") for name in ("label", "set", "distribution")]
    kinds += [
        NUMBER,
        JointKind(parts={"a": BINARY, "b": BINARY}),
        JointKind(parts={"a": NUMBER, "b": NUMBER}),
    ]
    defaults = ["macro_f1", "macro_f1", "cross_entropy", "pearson", "exact_match", "mean:pearson"]
    assert list(map(default_metric, kinds)) == defaults
    ordered = [make_kind(name, "ab", ordered=True) for name in ("label", "distribution")]
    names = {name for kind in kinds + ordered for name in metric_names(kind)}
    losses = {"mae", "macro_mae", "rmse", "cross_entropy", "js_distance", "manhattan", "brier", "wasserstein"}
    assert {name for name in names if not declared_metric(name).higher_is_better} == {
        *losses,
        "mean:mae",
        "mean:rmse",
    }
    assert metric_title("mean:f1:x:{y}") == "Mean F1 of class x:{y}"
    assert canonical_name("Mean:F1:Hate-Speech") == "mean:f1:Hate-Speech"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mae", BINARY),
        ("pearson", BINARY),
        ("mean:macro_f1", BINARY),
        ("macro_f1", JointKind(parts={"a": BINARY, "b": BINARY})),
        ("mean:mean:mae", JointKind(parts={"a": NUMBER, "b": NUMBER})),
        ("joint:macro_f1", JointKind(parts={"a": BINARY, "b": NUMBER})),
    ],
)
def test_a_metric_of_another_kind_is_refused(name, kind):
    with pytest.raises(Refusal, match="Choose "):
        find_metric(name, kind)
