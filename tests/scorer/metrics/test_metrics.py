from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle

from benchmarks.populations import synthetic_gold
from giuria_data_schema.errors import Refusal
from giuria_data_schema.kinds import LabelKind
from giuria_scorer.metrics import declared_metric, find_metric, metric_names
from giuria_scorer.reports.score import score_answers
from giuria_scorer.stats.ranking import ranks
from tests.scorer.synthetic_runs import confused


@st.composite
def labellings(draw):
    classes = draw(st.integers(2, 15))
    pairs = draw(st.lists(st.tuples(*[st.integers(0, classes - 1)] * 2), min_size=1, max_size=60))
    return classes, *np.array(pairs, np.int8).T


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=80)
@given(labellings())
def test_every_metric_equals_scikit_learn(labelling):
    classes, gold, run = labelling
    labels, declared = [f"c{at}" for at in range(classes)], {"labels": range(classes), "zero_division": 0}
    precision, recall, f1, support = oracle.precision_recall_fscore_support(gold, run, **declared)
    macro = precision.mean(), recall.mean()
    expected = {
        **{
            f"{kind}_f1": oracle.f1_score(gold, run, average=kind, **declared)
            for kind in ("macro", "weighted", "micro")
        },
        "accuracy": oracle.accuracy_score(gold, run),
        "mcc": oracle.matthews_corrcoef(gold, run),
        "f1_of_macro_pr": 2 * np.prod(macro) / sum(macro) if any(macro) else 0,
        "f1:c1": f1[1],
        "macro_recall": macro[1],
    }
    declared_gold = synthetic_gold(gold, LabelKind(tuple(labels)))
    assert expected.keys() == set(metric_names(LabelKind(("c1",)))) - {"icm", "icm_norm"}
    assert {name: score_answers(declared_gold, run, name).score for name in expected} == pytest.approx(
        expected
    )
    score = score_answers(declared_gold, run)
    assert (score.counts == oracle.confusion_matrix(gold, run, labels=range(classes))).all()
    by_class = [[c.precision, c.recall, c.f1, c.support] for c in score.classes.values()]
    assert np.allclose(by_class, np.transpose([precision, recall, f1, support]))


def test_excluded_items_are_not_counted_in_any_block():
    gold = synthetic_gold(np.resize(np.array([0, 0, 1, 0], np.int8), 400_000), LabelKind(("a", "b")))
    gold.scored[1::4] = False
    assert score_answers(gold, np.ones_like(gold.answers)).counts.tolist() == [[0, 200_000], [0, 100_000]]


def test_a_class_metric_names_its_label_in_any_case():
    assert score_answers(*confused([[3, 1], [1, 1]], ["none", "hate"]), "f1:HATE").score == 0.5


@pytest.mark.parametrize(
    ("metric", "advice"),
    [
        ("mcc:hate", "mcc"),
        ("f1:other", "none, hate"),
        ("auc", "macro_f1"),
        ("f1", "f1:LABEL"),
        ("accuracy:hate", "mcc"),
    ],
)
def test_an_unknown_metric_is_refused_with_the_choices(metric, advice):
    with pytest.raises(Refusal, match=advice):
        score_answers(*confused([[1, 0], [0, 1]], ["none", "hate"]), metric)


def test_ranks_tie_at_twelve_decimals_and_not_as_displayed():
    metric = declared_metric("macro_f1")
    assert ranks([0.4, 0.1 + 0.2 + 0.4, 0.7, 0.8], metric) == [4, 2, 2, 1]
    assert ranks([0.700421, 0.700498], metric) == [2, 1]
    assert ranks([0.5, 0.5 + 2e-12, 0.5 + 2e-13], metric) == [2, 1, 2]


def test_the_sort_key_is_the_score_or_its_negative():
    metric = declared_metric("accuracy")
    assert (metric.sort_key(0.3), replace(metric, higher_is_better=False).sort_key(0.3)) == (0.3, -0.3)


def test_a_metric_for_one_class_is_an_ordinary_metric():
    metric = find_metric("f1:hate", LabelKind(("none", "hate")))
    assert (metric.name, metric.title, metric.per_class) == ("f1:hate", "F1 of class hate", False)
