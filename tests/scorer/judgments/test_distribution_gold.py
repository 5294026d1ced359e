"""Gold that is the annotators' distribution."""

import csv
import io
import json

import pytest

from giuria_data_schema.errors import Refusal
from giuria_data_schema.task.spec import LabelSpec
from giuria_scorer.judgments.gold import build_gold
from giuria_scorer.judgments.reading import read_judgments
from giuria_scorer.judgments.reliability import read_questions
from giuria_scorer.judgments.scheme import read_scheme

VOTES = (
    b"id,a,b,c,d\n007,yes,yes,no,yes\n7,no,yes,,\nx,off topic,Off-Topic,no,\n"
    b"y,off topic,no,no,yes\nz,off topic,off topic,no,no\nempty,,,,\n"
)
LAYERS = b"""item,annotator,hs,intensity
t1,anna,yes,2
t1,bruno,no,0
t1,carla,yes,4
t2,anna,no,
t2,bruno,no,
t3,anna,no,1
t3,bruno,no,1
"""


def scheme(**labels):
    return {name: LabelSpec.model_validate(label) for name, label in labels.items()}


def test_shares_leave_out_missing_and_off_topic_votes_and_a_tie_is_no_dispute():
    gold = build_gold(read_judgments(VOTES), kind="distribution")
    expected = {
        "007": {"no": 0.25, "yes": 0.75},
        "7": {"no": 0.5, "yes": 0.5},
        "y": {"no": 2 / 3, "yes": 1 / 3},
    }
    assert gold.distributions == {"label": expected}
    assert {
        row["id"]: json.loads(row["label"]) for row in csv.DictReader(io.StringIO(gold.to_csv()))
    } == expected
    assert gold.off_topic == ("x",)
    assert [(each.item, each.kind) for each in gold.disputes] == [("z", "tie"), ("empty", "unjudged")]
    assert gold.mean_shares("label")["yes"] == pytest.approx((0.75 + 0.5 + 1 / 3) / 3)


def test_decisions_settle_the_topic_and_unjudged_items_but_never_replace_votes():
    decisions = {("7", "label"): "yes", ("z", "off_topic"): "no", ("empty", "label"): "yes"}
    gold = build_gold(read_judgments(VOTES), kind="distribution", decisions=decisions)
    assert [gold.distributions["label"][item]["yes"] for item in ("7", "z", "empty")] == [0.5, 0, 1]
    assert not gold.disputes
    assert "decisions do not count: 1." in str(gold.notes[-1])


def test_dropped_annotators_have_no_share():
    judgments = read_judgments(b"id,a,b,c\nq,yes,yes,no\nt1,yes,no,no\nt2,no,no,yes\n")
    questions = read_questions(b"id,label\nq,yes\n", judgments)
    gold = build_gold(judgments, kind="distribution", questions=questions, keep_questions=False)
    assert gold.distributions["label"] == {"t1": {"no": 0.5, "yes": 0.5}, "t2": {"no": 1, "yes": 0}}


def test_constraints_fill_a_skipped_layer_but_do_not_dispute_votes():
    gold = build_gold(read_judgments(LAYERS, scheme=read_scheme("ihsc")), kind="distribution")
    shares = {item: list(row.values()) for item, row in gold.distributions["intensity"].items()}
    assert shares == {"t1": [1 / 3, 0, 1 / 3, 0, 1 / 3], "t2": [1, 0, 0, 0, 0], "t3": [0, 1, 0, 0, 0]}


def test_each_layer_takes_the_kind_that_the_scheme_declares_unless_one_is_asked_for():
    labels = scheme(hs={"values": ["no", "yes"]}, intensity={"kind": "distribution", "values": [4, 2, 1, 0]})
    judgments = read_judgments(LAYERS, scheme=labels)
    gold = build_gold(judgments)
    assert gold.labels["t3"] == ("no", '{"4": 0.0, "2": 0.0, "1": 1.0, "0": 0.0}')
    assert gold.to_dict()["kinds"] == {"hs": "label", "intensity": "distribution"}
    assert build_gold(judgments, kind="label").labels == {"t3": ("no", "1")}
    with pytest.raises(Refusal, match="cannot give a gold of the kind “set”"):
        build_gold(judgments, kind="set")


@pytest.mark.parametrize("name", ["label", "other"])
@pytest.mark.parametrize("label", [{"kind": "tags", "values": ["person"]}, {"kind": "number"}])
def test_a_scheme_says_nothing_about_layers_through_labels_of_other_kinds(name, label):
    judgments = read_judgments(VOTES, scheme=scheme(**{name: label}))
    assert build_gold(judgments).labels == {"007": ("yes",), "y": ("no",)}


def test_does_not_apply_can_win_a_majority_but_has_no_share():
    votes = b"id,a,b,c\nt1,skip,skip,yes\nt2,no,no,skip\n"
    label = {"values": ["no", "yes"], "absent": "skip"}
    assert build_gold(read_judgments(votes, scheme=scheme(label=label))).labels["t1"] == ("skip",)
    soft = build_gold(read_judgments(votes, scheme=scheme(label=label | {"kind": "distribution"})))
    assert soft.distributions["label"]["t1"] == {"no": 0, "yes": 1}
