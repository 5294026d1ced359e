"""What a file holds reaches its cells unchanged."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giuria_data_schema.limits import DEFAULT_LIMITS
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.text import text_blocks

NESTED = [
    {"start": 2, "end": 7.5, "tags": ["città", "2"], "more": {"ok": True, "none": None, "empty": {}}},
    [],
]


@pytest.mark.parametrize(
    "bad", [b"\xe9", b"\x81", b"\xff\xfe", b"\xe2\x80", b"\xf0\x9f\x98", b"\xed\xa0\x80"]
)
def test_a_bad_byte_changes_no_other_text(tiny_pieces, bad):
    rows = [f"{n},perché 😀 {n}\n".encode() for n in range(60)]
    rows[30] = "30,così ".encode() + bad + " è\n".encode()
    texts = read_table(b"id,text\n" + b"".join(rows)).column("text")[:]
    assert texts[30].startswith("così ") and texts.pop(30).endswith(" è")
    assert texts == [f"perché 😀 {n}" for n in range(60) if n != 30]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-32"])
def test_each_encoding_gives_the_same_text_in_pieces_of_any_size(tiny_pieces, encoding):
    texts = [f"“Perché” è 5 € più… {n}" for n in range(60)]
    data = ("id,text\r\n" + "".join(f"{n},{text}\r\n" for n, text in enumerate(texts))).encode(encoding)
    assert read_table(data).column("text") == texts


@given(
    st.lists(st.sampled_from([b"a", b"\x81", b"\x93", b"\xe9", b"\xff", "è".encode(), "😀".encode()])),
    st.integers(1, 9),
)
def test_valid_and_invalid_bytes_may_alternate_across_pieces(characters, size):
    windows = {b"\x81": "\x81", b"\x93": "“", b"\xe9": "é", b"\xff": "ÿ"}
    characters = [part for character in characters for part in (b"-", character)]
    data = b"text" + b"".join(characters)
    pieces = [data[low : low + size] for low in range(0, len(data), size)]
    text = b"".join(text_blocks(pieces, None, DEFAULT_LIMITS)).decode()
    assert text == "text" + "".join(windows.get(part) or part.decode() for part in characters) + "\n"


def test_files_joined_from_two_encodings_keep_both():
    assert read_table("id,text\n1,già\n".encode() + "2,può\n".encode("cp1252")).column("text") == [
        "già",
        "può",
    ]


def test_nested_values_stay_json():
    records = [{"id": n, "text": "a", "spans": NESTED} for n in range(2)]
    for source in (
        json.dumps(records).encode(),
        "\n".join(map(json.dumps, records)).encode(),
        json.dumps(records[0]).encode(),
        pd.DataFrame(records),
    ):
        assert json.loads(read_table(source).column("spans")[0]) == NESTED
    assert read_table(b'[{"id": 1, "of": [1234567890123456789012, 1.10]}]').column("of") == [
        "[1234567890123456789012, 1.10]"
    ]
    assert read_table(pd.DataFrame({"id": [1], "of": [np.array([1, 2])]})).column("of") == ["[1, 2]"]


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_a_hash_may_be_a_token(separator):
    text = "token_tag\n# note\nvia_O\n#_O\n##_O\n#roma_LOC\n# end of it\n#\n".replace("_", separator)
    assert read_table(text.encode()).column("token") == ["via", "#", "##", "#roma"]
    assert list(read_table("#_O\nvia_O\n".replace("_", separator).encode()).headless().rows()) == [
        ("#", "O"),
        ("via", "O"),
    ]
