import gzip
import struct
import tracemalloc
import zipfile

import pytest

from giuria_data_schema.errors import TooLarge
from giuria_data_schema.gold.items import Items
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.limits import MB, Limits
from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.tables.archives import unpack
from giuria_data_schema.tables.reading import read_table

from ..files import codes, refusal, unzipped, xlsx, zipcrypto, zipped

SMALL = Limits(unpacked_bytes=20 * MB, archive_files=3, cell_bytes=100_000)
GZIP_OF_1_MB = gzip.compress(b"1,0\n" * 250_000)


def understated(content):
    data = bytearray(zipped({"run.csv": content}))
    struct.pack_into("<I", data, 22, 100)
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 100)
    return bytes(data)


def with_sheet_xml(old, new):
    parts = unzipped(xlsx([["id", "label"], [1, 0]]))
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(old, new)
    return zipped(parts)


BOMBS = {
    "gzip of 5 GB": lambda: GZIP_OF_1_MB * 5_000,
    "zip": lambda: zipped({"run.csv": b"1,0\n" * 6_000_000}),
    "zip that understates its size": lambda: understated(b"1,0\n" * 6_000_000),
    "gzip in a zip": lambda: zipped({"run.gz": GZIP_OF_1_MB * 500}),
    "xlsx": lambda: with_sheet_xml(b"<sheetData>", b" " * 24 * MB + b"<sheetData>"),
    "xlsx with one far cell": lambda: with_sheet_xml(b'r="B2"', b'r="XFD1048576"'),
    "one endless JSON value": lambda: gzip.compress(b'[{"a": "' + b"a" * 19 * MB),
    "many files": lambda: zipped({f"{n}.csv": "a" for n in range(4)}),
    "many columns": lambda: b"a," * 5_000 + b"a\n",
    "json values": lambda: gzip.compress(b'{"a":[' + b"[]," * 400_000 + b"[]]}"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_bombs_are_refused_in_little_memory(bomb):
    data = BOMBS[bomb]()
    tracemalloc.start()
    try:
        assert isinstance(refusal(read_table, data, limits=SMALL), TooLarge)
        assert tracemalloc.get_traced_memory()[1] < 10 * MB
    finally:
        tracemalloc.stop()


def test_short_rows_under_a_wide_header_count_as_cells():
    data = b"id," + b",".join(b"c%d" % n for n in range(1_000)) + b"\n" + b"1\n" * 50_000
    assert "5,000,000 cells" in str(refusal(read_table, data, limits=SMALL))


@pytest.mark.parametrize("cell", ["x" * 1_000_001, '"' + "x\n" * 1_500_000, "x" * 20_000_000], ids=len)
def test_a_cell_past_the_limit_is_named_with_its_line(cell):
    refused = refusal(read_table, f"id,text\n1,a\n2,{cell}\n".encode())
    assert isinstance(refused, TooLarge)
    assert "Line 3" in str(refused) and "1 MB" in str(refused)


def test_a_cell_at_the_limit_is_read():
    cell = "x\n" * 499_999 + "xx"
    assert read_table(f'id,text\n1,"{cell}"\n2,b\n'.encode()).column("text") == [cell, "b"]


def test_a_run_far_longer_than_its_items_is_not_read_to_the_end():
    items = Items(["1"], "id", "label", LabelKind(("0", "1")))
    assert codes(refusal(read_run, GZIP_OF_1_MB * 50, items)) == ["too-many-rows"]


def test_unpack_gives_the_files_without_clutter():
    data = zipped(
        {"out/a.csv": "1", "out/b.csv": "2", "out/": "", "__MACOSX/out/._a.csv": "", "Thumbs.db": ""}
    )
    assert unpack(data, "runs.zip", SMALL) == [("out/a.csv", b"1"), ("out/b.csv", b"2")]
    assert [name for name, _ in unpack(zipped({"x/a": "", "y/a": ""}), "z", SMALL)] == ["x/a", "y/a"]
    for whole in (b"id,label", xlsx([["id"]])):
        assert unpack(whole, "run", SMALL) == [("", whole)]


def test_unpack_refuses_what_it_cannot_bound():
    assert codes(refusal(unpack, understated(b"x" * MB), "z", SMALL)) == ["too-large"]
    for data in (zipped({"a": "1"}, zipfile.ZIP_BZIP2), zipcrypto("a", b"1", "secret")):
        assert codes(refusal(unpack, data, "z", SMALL)) == ["unreadable-archive"]


@pytest.mark.parametrize(
    ("data", "limit"),
    [
        (b"[\n" + b'{"id": 1, "scores": [0, 1, 0, 1]},\n' * 40_000 + b"{}]", "156,250 values"),
        (b'{"id": 1, "scores": [0, 1, 0, 1]}\n' * 40_000, "125,000 values"),
        (b"id,a,b,c,d,e,f,g\n" + b"1,0,0,0,0,0,0,0\n" * 70_000, "500,000 cells"),
    ],
    ids=["JSON", "JSON Lines", "CSV"],
)
def test_a_small_file_with_too_many_values_is_told_that_limit_and_not_the_one_on_bytes(data, limit):
    assert len(data) < 2_000_000
    assert limit in str(refusal(read_table, data, limits=Limits(unpacked_bytes=2_000_000)))
