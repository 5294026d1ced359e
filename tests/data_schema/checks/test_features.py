"""What the leak checks read out of columns and graphs, on synthetic cells."""

import json

import numpy as np
import pytest

from giuria_data_schema.checks.features import column_features
from giuria_data_schema.checks.overlap import RowsCache
from giuria_data_schema.checks.sources import (
    ColumnName,
    add_column,
    edge_columns,
    extra_columns,
    joined_tables,
)
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.spec import ColumnsSpec

from ..files import write_task


def features(cells):
    cells = list(map(str, cells))
    return list(column_features(Column.of(cells), np.arange(len(cells)) % 2))


def test_spellings_of_one_value_are_one_category():
    [feature] = features(["Yes", "yes", "NA", "", "YES"])
    assert (feature.values, feature.groups.tolist()) == (["yes", ""], [0, 0, 1, 1, 0])
    assert features(["1", "1.0"]) == []


def test_the_usual_value_and_the_blank_are_features_of_their_own():
    _, usual, blank = features(["a", "b", "b", "", "c"])
    assert (usual.groups.tolist(), blank.groups.tolist()) == ([0, 1, 1, 0, 0], [0, 0, 0, 1, 0])


def test_few_numbers_are_categories_and_many_are_ranges():
    def kinds(count):
        return [(feature.is_range, feature.numbers is not None) for feature in features(range(count))]

    assert kinds(20) == [(False, True), (False, False), (True, False)]
    assert kinds(21) == [(True, False), (False, False), (True, True)]


def test_a_column_holds_numbers_if_nine_in_ten_filled_cells_do():
    cells = ["-1,5", "50 %", "2e3", ".5", *"12345", "", "", "unknown"]
    np.testing.assert_equal(features(cells)[0].numbers, [-1.5, 50, 2000, 0.5, 1, 2, 3, 4, 5, *[np.nan] * 3])
    assert features([*cells, "1e200"])[0].numbers is None


def test_free_text_gives_its_order_its_shape_and_its_common_words():
    cells = [f"x{number}" for number in range(38)] + ["bad x40 bad", "bad x41"]
    values, _, order, shape, word = features(cells)
    assert [feature.is_range for feature in (values, order, shape, word)] == [False, True, False, False]
    assert (shape.groups.tolist(), word.numbers.tolist()) == ([0] * 38 + [1, 2], [0] * 38 + [2, 1])
    assert len(features(cells[:20])) == 2
    assert len(features([*cells, "x42"])) == 4  # The word is now in under a twentieth of the cells.


def test_json_fields_are_read_with_lists_in_any_order():
    cells = [json.dumps({"a": {"b": votes}}) for votes in (["x", "y"], ["y", "x"], ["x", "x"])]
    assert features(cells)[-1].values == ["x y", "x x"]


@pytest.mark.parametrize(
    ("header", "first", "expected"),
    [("", "01", [3]), ("", "00", [0, 3]), ("", "ab", [0, 3]), ("n", "01", [0, 3])],
)
def test_only_saved_row_numbers_are_no_column(header, first, expected):
    text = csv_text(
        [header, "id", "text", "more"], [(cell, f"p{n}", "t", "m") for n, cell in enumerate(first)]
    )
    assert extra_columns(read_table(text.encode()), ColumnsSpec()) == expected


def test_cells_that_two_splits_take_from_one_column_go_together():
    columns, name = {}, ColumnName("a.csv", "note")
    for cells in (["a", ""], ["a", ""], ["b", "c"]):
        add_column(columns, name, Column.of(cells))
    assert list(columns[name]) == ["a b", "c"]


def test_a_graph_gives_each_item_its_degrees_and_its_first_edge(tmp_path):
    edges = "source,target,why\nx,y,far\nx,c,one\na,x,two\na,c,three\nx,a,four\n"
    task = write_task(tmp_path, files={"e.csv": edges}, track={"context": {"edges": {"g": "e.csv"}}})
    columns = edge_columns(RowsCache(task), Column.of("acb"), {}, {"e.csv": np.ones(5, bool)})
    assert {name.column: list(cells) for name, cells in columns.items()} == {
        "source": ["2", "0", "0"],
        "target": ["1", "2", "0"],
        "why": ["two", "one", ""],
    }


@pytest.mark.parametrize(
    ("ids", "rows", "by_chance"),
    [
        (["1", "2", "3"], [-1, -1, -1, -1], True),
        (["70", "2", "1"], [2, 1, -1, -1], False),
        (["p", "q", "w"], [-1, -1, -1, 2], False),
    ],
)
def test_equal_ids_join_different_texts_unless_they_are_row_numbers(tmp_path, ids, rows, by_chance):
    items = [(id, f"text {id}", 0) for id in "123w"]
    train = csv_text(["id", "text"], [(id, f"other {id}") for id in ids])
    task = write_task(tmp_path, test=items, files={"train.csv": train})
    own, joined = joined_tables(RowsCache(task), "main", "test", {})
    assert own.is_certain.all() and not own.by_chance and not joined.is_certain.any()
    assert (joined.rows.tolist(), joined.by_chance) == (rows, by_chance)


@pytest.mark.parametrize(("their_ids", "rows"), [("abcd", [0, 1, -1, -1]), ("", [-1, 0, -1, -1])])
def test_rows_join_by_text_with_or_without_ids(tmp_path, their_ids, rows):
    items = [(id, f"text {id}", 0) for id in "abyz"]
    train = csv_text(["id", "text"], [(id, f"text {id}") for id in their_ids])
    files = {"train.csv": train if their_ids else "text,kind\ntext b,x\ntext q,y\n"}
    _, joined = joined_tables(RowsCache(write_task(tmp_path, test=items, files=files)), "main", "test", {})
    assert joined.rows.tolist() == rows
