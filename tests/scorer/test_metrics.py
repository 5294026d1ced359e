import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle

from giuria_data_schema import spec
from giuria_data_schema.errors import Refusal
from giuria_scorer.metrics import METRICS, confusion, metric_value
from giuria_scorer.ranking import ranks
from giuria_scorer.scoring import score_counts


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
    }
    assert expected.keys() > METRICS.keys()
    counts = confusion(gold, run, classes)
    assert {name: metric_value(name, counts, labels) for name in expected} == pytest.approx(expected)
    score = score_counts(counts, labels)
    assert (score.counts == oracle.confusion_matrix(gold, run, labels=range(classes))).all()
    by_class = [[c.precision, c.recall, c.f1, c.support] for c in score.classes.values()]
    assert np.allclose(by_class, np.transpose([precision, recall, f1, support]))


@pytest.mark.parametrize("metric", [*METRICS, "f1:b"])
def test_metrics_take_stacks_of_matrices_and_huge_counts(metric):
    stack = np.random.default_rng(0).integers(50, size=(2, 4, 3, 3))
    one_by_one = [[metric_value(metric, counts, "abc") for counts in row] for row in stack]
    assert np.allclose(metric_value(metric, stack * 10**7, "abc"), one_by_one)


def test_a_task_may_name_every_metric_and_no_other():
    assert set(spec.METRICS) == set(METRICS)


def test_excluded_items_are_not_counted_in_any_block():
    gold = np.resize(np.array([0, -1, 1], np.int8), 600_000)
    assert confusion(gold, np.ones_like(gold), 2).tolist() == [[0, 200_000], [0, 200_000]]


def test_a_class_metric_names_its_label_in_any_case():
    assert metric_value("f1:HATE", np.array([[3, 1], [1, 1]]), ["none", "hate"]) == 0.5


@pytest.mark.parametrize(("metric", "advice"), [("f1:other", "none, hate"), ("auc", "macro_f1")])
def test_an_unknown_metric_is_refused_with_the_choices(metric, advice):
    with pytest.raises(Refusal, match=advice):
        metric_value(metric, np.eye(2), ["none", "hate"])


def test_ranks_tie_at_twelve_decimals_and_not_as_displayed():
    assert ranks([0.4, 0.1 + 0.2 + 0.4, 0.7, 0.8]) == [4, 2, 2, 1]
    assert ranks([0.700421, 0.700498]) == [2, 1]
