"""JSON Lines of one shape give the same table as when each record is parsed."""

import json

import pytest

from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.uniform_json import uniform_records
from tests.data_schema.files import refusal

LINES = [
    json.dumps(
        {"id": 10**18 + at, "text": f" é, {at}: ", "kinds": ["a", "b"][: at % 3], "p": {"x": at / 8}},
        ensure_ascii=False,
    )
    for at in range(900)
]


def data(lines):
    return "\n".join([*lines, ""]).encode()


@pytest.mark.parametrize(
    ("at", "line"),
    [
        (1, LINES[1]),
        (500, ""),
        (0, '{"extra": 1, "id": 7}'),
        (500, '{"id": 7, "text": "a\\"b", "kinds": null, "p": true}'),
        (899, '{"text": "t", "id": "7", "kinds": [], "p": 1}'),
    ],
)
def test_the_table_is_the_same(monkeypatch, at, line):
    assert uniform_records(data(LINES), 1).keys == ("id", "text", "kinds", "p")
    monkeypatch.setattr("giuria_data_schema.tables.files.PIECE", 16_000)
    text = data([*LINES[:at], line, *LINES[at + 1 :]])
    quick = read_table(text)
    monkeypatch.setattr("giuria_data_schema.tables.json_records.uniform_records", lambda block, line: None)
    parsed = read_table(text)
    assert (quick.to_dict(), quick.lines.tolist()) == (parsed.to_dict(), parsed.lines.tolist())


def test_a_broken_line_among_them_is_refused_with_its_number():
    broken = [*LINES[:400], LINES[400].replace('"a"', '"a",'), *LINES[401:]]
    assert refusal(read_table, data(broken)).problems[0].lines == (401,)
