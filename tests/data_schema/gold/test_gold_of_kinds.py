"""Gold of every kind without a task."""

import pytest

from giuria_data_schema import read_gold, read_run
from tests.data_schema.files import codes, refusal


def gold_of(*cells):
    return b"id\tlabel\n" + "".join(f"p{at}\t{cell}\n" for at, cell in enumerate(cells)).encode()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (['["a", "b"]', "[]", '["a"]'], "set"),
        (["a|b", "a", "b"], "set"),
        (["[0.2, 0.8]", "[1.0, 0.0]"], "distribution"),
        (['{"a": 0.2, "b": 0.8}', '{"a": 1}'], "distribution"),
        (["2.5", "3,25"], "number"),
        ([number / 7 for number in range(6000)], "number"),
        ([[number / 7000, 1 - number / 7000] for number in range(6000)], "distribution"),
        (["[]", "[84, 85, 86]"], "spans"),
        (["[[0, 4]]", "[]"], "spans"),
        (['["O", "B-PER"]', '["O", "O"]'], "tags"),
    ],
)
def test_a_column_that_is_not_single_labels_names_the_kind_to_use(cells, kind):
    assert f"--kind {kind}" in str(refusal(read_gold, gold_of(*cells)))


@pytest.mark.parametrize(
    ("kind", "cells", "values", "answers"),
    [
        ("set", ['["b", "a"]', "[]", "B|c"], ("a", "B", "c"), [[1, 1, 0], [0, 0, 0], [0, 1, 1]]),
        ("number", ["2,5", "-1"], (), [2.5, -1]),
        ("distribution", ["[0.25, 0, 0.75]", "[0, 1, 0]"], ("0", "1", "2"), [[0.25, 0, 0.75], [0, 1, 0]]),
        ("distribution", ['{"yes": 0.25, "no": 0.75}', "yes"], ("no", "yes"), [[0.75, 0.25], [0, 1]]),
        ("distribution", ["0.25", "1"], ("0", "1"), [[0.75, 0.25], [0, 1]]),
        ("distribution", ["1", "1"], ("0", "1"), [[0, 1], [0, 1]]),
        ("distribution", ["2", "0", "1"], ("0", "1", "2"), [[0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    ],
)
def test_the_values_are_those_of_the_file(kind, cells, values, answers):
    for data in (gold_of(*cells), gold_of(*cells).partition(b"\n")[2]):
        gold = read_gold(data, kind=kind)
        assert (gold.items.labels, gold.answers.tolist()) == (values, answers)


@pytest.mark.parametrize("label", [None, "p", ["p_no", "p_yes"]])
def test_one_column_a_value(label):
    gold = read_gold(b"id,text,p_no,p_yes\nx1,hi,0.25,0.75\nx2,ho,1,0\n", kind="distribution", label=label)
    assert (gold.items.labels, gold.answers.tolist()) == (("no", "yes"), [[0.25, 0.75], [1, 0]])
    assert read_run(b"id,p_yes,p_no\nx2,0.5,0.5\nx1,0,1\n", gold.items).tolist() == [[1, 0], [0.5, 0.5]]


def test_a_slice_is_no_value_of_a_set():
    gold = read_gold(b"id,b,a,new\nx1,1,0,1\nx2,1,1,0\n", kind="set", columns=["new"])
    assert gold.items.labels == ("b", "a")
    assert read_run(b"id,label\nx1,a\nx2,[]\n", gold.items).tolist() == [[False, True], [False, False]]


def test_several_labels():
    gold = read_gold(b"id,V,A,D\nx1,1.5,2,9\nx2,3,4.5,9\n", kind="number", label=["A", "V"])
    assert gold.answers.tolist() == [(2, 1.5), (4.5, 3)]
    assert read_run(b"id,V,A,D\nx2,1,2,3\nx1,4,5,6\n", gold.items).tolist() == [(5, 4), (2, 1)]


def test_absent_classes_and_invalid():
    gold = read_gold(
        gold_of("pro", "-", "con", "neither"), absent="-", classes=["PRO", "con"], invalid="wrong"
    )
    assert gold.scored.tolist() == [True, False, True, True]
    assert gold.items.kind.averaged == ("con", "pro")
    assert read_run(gold_of("-", "pro", "sorry", "con"), gold.items).tolist() == [3, 2, 4, 0]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"classes": ["c"]}, "unknown-class"),
        ({"kind": "sets"}, "bad-value"),
        ({"kind": "number", "invalid": "wrong"}, "key-and-kind"),
        ({"kind": "number"}, "not-a-number"),
        ({"label": ["label", "other"]}, "missing-column"),
        ({"values": ["a", "c"]}, "unknown-label"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, code):
    assert codes(refusal(read_gold, gold_of("a", "b"), **options)) == [code]


@pytest.mark.parametrize(
    ("cell", "code"), [("anger,joy", "label-lists"), ("nan", "stray-label"), ("joy|angre", "stray-label")]
)
def test_a_stray_member_of_a_set_is_no_value(cell, code):
    (problem,) = refusal(
        read_gold, gold_of(*["anger|joy", "[]", "joy"] * 9, cell, "anger"), kind="set"
    ).problems
    assert (problem.code, problem.lines) == (code, (29,))


def test_objects_that_agree_on_the_order_of_the_values_set_it():
    gold = read_gold(gold_of('{"not": 0.5, "hate": 0.5}', '{"not": 1, "hate": 0}'), kind="distribution")
    assert gold.items.labels == ("not", "hate")


def test_several_labels_with_one_column_a_value_each():
    gold = read_gold(b"id,a_0,a_1,b_x,b_y\nx1,0.25,0.75,1,0\n", kind="distribution", label=["a", "b"])
    assert (gold.answers["a"].tolist(), gold.items.kind.parts["b"].values) == ([[0.25, 0.75]], ("x", "y"))


def test_the_combinations_are_those_of_the_whole_gold():
    data = b"id,irony,sarcasm,part\nx1,0,0,a\nx2,1,1,a\nx3,1,0,b\n"
    items = read_gold(data, label=["irony", "sarcasm"], where={"part": "a"}).items
    assert items.kind.combinations == ((0, 0), (1, 0), (1, 1))
    run = read_run(b"id,irony,sarcasm\nx1,0,1\nx2,1,0\n", items)
    assert items.kind.combination_codes(run).tolist() == [3, 1]
