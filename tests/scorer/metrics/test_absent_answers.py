"""A run's `absent` value is never a right answer among sets and spans."""

import numpy as np
import pytest

from giuria_data_schema.errors import Refusal
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.kinds.joint import JointKind
from giuria_data_schema.kinds.sets import SetKind
from giuria_data_schema.kinds.spans import SpansKind
from giuria_scorer.metrics import find_metric

KIND = SetKind(("a", "b"), absent="none")


def score(metric, gold, run, kind=KIND):
    gold, run = kind.answers(gold)[0], kind.answers(run)[0]
    return find_metric(metric, kind, gold).score(kind, gold, run, np.ones(len(gold)))


@pytest.mark.parametrize("metric", ["exact_match", "jaccard", "samples_f1"])
def test_absent_is_wrong_or_the_metric_refuses_a_gold_with_an_empty_set(metric):
    assert score(metric, ["a", "b", "a|b"], ["none", "b", "a|b"]) == pytest.approx(2 / 3)
    with pytest.raises(Refusal, match="“none” from an empty answer"):
        score(metric, ["[]", "b"], ["none", "b"])
    assert score(metric, ["[]", "b"], ["[]", "a"], SetKind(("a", "b"))) == 0.5


def test_spans_are_held_to_the_same_rule():
    kind = SpansKind((), absent="none")
    assert score("char_f1", ["[0, 1]", "[2]", "[4]"], ["none", "[2]", "[4]"], kind) == pytest.approx(2 / 3)
    with pytest.raises(Refusal, match="empty answer"):
        score("char_f1", ["[]", "[2]"], ["none", "[2]"], kind)
    assert score("span_f1", ["[]", "[2]", "[4]"], ["none", "none", "[4]"], kind) == pytest.approx(2 / 3)


def test_counts_by_class_give_absent_no_credit():
    assert score("micro_f1", ["[]", "a", "b"], ["none", "none", "b"]) == pytest.approx(2 / 3)


def test_a_set_among_several_labels_is_held_to_the_same_rule():
    kind = JointKind(parts={"hate": LabelKind(("0", "1")), "topics": KIND})
    gold = kind.join([kind.parts["hate"].answers(["0", "1"])[0], KIND.answers(["a", "[]"])[0]])
    with pytest.raises(Refusal, match="empty answer"):
        find_metric("exact_match", kind, gold)
