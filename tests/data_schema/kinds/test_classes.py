"""Which values of a gold are classes. All the data is synthetic."""

import numpy as np
import pytest

from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.tables.writing import csv_text

from ..files import codes, refusal

BINARY = ["0"] * 400 + ["1"] * 294
WORDS = ["yes"] * 60 + ["no"] * 140
SENTIMENT = ["positive"] * 50 + ["negative"] * 30 + ["neutral"] * 90


def gold_of(labels, name="label"):
    return csv_text(["id", name], [(f"p{row}", label) for row, label in enumerate(labels)]).encode()


@pytest.mark.parametrize(
    ("common", "stray"),
    [
        *(
            (BINARY, stray)
            for stray in ["?", "-", "n/a", "NA", "#N/A", "label", "O", "l", "yes", "11", "01", "1."]
        ),
        *(
            (WORDS, stray)
            for stray in ["?", "??", "–", "N/A", "nan", "Label", "yse", "noo", "yes.", "y", "1"]
        ),
        *((SENTIMENT, stray) for stray in ["postive", "negatvie", "neutrall", "positivo", "pos", "#VALUE!"]),
        (["not hate"] * 9 + ["hate"] * 5, "not_hate"),
        (list("01010"), "?"),
        (["0"] * 400 + ["1"] * 294, "-1"),
        (list("01234") * 40, "-100"),
        ([f"class_{n}" for n in range(150) for _ in range(1 + 60 // (n + 1))], "?"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_stray_value_is_refused_with_its_line_unless_it_is_declared_a_class(common, stray):
    gold = gold_of([*common[:3], stray, *common[3:]])
    [problem] = refusal(read_gold, gold).problems
    assert (problem.code, problem.lines, problem.examples) == ("stray-label", (5,), (stray,))
    assert "--as-classes" in problem.render()
    assert stray in read_gold(gold, as_classes=True).items.labels


@pytest.mark.parametrize(
    "labels",
    [
        [*BINARY, "2"],
        ["1"] * 400 + ["0"] * 260 + ["-1"] * 35,
        ["1"] * 400 + ["-1"] * 3,
        ["1"] * 400 + ["0"] * 260 + ["-2"] * 30 + ["-1"],
        ["1", "1", "1", "0", "0", "-1"],
        [*BINARY, "7"],
        ["NHS"] * 400 + ["HS"] * 4,
        ["amoral"] * 400 + ["moral"] * 4,
        [*WORDS, "maybe"],
        [*WORDS, "none"],
        [*SENTIMENT, "mixed"],
        ["pos"] * 40 + ["neg"] * 30 + ["neu"],
        ["ham"] * 40 + ["spam"] * 30 + ["scam"],
        ["en"] * 40 + ["it"] * 30 + ["es"],
        ["male"] * 40 + ["other"] * 30 + ["female"],
        ["moral"] * 40 + ["other"] * 30 + ["amoral"],
        ["race"] * 40 + ["gender"] * 30 + ["class"],
        ["O"] * 90 + ["B-LOC"] * 30 + ["I-LOC", "B-PER"],
        ["type_a"] * 40 + ["other"] * 30 + ["type_b"],
        ["classA"] * 40 + ["other"] * 30 + ["classB"],
        ["A"] * 40 + ["B"] * 30 + ["C", "A+"],
        ["+"] * 40 + ["0"] * 30 + ["-"],
        ["hate"] * 4 + ["-"] * 30,
        ["NN"] * 40 + ["VB", "DT", "IN", "JJ"] * 9 + [",", ".", "NNS"],
        ["eng", "ita", "deu", "fra", "spa"] * 9 + ["nan"],
        ["NA"] * 60 + ["born_in"] * 20 + ["works_for"] * 9,
        ["1.1 threats", "1.2 incitement", "2. insults, slurs"] * 9 + ["4.2 other"],
        ["[pos]"] * 9 + ["[neg]"] * 5,
        ["❤"] * 40 + ["😂"] * 30 + ["🔥"],
        [str(n) for n in range(200) for _ in range(1 + 200 // (n + 1))],
        [
            f"topic{a}{b}"
            for n, a in enumerate("abcdefghij")
            for b in "klmnopqrst"
            for _ in range(1 + 40 * (n < 1))
        ],
        ["Ireland"] * 90 + ["Zambia"] * 60 + ["Iceland", "Gambia", "Peru", "Chad", "Fiji", "Togo"],
    ],
    ids=lambda labels: f"{labels[0]} and {labels[-1]}",
)
def test_a_class_that_is_merely_rare_is_kept(labels):
    assert set(read_gold(gold_of(labels)).items.labels) == set(labels)


def test_a_header_repeated_in_other_letters_is_no_class_but_a_class_may_bear_its_columns_name():
    rows = "p1,hate\np2,none\np3,none\np4,none\np5,abuse\n"
    assert read_gold(f"id,hate\n{rows}".encode()).items.labels == ("abuse", "hate", "none")
    assert refusal(read_gold, f"id,kind\n{rows}ID,Kind\np6,none".encode()).problems[0].lines == (7,)


@pytest.mark.parametrize(
    "labels",
    [
        [f"{value:.4f}" for value in np.random.default_rng(0).normal(3, 1, 300)],
        ["0", "0.333", "0.667", "1"] * 30,
        ["0,5", "1,5", "2"] * 5,
        [*BINARY, "0.5"],
        ["1e-05", "0", "NA", "0.2"],
    ],
    ids=lambda labels: labels[-1],
)
def test_real_numbers_are_no_classes(labels):
    assert codes(refusal(read_gold, gold_of(labels)))[0] == "real-numbers"
    assert len(read_gold(gold_of(labels), as_classes=True).items.labels) == len(set(labels))


@pytest.mark.parametrize(
    "cell",
    [
        '["yes", "no"]',
        "['yes', 'no']",
        "[yes, no]",
        "[]",
        "[0, 1]",
        "[0 1]",
        '{"a": 1}',
        "yes,no",
        "no|yes",
        "no yes",
    ],
)
def test_several_labels_in_a_cell_are_no_class(cell):
    [problem] = refusal(read_gold, gold_of([cell, *WORDS])).problems
    assert (problem.code, problem.lines) == ("label-lists", (2,))


def test_a_list_of_one_label_is_that_label():
    gold = read_gold(gold_of(['["rude"]', "['calm']", "Calm", '[ "rude" ]']))
    assert (gold.items.labels, gold.answers.tolist()) == (("Calm", "rude"), [1, 0, 0, 1])
    assert read_gold(b'{"a": [2], "b": [10], "c": [2]}').items.labels == ("2", "10")


def test_a_stray_value_in_rows_that_are_not_scored_is_only_left_out():
    gold = b"id,label,part\na,0,dev\nb,1,dev\nc,?,test\nd,2,test\n"
    assert read_gold(gold, where={"part": "dev"}).items.labels == ("0", "1", "2")
    assert refusal(read_gold, gold, where={"part": "test"}).problems[0].lines == (4,)


def test_percentages_with_decimals_are_real_numbers():
    [problem] = refusal(read_gold, gold_of([f"{n / 8}%" for n in range(1, 40, 2)])).problems
    assert "real number" in problem.render()


@pytest.mark.parametrize(
    "stray", ["**odio**", "<b>odio</b>&nbsp;", "\x1b[32modio\x1b[0m", "odio\tnote", "odio\nnote"]
)
def test_a_label_left_in_markup_is_no_class(stray):
    labels = [stray, *["odio"] * 9, *["neutro"] * 20, "<s>", "</s>"]
    gold = "id,label\n" + "".join(f't{n},"{label}"\n' for n, label in enumerate(labels))
    [problem] = refusal(read_gold, gold.encode()).problems
    assert (problem.code, problem.lines, problem.count) == ("stray-label", (2,), 1)
