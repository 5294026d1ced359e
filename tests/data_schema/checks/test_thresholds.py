"""Both sides of each line between no finding, a warning and an error, on synthetic labels."""

from itertools import pairwise

import numpy as np
import pytest

from giuria_data_schema.checks import order_leaks
from giuria_data_schema.checks.check import check_task
from giuria_data_schema.checks.column_leaks import column_leaks
from giuria_data_schema.checks.features import Feature
from giuria_data_schema.checks.leaks import Leak, grouping_leak, prediction_leak, subset_leak
from giuria_data_schema.checks.overlap import Rows, find_overlap
from giuria_data_schema.checks.predictors import Performance
from giuria_data_schema.checks.texts import normalised_text
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.writing import csv_text

from ..files import posts, write_task
from .test_statistics import items_of


def verdict(leak):
    return leak and ("error" if leak.is_large else "warning")


@pytest.mark.parametrize(
    ("table", "is_range", "expected", "fixed_share"),
    [
        ([[0, 100], [500, 400]], False, "error", 0.1),  # A tenth of all items.
        ([[0, 99], [500, 401]], False, "warning", 0.099),
        ([[0, 25], [900, 75]], False, "error", 0.025),  # A quarter of one label's.
        ([[0, 0, 25], [900, 0, 75]], False, "error", 0.025),  # The gold may lack a label.
        ([[0, 24], [900, 76]], False, "warning", 0.024),
        ([[2, 118], [498, 382]], False, "error", 0.118),  # Exceptions within 2%.
        ([[3, 117], [497, 383]], False, None, None),
        ([[310, 0], [190, 200], [0, 300]], True, "error", 0.61),  # Ranges must fix over 60%.
        ([[300, 0], [190, 210], [0, 300]], True, "warning", 0),
        ([[320, 1], [170, 189], [0, 320]], True, "warning", 0),  # They may have no exception.
        ([[476, 24], [24, 476]], False, "error", 0.952),  # A near copy.
        ([[474, 26], [26, 474]], False, "warning", 0),
        ([[330, 170], [170, 330]], False, "warning", 0),  # A macro-F1 over 0.65.
        ([[320, 180], [180, 320]], False, None, None),
        ([[8, 0], [0, 8]], False, "error", 1),  # Just over the margin.
        ([[7, 0], [0, 7]], False, None, None),
    ],
)
def test_groups_by_labels(table, is_range, expected, fixed_share):
    groups, codes = items_of(table)
    leak = grouping_leak(Feature(groups, is_range), codes, 10)
    assert verdict(leak) == expected
    assert leak is None or leak.fixed_share == pytest.approx(fixed_share)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, None),
        ({"macro_f1": 0.48}, "warning"),
        ({"macro_f1": 0.47}, None),
        ({"error_reduction": 0.3}, "warning"),
        ({"accuracy_ratio": 4}, "warning"),
        ({"error_reduction": 0.9}, "error"),
        ({"error_reduction": 0.9, "evidence": 10}, None),
    ],
)
def test_predictions_of_four_labels(changes, expected):
    usual = {"macro_f1": 0.3, "accuracy": 0.5, "accuracy_ratio": 3.9, "error_reduction": 0.29, "evidence": 11}
    assert verdict(prediction_leak(Performance(chance_f1=0.25, **usual | changes), 10)) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[495, 460], [5, 40]], "error"),  # Over 85% of a small subset have one label.
        ([[492, 460], [8, 40]], None),
        ([[410, 90], [90, 410]], "error"),  # The labels predict the subset.
        ([[390, 110], [110, 390]], "warning"),
    ],
)
def test_subsets_by_labels(table, expected):
    members, codes = items_of(table)
    assert verdict(subset_leak(members == 1, codes)) == expected


def test_which_of_two_leaks_is_worse():
    warning, error = Leak(0.8, 0.05, False), Leak(0.6, 0.2, True)
    assert error.exceeds(warning) and warning.exceeds(None) and Leak(0.84, 0, False).exceeds(warning)
    assert not Leak(0.82, 0, False).exceeds(warning) and not Leak(0.5, 0, False).exceeds(error)
    rising = [warning, Leak(0.9, 0, False), error, Leak(0.5, 0.3, True)]
    assert all(low.severity < high.severity for low, high in pairwise(rising))


def rows(texts, ids=None):
    return Rows(texts, ids and Column.of(ids), texts)


@pytest.mark.parametrize(
    ("ours", "theirs", "most_natural"),
    [(200, 1000, 10), (1000, 200, 10), (20, 30, 3), (6, 30, 2), (7, 30, 3), (2, 30, 0)],
)
def test_how_many_shared_texts_are_natural(ours, theirs, most_natural):
    def is_natural(shared):
        our_texts = [f"t{n}" for n in range(ours)] * 2
        return find_overlap(
            rows(our_texts), rows([f"t{ours - shared + n}" for n in range(theirs)])
        ).is_natural

    assert is_natural(most_natural) and not is_natural(most_natural + 1)


def test_rows_match_the_first_row_with_their_id_or_text():
    ours = rows(["a", "b", "", "c", "d"], ["1", "2", "3", "4", "5"])
    theirs = rows(["other", "c", "", "a", "a", "d"], ["2", "4", "7", "8", "9", "6"])
    overlap = find_overlap(ours, theirs, np.arange(5) == 4)
    assert overlap.by_id_alone.tolist() == [-1, 0, -1, 1, -1]
    assert overlap.by_id.tolist() == [-1, -1, -1, 1, -1]
    assert overlap.by_text.tolist() == [3, -1, -1, 1, -1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ciao,  MONDO_1!", "ciao mondo_1"),
        ("Perché… no?", "perché no"),
        ("RT @a: ciao", "ciao"),
        ("ciao https://a.b/c", "ciao"),
        ("ciao [URL]", "ciao"),
        (" :-)  !", ":-) !"),
    ],
)
def test_texts_are_compared_by_their_words(text, words):
    assert normalised_text(text) == words


def mixed(size):
    return np.random.default_rng(1).integers(2, size=size)


def test_ids_sort_by_their_numbers():
    assert order_leaks.id_order(["t10", "9", "t9", "10", "9b"]).tolist() == [1, 4, 3, 2, 0]


@pytest.mark.parametrize(("start", "size"), [(0, 45), (955, 45), (400, 32), (448, 128)])
def test_a_stretch_of_one_label_is_found_anywhere(start, size):
    codes = mixed(1000)
    codes[max(start - 3, 0) : start + size + 3] = 0
    codes[start : start + size] = 1
    assert order_leaks.stretch_pattern(codes)[:3] == (1, size, size)


@pytest.mark.parametrize("lag", [1, 5, 12])
def test_a_label_that_often_repeats_at_a_distance_is_found(lag):
    draw, codes = np.random.default_rng(0), mixed(600)
    for place in range(lag, 600):
        codes[place] = codes[place - lag] ^ (draw.random() < 0.3)
    assert order_leaks.periodic_pattern(codes)


@pytest.mark.parametrize(
    "make_id",
    [
        lambda n, label: f"{n}{'7' * label}{n % 10}",
        lambda n, label: f"{n}{'ab'[label]}{n}",
        lambda n, label: f"{n}{chr(0x4E00 + 2 * (n % 100) + label)}",
        lambda n, label: f"{n}{'02'[label]}",
        lambda n, label: f"{'12'[label]}{n % 100:02}{n}",
        lambda n, label: f"10{label}{n}",
    ],
    ids=["length", "letters", "parity", "last", "first", "prefix"],
)
def test_each_form_of_ids_is_tried(make_id):
    codes = mixed(120)
    ids = [make_id(100 + 7 * place, label) for place, label in enumerate(codes.tolist())]
    assert order_leaks.id_form_pattern(ids, codes)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[700, 300], [195, 305]], (1, 500, 305)),  # The label's shares differ by 0.31.
        ([[700, 300], [205, 295]], None),
        ([[995, 0], [0, 5]], (1, 5, 5)),
    ],
)
def test_a_pattern_must_be_of_use_and_names_the_smaller_group(table, expected):
    groups, codes = items_of(table)
    pattern = order_leaks.id_form_pattern([f"000{'ab'[group]}0" for group in groups], codes)
    assert (pattern and pattern[:3]) == expected


def test_a_column_needs_more_evidence_among_many():
    cells, codes = items_of([[8, 0], [0, 8]])
    telling = {"telling": Column.of(map(str, cells))}
    constant = {f"c{number}": Column.of(["x"] * 16) for number in range(15)}
    assert [names for names, _ in column_leaks(telling, codes)] == [["telling"]]
    assert list(column_leaks(telling | constant, codes)) == []


@pytest.mark.parametrize(("agreeing", "level"), [(15, "error"), (14, "warning")])
def test_copied_texts_are_an_error_if_three_in_four_have_their_gold_label(tmp_path, agreeing, level):
    items = posts(100, seed=2)
    copies = [(f"c{n}", text, label ^ (n >= agreeing)) for n, (_, text, label) in enumerate(items[:20])]
    [finding] = check_task(write_task(tmp_path, train=copies + posts(100, seed=1), test=items))
    assert (finding.level, finding.problem.code, finding.problem.count) == (level, "text-overlap", 20)


def test_a_warning_counts_only_the_scored_items(tmp_path):
    items = sorted(posts(100, seed=2), key=lambda item: -item[2])
    task = write_task(tmp_path, test=items, split={"exclude": [item[0] for item in items[:20]]})
    [warning] = check_task(task)
    assert "30 items of which 30 are “1”, against 38% of all 80" in warning.render()


def test_an_error_names_the_column_and_the_share_that_it_fixes(tmp_path):
    items = posts(200, seed=2)
    marked = [id for id, _, label in items if label][:60]
    table = csv_text(["id", "text", "flag"], [(id, text, int(id in marked)) for id, text, _ in items])
    [error] = check_task(write_task(tmp_path, test=items, files={"test.csv": table}))
    assert "the column “flag”. That gives away the label “label” of 30% of the items" in error.render()


def test_the_first_row_counts_among_the_shared_texts():
    assert not find_overlap(rows(["a"]), rows(["a"])).is_natural


def test_the_label_of_a_single_item_in_the_context_is_an_error(tmp_path):
    items = posts(40, seed=2)
    files = {"posts.csv": csv_text(["id", "label"], [items[0][::2]])}
    task = write_task(tmp_path, test=items, files=files, track={"context": {"posts": "posts.csv"}})
    assert [(finding.level, finding.problem.code) for finding in check_task(task)] == [
        ("error", "labels-left")
    ]
