import json

import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer.judgments.adjudication import read_decisions
from giuria_scorer.judgments.gold import build_gold
from giuria_scorer.judgments.reading import read_judgments
from giuria_scorer.judgments.reliability import read_questions
from giuria_scorer.judgments.scheme import read_scheme


def disputes(gold):
    return [(dispute.item, dispute.layer, dispute.kind) for dispute in gold.disputes]


def test_majority_off_topic_and_ties():
    judgments = read_judgments(
        b"id,a,b,c,d\n007,yes,yes,no,\n7,no,yes,,\nx,off topic,Off-Topic,no,\n"
        b"y,off topic,no,no,yes\nz,off topic,off topic,no,no\nempty,,,,\n"
    )
    gold = build_gold(judgments)
    assert gold.to_csv() == "id,label\n007,yes\ny,no\n"
    assert gold.off_topic == ("x",)
    assert disputes(gold) == [
        ("7", "label", "tie"),
        ("z", "off_topic", "tie"),
        ("empty", "label", "unjudged"),
    ]
    assert gold.disputes[0].votes == {"no": 1, "yes": 1}

    decisions = {("7", "label"): "YES", ("z", "off_topic"): "no", ("empty", "label"): "off topic"}
    settled = build_gold(judgments, decisions=decisions)
    assert settled.labels == {"007": ("yes",), "7": ("yes",), "y": ("no",), "z": ("no",)}
    assert not settled.disputes


@pytest.mark.parametrize(
    ("column", "mark", "rule"), [("off_topic", "x", None), ("relevant", "no", "relevant=no")]
)
def test_off_topic_in_a_column_of_its_own(column, mark, rule):
    data = f"item,annotator,label,{column}\n1,a,,{mark}\n1,b,,{mark}\n1,c,1,\n2,a,0,\n".encode()
    gold = build_gold(read_judgments(data, off_topic=rule))
    assert (gold.labels, gold.off_topic) == ({"2": ("0",)}, ("1",))


def test_annotators_under_the_threshold_lose_every_layer():
    rows = ["item,annotator,irony,hs"]
    for name, right in (("at", 13), ("under", 12), ("under2", 0)):
        rows += [f"q{n},{name},no,{'yes' if n < right else 'no'}" for n in range(20)]
    rows += ["1,at,yes,yes", "1,under,no,no", "1,under2,no,no", "2,new,no,no"]
    judgments = read_judgments("\n".join(rows).encode())
    answers = "".join(f"q{n},yes\n" for n in range(20))
    questions = read_questions(f"item,hs\n{answers}".encode(), judgments)
    gold = build_gold(judgments, questions=questions, keep_questions=False)
    assert gold.to_dict()["dropped_annotators"] == ["under", "under2"]
    assert gold.labels == {"1": ("yes", "yes"), "2": ("no", "no")}
    assert "new" in str(gold.notes[-1])
    assert build_gold(judgments, questions=questions).labels["q19"] == ("no", "yes")
    assert build_gold(judgments, questions=questions, threshold=0).labels["1"] == ("no", "no")
    with pytest.raises(Refusal, match="which layer"):
        read_questions(f"item,answer\n{answers}".encode(), judgments)
    assert read_questions(f"item,answer\n{answers}".encode(), judgments, layer="hs") == questions


@pytest.mark.parametrize("rows", ["9,no", "1,maybe", "1,no\n1,yes"])
def test_useless_test_questions_are_refused(rows):
    with pytest.raises(Refusal):
        read_questions(f"item,label\n{rows}\n".encode(), read_judgments(b"id,a,b\n1,no,yes\n"))


def test_constraints_are_listed_and_bind_decisions_too():
    data = b"item,annotator,hs,intensity,irony\n1,a,no,2,no\n2,a,no,,no\n3,a,yes,3,no\n3,b,no,,no\n"
    judgments = read_judgments(data, scheme=read_scheme("ihsc"))
    gold = build_gold(judgments)
    assert gold.labels == {"2": ("no", "0", "no")}
    assert disputes(gold) == [("1", "hs", "constraint"), ("1", "intensity", "constraint"), ("3", "hs", "tie")]
    gold = build_gold(judgments, decisions={("1", "intensity"): "0", ("3", "hs"): "no"})
    assert gold.labels["1"] == ("no", "0", "no")
    assert disputes(gold) == [("3", "hs", "constraint"), ("3", "intensity", "constraint")]


@pytest.mark.parametrize("decision", [{("9", "label"): "no"}, {("1", "hs"): "no"}, {("1", "label"): "maybe"}])
def test_a_decision_must_fit_the_judgments(decision):
    with pytest.raises(Refusal):
        build_gold(read_judgments(b"id,a,b\n1,no,yes\n"), decisions=decision)


def test_adjudication_round_trip_loses_nothing(giuria, tmp_path):
    (tmp_path / "j.csv").write_text("id,a,b\n1,no,no\n=2+2,no,yes\n3,yes,no\n")
    command = ("gold", "j.csv", "--out", "gold.csv", "--format", "json")
    assert json.loads(giuria(*command).stdout)["unsettled"] == 2
    sheet = tmp_path / "gold.adjudicate.csv"
    header, first, second = sheet.read_text().splitlines()
    assert first.startswith("'=2+2,")
    sheet.write_text(f"{header}\n{first}yes\n{second}\n")

    forgetful = giuria(*command)
    assert forgetful.exit_code == 1 and "--decisions" in forgetful.stderr
    for _ in range(2):
        assert json.loads(giuria(*command, "--decisions", sheet).stdout)["unsettled"] == 1
        assert (tmp_path / "gold.csv").read_text() == "id,label\n1,no\n=2+2,yes\n"
    assert giuria("gold", "j.csv", "--out", "j.csv").exit_code == 2


@pytest.mark.parametrize(
    "data",
    [b"id,a,b,off topic\n1,0,1,yes\n2,1,1,no\n", b"id,a,b,a_off_topic,b_off_topic\n1,0,,1,1\n2,1,1,0,\n"],
)
def test_off_topic_columns_beside_annotators(data):
    gold = build_gold(read_judgments(data))
    assert (gold.labels, gold.off_topic) == ({"2": ("1",)}, ("1",))


@pytest.mark.parametrize("mark", ["-1", "?"])
def test_an_off_topic_mark_of_signs_matches_no_other_label_or_blank(mark):
    judgments = read_judgments(f"id,a,b,c\nx,1,1,0\ny,{mark},{mark},1\nz,0,,\n".encode(), off_topic=mark)
    gold = build_gold(judgments)
    assert (gold.labels, gold.off_topic) == ({"x": ("1",), "z": ("0",)}, ("y",))


def test_spellings_of_off_topic_are_one_label():
    judgments = read_judgments(b"id,a,b,c\nx,off topic,off-topic,OFF_TOPIC\ny,no,no,no\n")
    assert judgments.votes(judgments.layer("label")).tolist() == [[0, 3], [3, 0]]


def test_a_label_read_as_missing_is_named_and_can_be_declared():
    data = b"id,a,b,c\nx,NA,NA,AG\ny,AG,AG,\n"
    assert any("“NA”" in str(note) for note in read_judgments(data).notes)
    declared = build_gold(read_judgments(data, orders={None: ["NA", "AG"]}))
    assert (declared.labels["x"], declared.notes) == (("NA",), ())


def test_an_annotator_who_uses_many_labels_on_few_items_is_read():
    rows = "".join(f"i{n},c{n % 14},c{n % 14},c{n % 12},free text {n}\n" for n in range(20))
    assert read_judgments(f"id,anna,bruno,carla,story\n{rows}".encode()).annotators == (
        "anna",
        "bruno",
        "carla",
    )


def test_no_test_question_is_lost_in_silence():
    judgments = read_judgments(b"id,a,b\n007,yes,no\nq2,no,no\n")
    assert read_questions(b"007,yes\nq2,no\n", judgments).answers == {"007": "yes", "q2": "no"}
    gold = build_gold(judgments, questions=read_questions(b"id,label\n7,yes\nq2,no\n", judgments))
    assert "Test questions that nobody judged: “7”." in map(str, gold.notes)


def test_decisions_on_the_only_layer_need_not_name_it():
    decisions = read_decisions(b"item,decision\nx,no\n")
    assert build_gold(read_judgments(b"id,a,b\nx,yes,no\n"), decisions=decisions).labels == {"x": ("no",)}
    with pytest.raises(Refusal, match="no layer"):
        build_gold(read_judgments(b"item,annotator,hs,irony\nx,a,yes,no\n"), decisions=decisions)


@pytest.mark.parametrize("data", [b"t1,yes,no\nt2,yes,no\nt3,no,no\n", b"1,anna,no\n1,bruno,no\n2,anna,no\n"])
def test_a_first_row_of_judgments_is_not_taken_for_the_annotators_names(data):
    with pytest.raises(Refusal, match="first row holds judgments"):
        read_judgments(data)


def test_a_folder_as_the_output_is_refused(giuria, tmp_path):
    (tmp_path / "judgments.csv").write_text("id,a,b\nx,no,no\n")
    assert giuria("gold", "judgments.csv", "--out", ".").exit_code == 1
