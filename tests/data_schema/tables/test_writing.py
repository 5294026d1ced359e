"""Guarded CSV holds no formula whichever separator opens it, and exact formats change nothing."""

import csv
import io
import json
import re
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from giuria_data_schema.tables.writing import csv_text, json_lines_text, spreadsheet_text, unguarded_text

TRICKY = st.text(";|,\t\r\n\"' \u00a0\ufeff=+-@＝＠x2", max_size=8)


def fields(text, separator):
    """What a reader that honours quotes finds, and what one finds that takes them for text."""
    for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
        yield from row
    if separator != ",":
        yield from (field.lstrip('"') for field in re.split(f"[{separator}\r\n]", text))


@given(TRICKY, TRICKY, st.sampled_from(",;|\t"))
@example("team", "x;=2+2;", ";")
@example("team", 'x;"=2+2";', ";")
@example("team", "x|+2+2", "|")
@example("team", "x\n@SUM(1)", ";")
@example("team", "\t=2+2", "\t")
@example("team", "x; ＝2+2", ";")
def test_no_field_is_a_formula_under_any_separator(first, second, separator):
    text = csv_text(["a", second], [[first, second], [second, first]], spreadsheet_safe=True)
    for field in fields(text, separator):
        field = unicodedata.normalize("NFKC", field).lstrip().lstrip("\ufeff")
        # A signed number may stand alone, or end where a quote makes the rest no formula.
        assert not field.startswith(tuple("=+-@")) or re.match(r'[+-]2+($|"?,")', field)


@given(TRICKY)
def test_the_guard_can_be_undone_exactly(cell):
    assert unguarded_text(spreadsheet_text(cell)) == cell


@pytest.mark.parametrize(
    "cell",
    ['Università, "Città"', "-1001234567890123456", "[-0.2, -0.1]", "a; b = c", "l'uno\ndue", "a@b.it"],
)
def test_harmless_text_and_numbers_parse_back(cell):
    text = csv_text(["a", "b"], [[cell, cell]], spreadsheet_safe=True)
    assert list(csv.reader(io.StringIO(text, newline="")))[1] == [cell, cell]


def test_a_signed_number_does_not_join_the_next_cell_in_a_formula():
    assert csv_text(["id", "text"], [[-1, "2+A1"]], spreadsheet_safe=True) == 'id,text\n"-1","2+A1"\n'


def test_json_lines_are_exact_and_one_line_a_row():
    cells = ["x;=2+2;", 'è "così"\r\n', "a\u2028b\x85c"]
    lines = json_lines_text(["id", "text"], enumerate(cells)).splitlines()
    assert list(map(json.loads, lines)) == [{"id": n, "text": cell} for n, cell in enumerate(cells)]
