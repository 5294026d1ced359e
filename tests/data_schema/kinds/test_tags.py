import json

import pytest

from giuria_data_schema.kinds.tags import TagsKind, tokens
from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.runs.splits import read_task_run
from giuria_data_schema.tables.conll import conll_text
from giuria_data_schema.tables.writing import csv_text

from ..files import codes, refusal, write_task

KIND = TagsKind(("per", "creative work"))
TEXTS = ["Ada King read # Emma", "it was good", "so was this"]
TAGS = ["B-per I-per O O I-per", "O O O", "O O B-per"]
CODES = [(1, 2, 0, 0, 2), (0, 0, 0), (0, 0, 1)]
LABELS = {"label": {"kind": "tags", "values": list(KIND.values)}}


def conll(texts=TEXTS, tags=TAGS):
    return conll_text(map(str.split, texts), tags and map(str.split, tags))


def tagged_task(folder, items=None, gold=None, **keys):
    files = {"train.csv": conll(), "test.csv": items or conll(tags=None), "gold.csv": gold or conll()}
    return write_task(folder, files=files | keys.pop("files", {}), labels=LABELS, **keys)


@pytest.fixture
def items(tmp_path):
    return tagged_task(tmp_path).items("main", "test")


@pytest.mark.parametrize(
    "given",
    [
        conll(tags=None),
        csv_text(["id", "text"], zip("cab", TEXTS, strict=True)),
        "".join(json.dumps({"id": f"s{n}", "text": text.split()}) + "\n" for n, text in enumerate(TEXTS)),
    ],
    ids=["CoNLL", "texts", "lists of tokens"],
)
def test_conll_gold_and_runs_are_matched_by_position_to_items_of_any_format(tmp_path, given):
    task = tagged_task(tmp_path, given)
    gold = task.gold("main", "test")
    assert gold.answers.tolist() == task.training("main")[1].tolist() == CODES
    assert read_run(conll().encode(), gold.items).tolist() == CODES


@pytest.mark.parametrize("write", [json.dumps, repr, " ".join, lambda tags: repr(tags).replace(",", "")])
def test_tags_in_a_cell_are_matched_by_id(items, write):
    rows = [(number, write(tags.split())) for number, tags in enumerate(TAGS, 1)]
    assert read_run(csv_text(["id", "label"], reversed(rows)).encode(), items).tolist() == CODES


def test_a_written_run_is_read_back_even_with_a_space_in_a_type(items):
    answers = KIND.pack([(3, 4, 0, 1, 0), (0, 0, 3), (0, 0, 0)])
    assert read_run(KIND.conll(answers, TEXTS).encode(), items).tolist() == answers.tolist()


@pytest.mark.parametrize(
    "run",
    [conll().replace("King", "<unk>"), conll().upper(), conll(TAGS, None)],
    ids=["a token respelled", "capitals", "tags alone"],
)
def test_respelled_tokens_are_scored(items, run):
    assert read_run(run.encode(), items).tolist() == CODES


@pytest.mark.parametrize(
    ("run", "problems"),
    [
        (conll().replace("read\tO", "read\t0"), [("broken-tag", 3)]),
        (conll().replace("#\tO", "#\tper"), [("broken-tag", 4)]),
        (conll().replace("\t", " ").replace("# O", "# per"), [("broken-tag", 4)]),
        (conll().replace("good\tO", "good\tB-"), [("broken-tag", 9)]),
        (conll().replace("good\tO", "good"), [("missing-tag", 9)]),
        (conll().replace("good\tO", "good\tB"), [("missing-type", 9)]),
        (conll().replace("this\tB-per", "this\tS-per"), [("other-scheme", 13)]),
        (conll().replace("this\tB-per", "this\tB-loc"), [("unknown-type", 13)]),
        (conll().replace("#\tO\n", "").replace("Ada", "ada_"), [("token-count", 4)]),
        (conll().replace("good\tO", "go\tO\n##od\tO"), [("token-count", 9)]),
        (conll().replace("good\tO\n\n", "good\tO\n"), [("token-count", 10), ("item-count",)]),
        (conll().replace("\n\n", "\n"), [("token-count", 6), ("item-count",)]),
        (conll().replace("read\tO\n", "read\tO\n\n"), [("token-count", 4), ("item-count",)]),
        (conll(TEXTS[:2], TAGS[:2]), [("item-count", 9)]),
        (conll(TEXTS[::2], TAGS[::2]), [("other-order", 7), ("item-count",)]),
        (conll() + "more\tO\n", [("item-count", 15)]),
        (conll([TEXTS[0], *TEXTS[:0:-1]]), [("other-order", 7)]),
        (conll([TEXTS[0].replace(" ", "x ", 1), "a b c", "d e f"]), [("other-tokens", 7)]),
        (conll(tags=None), [("no-tags", 1)]),
        (conll(["a b c d e", "f", "g"], [TAGS[0], "O", "O"]), [("other-tokens", 1)]),
        (conll().replace("\t", ";") * 2, [("conll-separator", 1)]),
        ("id,label\n1,O O O O O\n2,O O\n3,O O O\n", [("tag-count", 3)]),
    ],
)
def test_a_refusal_names_the_first_line_where_the_run_goes_astray(items, run, problems):
    refused = refusal(read_run, run.encode(), items)
    assert [(problem.code, *problem.lines) for problem in refused.problems] == problems
    assert refused.problems[0].fix


def test_a_gold_that_goes_astray_is_refused_with_its_name(tmp_path):
    refused = refusal(tagged_task(tmp_path, gold=conll().replace("#\tO\n", "")).gold, "main", "test")
    assert (refused.source, codes(refused)) == ("gold.csv", ["token-count"])


def test_the_tokens_pick_the_split_among_two_of_the_same_shape(tmp_path):
    other = ["a b c d e", "f g h", "i j k"]
    splits = {"dev": {"items": "dev.conll"}, "test": {"items": "test.csv", "gold": "gold.csv"}}
    task = tagged_task(tmp_path, files={"dev.conll": conll(other, None)}, track={"splits": splits})
    for split, texts in (("dev", other), ("test", TEXTS)):
        assert read_task_run(conll(texts).encode(), task, "main", ["dev", "test"])[0] == split


def test_tokens_are_parted_by_plain_white_space_alone():
    assert tokens(" a\xa0b  c\td\r\n[ ") == ["a\xa0b", "c", "d", "["]
    assert tokens('["New York", "!"]') == ["New York", "!"]


def test_stored_tags_still_load():
    assert (
        KIND.from_bytes(
            bytes.fromhex("78016366606060056266286604d24c400c03c86c98188806a9030003ec0015")
        ).tolist()
        == CODES
    )


def test_a_text_is_cut_at_the_edges_of_tagged_tokens():
    assert KIND.marked("Ada  King read", (1, 2, 0), (0, 3, 4)) == [
        ("Ada ", ("per",), ()),
        ("King", ("per",), ("creative work",)),
        (" read", (), ("creative work",)),
    ]
