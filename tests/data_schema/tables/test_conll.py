import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from giuria_data_schema.limits import PIECE, Limits
from giuria_data_schema.tables.conll import conll_text
from giuria_data_schema.tables.layout import ConllColumns
from giuria_data_schema.tables.reading import read_table, stream_table

from ..files import codes, refusal, zipped

PLAIN = '#\tO\nAda\tB-per\nKing\tI-per\n\n"\tO\n#rome\tB-loc\n,\tO\nyes\tO\n\n[\tO\n'
ROWS = [("1", "# Ada King", "O B-per I-per"), ("2", '" #rome , yes', "O B-loc O O"), ("3", "[", "O")]


def read(text, name="file.txt", **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_table(data, name=name, conll=ConllColumns(), **options)


def numbered(text):
    items = (item.splitlines() for item in text.split("\n\n"))
    return "\n".join("".join(f"{n}\t{line}\n" for n, line in enumerate(item, 1)) for item in items)


SPELLINGS = {
    "tabs": PLAIN,
    "spaces": PLAIN.replace("\t", " "),
    "aligned": PLAIN.replace("\t", "    "),
    "mixed": PLAIN.replace("Ada\t", "Ada "),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN.rstrip(),
    "more blank lines": "\n\n" + PLAIN.replace("\n\n", "\n\t\n \n\n") + "\n\n",
    "trailing blanks": PLAIN.replace("\n", " \n"),
    "more columns": PLAIN.replace("\t", " NN B-NP "),
    "a tag appended with a tab": PLAIN.replace("\t", " NN O\t"),
    "documents": "-DOCSTART- O\n\n" + PLAIN.replace("\t", " ").replace("\n\n[", "\n\n-DOCSTART- O\n\n["),
    "comments": "# sent_id = O\n# by me\n"
    + PLAIN.replace("\n\n[", "\n\n# text = [\n[")
    + "# the end of it\n",
    "header": "token\ttag\n" + PLAIN,
    "token numbers": numbered(PLAIN),
    "UTF-16": PLAIN.encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "zip": zipped({"run.txt": PLAIN}),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_gives_the_same_items(text):
    table = read(text)
    assert (list(table.rows()), table.layout.format, table.layout.numbered) == (ROWS, "CoNLL", True)


def test_an_items_line_is_that_of_its_first_token():
    assert read(SPELLINGS["comments"]).lines.tolist() == [3, 7, 13]


def test_tokens_alone_and_tags_alone():
    tokens = "".join(line.partition("\t")[0] + "\n" for line in PLAIN.splitlines())
    assert list(read(tokens).rows()) == [row[:2] for row in ROWS]
    tags = "".join(line.partition("\t")[2] + "\n" for line in PLAIN.splitlines())
    assert read(tags).to_dict() == {"id": ["1", "2", "3"], "label": [row[2] for row in ROWS]}


def test_a_token_stays_one_token_with_a_space_in_it_or_nothing_but_a_space():
    table = read("New York\tB-loc\n \tO\nis\tO\n\u200b\tO\n\nbig\tO\nnow\tO\n")
    assert list(table.rows()) == [("1", "New\xa0York \xa0 is \u200b", "B-loc O O O"), ("2", "big now", "O O")]


@pytest.mark.parametrize(
    "text",
    [
        'id,label\n1,"[""O"", ""B-x""]"\n\n2,"[""O""]"\n',
        "id\tlabel\n1\tO B-x\n2\tO O\n",
        "1\tO B-x\n2\tO O\n",
        "1\t0\n\n2\t1\n",
        "id,label\n1,0\n\n2,1\n",
        '{"id": 1, "label": ["O"]}\n\n{"id": 2, "label": ["B-x"]}\n',
        '[\n{\n"id":1,\n"label":[\n"O"\n]\n},\n\n{\n"id":2,\n"label":[\n"O"\n]\n}\n]\n',
    ],
)
def test_other_tables_are_read_as_ever(text):
    assert read(text).to_dict() == read_table(text.encode()).to_dict()


def test_posts_take_their_ids_from_their_token_numbers():
    table = read(
        "#Text=Che anno!\n2019-20 brutto\n\n#tag O\n77-4\tChe\tB-NU\n77-5\tanno\tI-NU\n\n"
        "#Text=#\n#Text=ciao\n9-1\t#\tO\n9-2\tciao\tB-NU\t\n"
    )
    assert list(table.rows()) == [("77", "Che anno", "B-NU I-NU"), ("9", "# ciao", "O B-NU")]
    assert (table.lines.tolist(), table.layout.numbered) == ([5, 10], False)


def test_a_file_of_many_blocks_keeps_its_items_and_lines(tmp_path):
    count = 3 * PIECE // len(PLAIN)
    (tmp_path / "big").write_text((PLAIN + "\n") * count)
    table = read((tmp_path / "big").read_bytes())
    assert [row[1:] for row in table.rows()] == [row[1:] for row in ROWS] * count
    assert table.lines.tolist() == [11 * copy + line for copy in range(count) for line in (1, 5, 10)]
    streamed = stream_table(tmp_path / "big", rows=1000, conll=ConllColumns())
    assert [id for part in streamed for id in part.column("id")] == list(map(str, range(1, 3 * count + 1)))


def test_an_item_without_an_end_meets_the_limit_on_a_cell():
    assert codes(refusal(read, "word\tO\n" * 100_000, limits=Limits(cell_bytes=1000))) == ["cell-too-large"]


TOKENS = st.sampled_from(["#", "##", "#a", "#a=b", '"', "O", "B-x", "1", "[", "{", "é", "a,b", "id", "😀"])


@given(st.lists(st.lists(st.tuples(TOKENS, st.sampled_from(["O", "B-x"])), min_size=1), min_size=1))
def test_what_is_written_is_read_back(items):
    tokens, tags = ([[pair[part] for pair in item] for item in items] for part in (0, 1))
    table = read(conll_text(tokens, tags), "a.conll")
    assert (table.column("text"), table.column("label")) == ([*map(" ".join, tokens)], [*map(" ".join, tags)])
