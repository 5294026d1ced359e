import contextlib
import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from giuria_data_schema.errors import Refusal
from giuria_data_schema.tables.cells import BLANKS, Column
from giuria_data_schema.tables.id_index import IdIndex
from giuria_data_schema.tables.reading import read_table, stream_table
from giuria_data_schema.tables.writing import csv_text

from ..files import codes, refusal, xlsx, zipped

RIGHT = {"id": ["007", "1234567890123456789"], "label": ["sì", "no"]}
CLEAN = "id,label\n007,sì\n1234567890123456789,no\n"
RECORDS = [{"id": "007", "label": "sì"}, {"id": 1234567890123456789, "label": "no"}]
SPELLINGS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "  id    label\n  007   sì\n1234567890123456789 no",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "padded": CLEAN.replace(",", " ,\u00a0"),
    "quoted after a space": '"id", "label"\n"007", "sì"\n"1234567890123456789", "no"\n',
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows": "id,label\n007,sì,\n1234567890123456789,no,\n",
    "title": "Our run\n\n" + CLEAN,
    "title with a separator": "Team X, run 1\n" + CLEAN,
    "group names above": "Details,Values\n" + CLEAN,
    "padded title": "Our run,\n,\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": '# made by svm, "v2\n#\nid,label\n007,sì\n# fold 2, seed 1\n#end\n1234567890123456789,no\n',
    "many comments": "# a, b; c\n" * 200 + CLEAN,
    "header as a comment": "# a note\n# " + CLEAN,
    "header of numpy.savetxt": "# " + CLEAN.replace(",", " "),
    "repeated header": "id,label\n007,sì\nid,label\n1234567890123456789,no\n",
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "empty rows": "\n\nid,label\n \n007,sì\n,\n\u00a0,\n1234567890123456789,no\n\x1a",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "wrapped json": json.dumps({"team": "x", "predictions": RECORDS}),
    "json rows": json.dumps([["id", "label"], *(list(record.values()) for record in RECORDS)]),
    "json columns": json.dumps(RIGHT),
    "json from id to label": json.dumps(dict(zip(*RIGHT.values(), strict=True)), indent=1),
    "pandas json": pd.DataFrame(RIGHT).to_json(),
    "pandas split json": pd.DataFrame(RIGHT).to_json(orient="split"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"a/run.txt": CLEAN, "README.md": "x", "__MACOSX/._run": "x", "a/.DS_Store": "x"}),
    "gzip in a zip": zipped({"run.gz": gzip.compress(CLEAN.encode())}),
    "xlsx": xlsx([["notes"]], [["Our run"], [], ["id", "label"], *zip(*RIGHT.values(), strict=True)]),
}


def read(content, **options):
    return read_table(content.encode() if isinstance(content, str) else content, **options)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(spelling):
    assert read(SPELLINGS[spelling]).to_dict() == RIGHT


def test_frames_give_the_same_table():
    assert read(pd.DataFrame(RIGHT)).to_dict() == RIGHT
    assert read(pd.DataFrame(RIGHT).set_index("id")).to_dict() == RIGHT
    assert read(pd.DataFrame(RIGHT).set_index("id")["label"]).to_dict() == RIGHT
    frame = pd.DataFrame({"id": [2**63 - 1, 2], "a": [1.0, None], "b": pd.array([None, 3], "Int64")})
    assert read(frame).to_dict() == {"id": [str(2**63 - 1), "2"], "a": ["1", ""], "b": ["", "3"]}


def test_ids_and_tweets_may_start_with_a_hash():
    assert read("id,label\n#1,0\n# note\n#2,1\n").column("id") == ["#1", "#2"]
    assert read("#id,label\n#1,0\n#2,1\n").column("id") == ["#1", "#2"]
    assert read("text,label\n#tag a b,0\n# 1 in town,1\n# note\n").column("text") == [
        "#tag a b",
        "# 1 in town",
    ]
    assert read('id,text\n1,"a\n# b"\n').column("text") == ["a\n# b"]


def test_lines_are_physical():
    table = read('Title\n\nid,text\n1,"a\nb\nc"\n\n# note\n2,d\n')
    assert table.lines.tolist() == [4, 9]
    assert read(json.dumps(RECORDS, indent=1)).lines.tolist() == [2, 6]
    assert read(xlsx([[], [], ["id", "label"], [], [5, 1]])).lines.tolist() == [5]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('1\t"a\t0\n2\tb\t0\n3\tc"\t1\n', ['"a', "b", 'c"']),
        ('1\t"a"\t0\n2\tsay "b" now\t0\n', ['"a"', 'say "b" now']),
        ('1\t"say ""a"""\t0\n2\tb\t0\n', ['say "a"', "b"]),
        ('1\t"a\nb"\t0\n2\t"c\td"\t0\n', ["a\nb", "c\td"]),
        ('1\t"a\t0\n\n# note\n2\tc"\t1\n', ['"a', 'c"']),
        ('1\t"a\n2\tsay "b" now"\t1\n', ['"a', 'say "b" now"']),
        ('1\t"a\t0\n2\tc"\t1\n```\n', ['"a', 'c"']),
        ("1\ta\rb\t0\n2\tc\t0\n", ["a b", "c"]),
    ],
)
def test_tsv_is_raw_unless_a_quoting_writer_made_it(rows, texts):
    assert read("id\ttext\tlabel\n" + rows).column("text") == texts


def test_a_quoted_tweet_may_end_in_a_line_of_hashtags():
    assert read('id\ttext\n1\t"a\n#tag"\n').column("text") == ["a\n#tag"]


def test_a_stray_quote_in_csv_stays_in_its_cell():
    assert read('id,text\n1,a 5" disk\n2,"open\n3,"b, c"\n').column("text") == ['a 5" disk', '"open', "b, c"]


def test_one_column_of_sentences_is_not_cut_up():
    assert read("text\nbuon giorno\nciao, mondo\n").to_dict() == {"text": ["buon giorno", "ciao, mondo"]}


def test_r_row_numbers_get_a_column():
    assert read('"id" "label"\n"1" "a" 0\n"2" "b" 1\n').column("id") == ["a", "b"]


def test_columns_are_found_whatever_their_case():
    table = read(" Tweet ID ,LABEL\n1,0\n")
    assert (table.find("tweet_id"), table.find("text"), table.column("label")) == ("Tweet ID", None, ["0"])
    assert "“Tweet ID”, “LABEL”" in str(refusal(table.column, "text"))
    assert codes(refusal(read("id,label,Label\n1,0,1\n").column, "label")) == ["repeated-column"]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"", "empty-file", "empty"),
        (b"# only a note\n\n", "empty-file", "empty"),
        (b"id,label\n1,0\n2,0,91\n", "extra-cells", "Line 3"),
        (b"\n<html><body>Sign in", "not-a-table", "web page"),
        (b"%PDF-1.7", "not-a-table", "PDF"),
        (b"9" * 1_000 + bytes(range(256)) * 20, "not-a-table", "binary"),
        (bytes(range(256)), "not-a-table", "binary"),
        (zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"}), "not-a-table", "office"),
        (b'{"id": 1}\n{"id": 2,\n', "bad-json", "not valid JSON"),
        (b'[{"id": 1},\n{"id": 2}\n', "bad-json", "Line 2"),
        (b'{"id": 1}\n{"id": 2, "id": 3}\n', "repeated-key", "Line 2"),
        (b"[" * 100_000, "not-a-table", "nested"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged-archive", "incomplete"),
        (zipped({"a": CLEAN})[:-9], "damaged-archive", "incomplete"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several-files", "“a.csv”, “b.csv”"),
        (xlsx([["a", "b"], [1, 2]], [["c", "d"], [1, 2]]), "several-sheets", "Sheet1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_refused_by_name(content, code, words):
    refused = refusal(read, content)
    assert codes(refused) == [code]
    assert words in str(refused)


def test_a_missing_file_is_refused(tmp_path):
    assert codes(refusal(read_table, tmp_path / "absent.csv")) == ["unreadable-file"]


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "gzip"])
def test_streaming_gives_the_same_rows(tmp_path, tiny_pieces, kind):
    rows = [(str(n), f'è "{n}",\n' * (n % 4) + "x") for n in range(250)]
    text = csv_text(["id", "text"], rows, separator="\t" if kind == "tsv" else ",")
    if kind == "jsonl":
        text = "".join(json.dumps({"id": id, "text": cell}) + "\n" for id, cell in rows)
    path = tmp_path / "posts"
    path.write_bytes(gzip.compress(text.encode()) if kind == "gzip" else text.encode())
    parts = list(stream_table(path, rows=100))
    assert [len(part) for part in parts] == [100, 100, 50]
    assert [row for part in parts for row in part.rows()] == rows == list(read_table(path).rows())
    assert np.concatenate([part.lines for part in parts]).tolist() == read_table(path).lines.tolist()


CELLS = st.text(st.sampled_from("ab1 ,;|\t\n\"#'è😀[{`"), max_size=8)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), max_size=40), st.sampled_from(",;|"), st.sampled_from([0, 1]))
def test_cells_and_lines_equal_the_csv_modules(tiny_pieces, cells, separator, quoting):
    out = io.StringIO()
    rows = [("id", "text", "more"), *((f"r{n}", *pair) for n, pair in enumerate(cells))]
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
    reader = csv.reader(io.StringIO(out.getvalue(), newline=""), delimiter=separator)
    expected = [(tuple(cell.strip() for cell in row), reader.line_num + 1) for row in reader]
    table = read(out.getvalue())
    assert list(table.rows()) == [row for row, _ in expected[1:]]
    assert table.lines.tolist() == [line for _, line in expected[:-1]]


@settings(max_examples=500)
@given(
    st.sampled_from(["", "id,label\n", "a\tb\n", '{"a":']),
    st.text(st.sampled_from('ab1 ,;\t\n\r"#è}'), max_size=40),
)
def test_any_accepted_table_round_trips(start, text):
    with contextlib.suppress(Refusal):
        table = read(start + text)
        written = csv_text(table.header, table.rows())
        try:
            again = read(written)
        except Refusal as refused:
            pytest.fail(f"{written!r}: {refused}")
        assert (again.header, again.columns) == (table.header, table.columns)


@settings(max_examples=400)
@given(
    st.sampled_from([b"", b"id,label\n", b"\xff\xfe", b"\x1f\x8b", b"PK\x03\x04", b"[{", b'{"']),
    st.binary(max_size=60),
)
def test_no_bytes_crash_the_reader(start, data):
    try:
        table = read(start + data)
    except Refusal as refused:
        assert str(refused)
    else:
        assert all(len(row) == len(table.header) for row in table.rows())
        assert all(cell == cell.strip(BLANKS) for row in table.rows() for cell in row)


IDS = st.lists(
    st.text("01è", max_size=10) | st.text("01", max_size=2).map(lambda end: "x" * 130 + end), max_size=30
)


@given(IDS, IDS, st.booleans())
def test_the_index_finds_what_a_list_finds_even_if_all_hashes_collide(ids, queries, collide):
    class Colliding(IdIndex):
        def _hashes(self, cells, rows):
            return np.zeros(len(rows), np.uint64)

    index = (Colliding if collide else IdIndex)(Column.of(ids))
    queries += ids
    assert index.find(Column.of(queries)).tolist() == [ids.index(q) if q in ids else -1 for q in queries]
    assert index.repeated_rows().tolist() == [row for row, id in enumerate(ids) if ids.index(id) != row]


def test_formulas_stay_text_and_numbers_stay_numbers():
    text = csv_text(
        ["a", "b", "c", "d"], [["=1+1", "-0.5", -2, 'Università, "Città"']], spreadsheet_safe=True
    )
    assert list(csv.reader(io.StringIO(text)))[1] == ["'=1+1", "-0.5", "-2", 'Università, "Città"']
