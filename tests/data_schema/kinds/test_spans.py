import json

import pytest

from giuria_data_schema.gold.items import Items
from giuria_data_schema.kinds.spans import MOST_SPANS, SpansKind
from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.tables.writing import csv_text

from ..files import codes, refusal

UNTYPED, TYPED = SpansKind(), SpansKind(("person", "place"))
TEXT = "😀 Ada in Rome"


def read(kind, *cells, text=TEXT):
    ids = [f"p{number}" for number in range(len(cells))]
    items = Items(ids, "id", "spans", kind, texts=[text] * len(ids))
    return read_run(csv_text(["id", "spans"], zip(ids, cells, strict=True)).encode(), items).tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "[2, 3, 4, 9, 10, 11, 12]",
        "[12,9,10,11,2,3,4,4]",
        "[2.0, 3.0, 4.0, 9.0, 10.0, 11.0, 12.0]",
        "[ 2  3  4  9\n 10 11 12]",
        "[ 2.  3.  4.  9. 10. 11. 12.]",
        "{2, 3, 4, 9, 10, 11, 12}",
        "array([ 2,  3,  4,  9, 10, 11, 12], dtype=int32)",
        "[[9, 13], [2, 5], [2, 5]]",
        "[(2, 5), (9, 13)]",
        "((2, 5), (9, 13),)",
        "[(np.int64(2), np.int64(5)), (np.int64(9), np.int64(13))]",
        "[[ 2  5]\n [ 9 13]]",
        "[array([2, 5]), array([ 9, 13])]",
        '[{"start": 2, "end": 5}, {"end": "13", "start": "9", "text": "Rome"}]',
        "[{'start': 2, 'end': 5, 'label': 'toxic'}, {'start': 9, 'end': 13, 'label': None}]",
    ],
)
def test_each_spelling_gives_the_same_spans(cell):
    assert read(UNTYPED, cell, "[]", "set()") == [((2, 5, 0), (9, 13, 0)), (), ()]


@pytest.mark.parametrize(
    "cell",
    [
        '[[2, 5, "place"], [2, 13, "person"]]',
        "[(2, 13, 'PERSON'), (2, 5, 'Place')]",
        '[{"start": 2, "end": 5, "label": "place"}, {"start": 2, "end": 13, "labels": ["person"]}]',
    ],
)
def test_typed_spans_may_overlap(cell):
    assert read(TYPED, cell) == [((2, 5, 1), (2, 13, 0))]


def test_spans_that_touch_stay_apart_and_an_only_type_need_not_be_written():
    assert read(SpansKind(("toxic",)), "[[0, 2], [2, 5]]", "[0, 1]") == [((0, 2, 0), (2, 5, 0)), ((0, 2, 0),)]


@pytest.mark.parametrize(
    ("kind", "cell", "code"),
    [
        (UNTYPED, "", "empty-answer"),
        (UNTYPED, "[13]", "span-past-end"),
        (UNTYPED, "[[0, 14], [1, 2]]", "span-past-end"),
        (UNTYPED, "[[0, 1e30]]", "span-past-end"),
        (UNTYPED, "[[5, 2]]", "reversed-span"),
        (UNTYPED, "[[5, 5]]", "reversed-span"),
        (UNTYPED, "[-1, 0]", "negative-offset"),
        (UNTYPED, "[[3, -1]]", "negative-offset"),
        *(
            (UNTYPED, cell, "not-spans")
            for cell in (
                *("Rome", "7", "[1.5]", "[true]", "[NaN]", "[1, [2, 3]]", "[[1, 2], 3]", "[[1]]", "[1, 2"),
                *("[1] [2]", '[{"start": 1}]', "[[1, 2, 3, 4]]", "[0 1 ... 8 9]", "[" * 5000, "[0-4]"),
            )
        ),
        (TYPED, '[[2, 5, "animal"]]', "unknown-type"),
        (TYPED, "[[2, 5]]", "missing-type"),
        (TYPED, "[2, 3]", "missing-type"),
        (UNTYPED, '[[2, 5, "person"], [9, 13, "place"]]', "undeclared-types"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_answer_gets_its_line_and_a_fix(kind, cell, code):
    (problem,) = refusal(read, kind, "[]", cell, "[]").problems
    assert (problem.code, problem.lines, bool(problem.fix)) == (code, (3,), True)


def test_each_row_is_checked_against_its_own_text_in_any_order():
    items = Items(["short", "long"], "id", "spans", UNTYPED, texts=["ab", "abcdef"])
    assert read_run(b"long\t[5]\nshort\t[1]\n", items).tolist() == [((1, 2, 0),), ((5, 6, 0),)]
    assert refusal(read_run, b"long\t[1]\nshort\t[5]\n", items).problems[0].lines == (2,)


def test_the_number_of_spans_is_bounded():
    text, offsets = "a" * 3 * MOST_SPANS, range(0, 2 * MOST_SPANS + 1, 2)
    assert len(read(UNTYPED, json.dumps([*offsets[1:]]), text=text)[0]) == MOST_SPANS
    assert codes(refusal(read, UNTYPED, json.dumps([*offsets]), text=text)) == ["too-many-spans"]


def test_a_run_of_bare_starts_and_ends_is_not_taken_for_offsets():
    pairs = [f"[{start}, 12]" for start in range(6)]
    assert codes(refusal(read, UNTYPED, *pairs, "[]", "[3, 4]")) == ["ambiguous-spans"]
    assert read(UNTYPED, *pairs, "[1, 2, 3]")[0] == ((0, 1, 0), (12, 13, 0))


def test_stored_spans_still_load():
    stored = bytes.fromhex("7801636260606002621000d1ac40cc0865170882580c0c0005650091")
    assert TYPED.from_bytes(stored).tolist() == [((2, 5, 1), (2, 70000, 0)), ()]


def test_a_text_is_cut_at_every_edge_of_gold_and_run():
    assert TYPED.marked(TEXT, ((2, 5, 0), (9, 13, 1)), ((2, 8, 0), (4, 8, 1))) == [
        ("😀 ", (), ()),
        ("Ad", ("person",), ("person",)),
        ("a", ("person",), ("person", "place")),
        (" in", (), ("person", "place")),
        (" ", (), ()),
        ("Rome", ("place",), ()),
    ]
