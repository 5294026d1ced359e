"""Every spelling of a set, a distribution and a number, what is refused, and the stored bytes."""

import random
import struct
import zlib

import numpy as np
import pytest

from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.kinds.decimals import number_in, numbers_in
from giuria_data_schema.kinds.distribution import DistributionKind
from giuria_data_schema.kinds.joint import JointKind, Rule
from giuria_data_schema.kinds.number import NumberKind
from giuria_data_schema.kinds.sets import SetKind
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.writing import csv_text

SET = SetKind(("insult", "hate speech", "l'odio"))
THREE = DistributionKind(("no", "maybe", "yes"))
TWO = DistributionKind(("no", "yes"))
RATING = NumberKind(range=(1, 5))
IRONY = JointKind(
    parts={"irony": LabelKind(("0", "1")), "sarcasm": LabelKind(("0", "1"))},
    rules=(Rule("sarcasm", 1, (("irony", 1),), needed=False, exclusive=True),),
)


def table_of(columns):
    rows = [(f"p{number}", *row) for number, row in enumerate(zip(*columns.values(), strict=True))]
    return read_table(csv_text(["id", *columns], rows).encode())


def read(kind, *cells):
    answers, problems = kind.read(table_of({"label": cells}), "label")
    assert not problems
    return answers.tolist()


def flaws(kind, columns):
    return [(problem.code, problem.lines) for problem in kind.read(table_of(columns), "label")[1]]


@pytest.mark.parametrize(
    "cell",
    [
        '["hate speech", "l\'odio"]',
        '["l\\u0027odio","Hate Speech"]',
        "['hate speech', \"l'odio\"]",
        "('hate speech', 'l\\'odio',)",
        "{\"l'odio\", 'hate speech'}",
        "['hate speech' \"l'odio\"]",
        "[np.str_('hate speech'), np.str_(\"l'odio\")]",
        "array(['hate speech', \"l'odio\"], dtype=object)",
        "hate speech|l'odio",
        "l'odio | hate speech | l'odio",
    ],
)
def test_spellings_of_a_set(cell):
    assert read(SET, cell) == [[False, True, True]]


def test_sets_of_one_and_of_none():
    assert read(SET, "insult", "[insult]", "('insult',)") == [[True, False, False]] * 3
    assert read(SET, "[]", "[ ]", "()", "set()") == [[False] * 3] * 4
    assert read(SetKind(("1.1", "1.10", "2")), "[1.10, 2.0]") == [[False, True, True]]


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("", "empty-label"),
        ('["insult", "joy"]', "unknown-label"),
        ("insult|", "unknown-label"),
        ("nan", "unknown-label"),
        ('["insult"', "not-a-list"),
        ('[["insult"]]', "not-a-list"),
        ("[" * 5000 + "]" * 5000, "not-a-list"),
        ('{"insult": 1}', "not-a-list"),
        ("[0, 1, 0]", "indicators"),
        ("insult|" * 20_000, "long-answer"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_set_gets_its_line(cell, code):
    assert flaws(SET, {"label": ["[]", cell, "insult"]}) == [(code, (3,))]


def test_indicators_are_not_taken_for_values_that_are_numbers():
    assert flaws(SetKind(("0", "1", "2")), {"label": ["[0, 1]", "[0, 1, 1]"]}) == [("indicators", (3,))]


@pytest.mark.parametrize("prefix", ["", "label_"])
def test_a_set_in_one_column_a_value_in_any_order(prefix):
    columns = {"l'odio": ["1", "0"], "Insult": ["0.0", "True"], "hate_speech": ["FALSE", "0"]}
    columns = {prefix + name: cells for name, cells in columns.items()}
    assert SET.read(table_of(columns), "label")[0].tolist() == [[False, False, True], [True, False, False]]
    assert flaws(SET, columns | {prefix + "Insult": ["0.7", ""]}) == [("not-0-or-1", (2, 3))]


@pytest.mark.parametrize(
    "cell",
    [
        "[0.25, 0, 0.75]",
        "[.25,0.0,7.5e-1]",
        "(0.25, 0.0, 0.75)",
        "[0.25 0.   0.75]",
        "[0,25; 0; 0,75]",
        "[np.float32(0.25), np.float32(0.0), np.float32(0.75)]",
        "tensor([0.2500, 0.0000, 0.7500])",
        '{"yes": 0.75, "no": 0.25}',
        "{'YES': 0.75, 'maybe': 0, 'no': np.float64(0.25)}",
        "0.25 0 0.75",
    ],
)
def test_spellings_of_a_distribution(cell):
    assert read(THREE, cell) == [[0.25, 0, 0.75]]
    assert read(THREE, "maybe", cell, '["yes"]') == [[0, 1, 0], [0.25, 0, 0.75], [0, 0, 1]]


def test_one_number_is_the_second_of_two_values():
    assert read(TWO, "0.75", "0,25", "1", "no") == [[0.25, 0.75], [0.75, 0.25], [0, 1], [1, 0]]
    assert read(TWO, "1", "0") == [[0, 1], [1, 0]]


def test_a_whole_number_is_a_label_unless_the_column_holds_probabilities():
    kind = DistributionKind(("1", "2"))
    assert read(kind, "1", "2") == [[1, 0], [0, 1]]
    assert read(kind, "1.0", "0.75") == [[0, 1], [0.25, 0.75]]


def test_a_sum_within_two_hundredths_is_rescaled():
    assert np.allclose(
        read(THREE, "[0.5, 0.3, 0.18]", "[0.5, 0.3, 0.22]"),
        [np.array([0.5, 0.3, 0.18]) / 0.98, np.array([0.5, 0.3, 0.22]) / 1.02],
        rtol=0,
        atol=1e-15,
    )


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("", "empty-label"),
        ("[0.5, 0.3, 0.179]", "bad-sum"),
        ("[0.5, 0.3, 0.221]", "bad-sum"),
        ("[0.5, 0.5]", "wrong-length"),
        ("[]", "wrong-length"),
        ("0.5", "wrong-length"),
        ("[NaN, 0.5, 0.5]", "not-a-number"),
        ("[1e999, -1e999, 1]", "not-a-number"),
        ("[-0.2, 0.6, 0.6]", "out-of-range"),
        ("[20, 30, 50]", "out-of-range"),
        ('{"no": 0.5, "never": 0.5}', "unknown-label"),
        ('{"no": 0.5, "NO": 1}', "unknown-label"),
        ("never", "not-a-distribution"),
    ],
)
def test_a_faulty_distribution_gets_its_line(cell, code):
    assert flaws(THREE, {"label": ["[1, 0, 0]", cell, "[0, 1, 0]"]}) == [(code, (3,))]


def test_a_distribution_in_declared_columns():
    kind = DistributionKind(("no", "yes"), columns=("a", "b"))
    assert kind.read(table_of({"b": ["0,75"], "a": ["0,25"]}), "label")[0].tolist() == [[0.25, 0.75]]
    assert kind.read(table_of({"b": ["0.75"]}), "label")[0].tolist() == [[0.25, 0.75]]
    assert kind.columns_in(table_of({"a": ["0.75"]}), "label") is None
    columns = {"a": ["0.5", "", "nan", "0.1"], "b": ["0.5", "1", "1", "0.1"]}
    assert flaws(kind, columns) == [("empty-label", (3,)), ("not-a-number", (4,)), ("bad-sum", (5,))]


def test_spellings_of_a_number():
    cells = ["2.5", "2,5", "+2.50", "25e-1", "2,5E+00", "[2.5]", "np.float64(2.5)"]
    assert read(RATING, *cells) == [2.5] * 7
    assert [read(RATING, cell) for cell in cells] == [[2.5]] * 7
    assert read(NumberKind(), "−0,5", "'-0,5", "3,125") == [-0.5, -0.5, 3.125]


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("", "empty-label"),
        ("NaN", "not-a-number"),
        ("inf", "not-a-number"),
        ("1_0", "not-a-number"),
        ("1.234,5", "not-a-number"),
        ("2 3", "not-a-number"),
        ("5.01", "out-of-range"),
        ("0.99", "out-of-range"),
        ("1,234", "thousands"),
    ],
)
def test_a_faulty_number_gets_its_line(cell, code):
    assert flaws(RATING, {"label": ["1", cell, "5.0"]}) == [(code, (3,))]


def test_a_number_without_a_range_is_still_bounded():
    assert flaws(NumberKind(), {"label": ["-1e15", "1e16", "1e999"]}) == [("out-of-range", (3, 4))]


def test_absent_and_unreadable_labels_have_codes_of_their_own_and_notes():
    kind = LabelKind(("a", "b"), absent="none", invalid="wrong")
    answers = read(kind, "b", "None", "I cannot help with that", "", "a")
    assert answers == [1, 2, 3, 3, 0]
    unreadable, absent = map(str, kind.notes(np.array(answers)))
    assert "(2 of 5)" in unreadable
    assert "“none” (1 of 5)" in absent


def test_gold_may_not_be_unreadable_and_its_absent_rows_are_unused():
    kind = LabelKind(("a", "b"), absent="none", invalid="wrong")
    _, used, problems = kind.read_truth(table_of({"label": ["b", "none", "c"]}), "label")
    assert (used.tolist(), [problem.lines for problem in problems]) == ([True, False, True], [(4,)])


def test_a_column_without_one_readable_label_is_refused_even_if_unreadable_is_wrong():
    assert flaws(LabelKind(("a", "b"), invalid="wrong"), {"label": ["0.3", "0.9"]}) == [
        ("probabilities", (2, 3))
    ]


def test_a_forbidden_combination_is_accepted_with_a_note():
    answers, problems = IRONY.read(table_of({"sarcasm": "0110", "irony": "0011"}), "")
    assert not problems
    assert IRONY.combinations == ((0, 0), (1, 0), (1, 1))
    assert IRONY.combination_codes(answers).tolist() == [0, 3, 2, 1]
    assert "forbids (1 of 4)" in str(*IRONY.notes(answers))


def test_a_fault_among_several_labels_names_its_label():
    (problem,) = IRONY.read(table_of({"irony": "01", "sarcasm": "02"}), "")[1]
    assert problem.render().startswith("Line 3: “sarcasm”: The label is not")


MIXED = JointKind(parts={"a": LabelKind(("x", "y")), "b": RATING, "c": SET, "d": THREE})
WIDE = SetKind(tuple(f"v{number}" for number in range(70)))


@pytest.mark.parametrize(
    "kind", [SET, WIDE, THREE, RATING, IRONY, MIXED, DistributionKind(("n", "y"), columns=("p", "q"))]
)
def test_answers_survive_writing_storing_and_factorising(kind):
    answers = kind.sample(80)
    again, problems = kind.read(table_of(kind.write(answers, "label")), "label")
    assert not problems
    assert kind.equal(again, answers).all()
    assert kind.equal(kind.from_bytes(kind.to_bytes(answers)), answers).all()
    distinct, (first, second) = kind.factorise(answers[:30], answers[::-1])
    assert kind.equal(distinct[first], answers[:30]).all()
    assert kind.equal(distinct[second], answers[::-1]).all()
    assert kind.equal(distinct, kind.factorise(answers)[0]).all()


@pytest.mark.parametrize(
    ("kind", "answers", "raw"),
    [
        (SetKind(tuple("abcdefghi")), np.eye(9, dtype=bool)[[0, 8, 3]], bytes([128, 0, 0, 128, 16, 0])),
        (TWO, np.array([[0.1, 0.9], [1, 0]]), struct.pack("<4d", 0.1, 0.9, 1, 0)),
        (RATING, np.array([1.1, 5]), struct.pack("<2d", 1.1, 5)),
    ],
)
def test_the_stored_bytes_never_change(kind, answers, raw):
    assert zlib.decompress(kind.to_bytes(answers)) == raw
    assert np.array_equal(kind.from_bytes(zlib.compress(raw)), answers)


def test_the_stored_bytes_of_several_labels_never_change():
    parts = [zlib.compress(struct.pack("<3h", *codes)) for codes in [(1, 1, 0), (0, 1, 0)]]
    stored = b"".join(struct.pack("<I", len(part)) + part for part in parts)
    assert IRONY.from_bytes(stored).tolist() == [(1, 0), (1, 1), (0, 0)]


def test_objects_are_read_by_their_keys_whatever_their_order():
    first, other = '{"yes": 0.5, "no": 0.125, "maybe": 0.375}', '{"yes": 0.5, "maybe": 0.125, "no": 0.375}'
    assert read(THREE, first, first) == [[0.125, 0.375, 0.5]] * 2
    assert read(THREE, first, other) == [[0.125, 0.375, 0.5], [0.375, 0.125, 0.5]]


@pytest.mark.parametrize("cell", ["[0, 0, ]1", "0[.5, 0.5, 0]", "[0.5, , 0.5]", "[0.2 5, 0.75, 0]"])
def test_a_broken_list_among_plain_ones_is_refused(cell):
    assert flaws(THREE, {"label": ["[1, 0, 0]", cell]})[0][1] == (3,)


def test_numbers_read_together_are_exactly_those_read_one_by_one():
    draw = random.Random(0)
    cells = [
        "".join(draw.choices("0123456789" * 3 + ".,-e+ ", k=draw.randrange(19))).strip()
        for _ in range(20_000)
    ]
    cells += [f"{draw.uniform(-9, 9):.{draw.randrange(17)}f}" for _ in range(20_000)]
    assert np.array_equal(numbers_in(cells), list(map(number_in, cells)), equal_nan=True)


def test_rows_stay_distinct_when_their_hashes_collide(monkeypatch):
    monkeypatch.setattr("giuria_data_schema.kinds.per_value._row_hashes", lambda rows: np.zeros(len(rows)))
    answers = np.array([[0.25, 0.75], [1, 0], [0.25, 0.75]])
    distinct, (indices,) = TWO.factorise(answers)
    assert (len(distinct), distinct[indices].tolist()) == (2, answers.tolist())
