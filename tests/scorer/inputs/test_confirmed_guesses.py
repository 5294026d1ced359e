"""A guess that decides a score is confirmed by the content, or refused. All the data is synthetic."""

import json
import unicodedata

import pytest

from giuria_data_schema.tables.writing import csv_text
from giuria_scorer import compare, score
from giuria_scorer.reports.comparison import Comparison
from tests.data_schema.files import codes, posts, refusal, write_task
from tests.scorer.synthetic_runs import giuria

IDS = [f"p{n}" for n in range(6)]
GOLD, RUN, RIGHT = "110000", "111000", pytest.approx(0.828571, abs=1e-6)
SENTENCES = [
    "We rode in first class today",
    "Il treno, poi",
    "Send the text, please",
    "Piove.",
    "#Roma Rain again",
    "# metoo A chi?",
]


def table(header=True, separator=",", **columns):
    text = csv_text(list(columns), list(zip(*columns.values(), strict=True)), separator=separator)
    return (text if header else text.split("\n", 1)[1]).encode()


@pytest.mark.parametrize(
    "columns",
    [
        {"label": GOLD, "prediction": RUN},
        {"bert": RUN, "text": SENTENCES, "Label": GOLD},
        {"label": GOLD, "label.1": RUN},
        {"label": GOLD, "yPred": [f"LABEL_{cell}" for cell in RUN]},
        {"label": GOLD, "answer": [*RUN[:-1], "no idea"]},
        {"label": GOLD, "model": [cell == "1" for cell in RUN]},
        {"label": GOLD, "run": RUN},
        {"label": GOLD, "bert_seed_1": RUN},
        {"label": GOLD, "majority": "000000"},
    ],
    ids=",".join,
)
def test_a_run_with_two_columns_of_labels_is_refused_alike_under_any_gold(columns):
    run = table(id=IDS, **columns)
    refused = [refusal(score, table(id=IDS, label=gold), run) for gold in (GOLD, RUN, "010101")]
    assert len(set(map(str, refused))) == 1
    assert all(f"“{name}”" in str(refused[0]) for name in columns if name != "text")


@pytest.mark.parametrize(
    "columns",
    [
        {"gold": GOLD, "label": RUN},
        {"label": RUN, "y_true": GOLD},
        {"label": RUN, "pred": RUN},
        {"label": RUN, "predicted_name": [("calm", "rude")[int(cell)] for cell in RUN]},
        {"label": RUN, "pred_prob": [0.9, 1, 0.7, 0, 0, 0], "run": "111111", "fold": "010101"},
        {"label": RUN, "score": [0.9, 0.6, 0.7, 0.2, 0.1, 0], "raw_output": SENTENCES},
        {"is_reply": "010101", "label": RUN},
    ],
    ids=",".join,
)
def test_columns_that_are_no_prediction_do_no_harm(columns):
    assert score(table(id=IDS, is_reply="010101", label=GOLD), table(id=IDS, **columns)).score == RIGHT


def test_the_column_of_predictions_can_be_named():
    both = table(id=IDS, label=GOLD, prediction=RUN)
    assert codes(refusal(score, both, both)) == ["ambiguous-label"]
    assert score(both, both, run_label="prediction").score == RIGHT


def test_a_task_knows_its_items_columns_from_a_prediction(tmp_path):
    ids, texts, gold = zip(*posts(40, seed=2), strict=True)
    flags, wrong = [n % 2 for n in range(40)], [1 - gold[0], *gold[1:]]
    task = write_task(tmp_path, files={"test.csv": table(id=ids, text=texts, is_reply=flags)})
    result = score(table(id=ids, is_reply=flags, label=wrong), task=task)
    assert (result.accuracy, result.read.gold.file, result.read.runs["run"].rows) == (39 / 40, "gold.csv", 40)
    run = table(id=ids, label=gold, svm=wrong)
    assert codes(refusal(score, run, task=task)) == ["ambiguous-label"]
    assert score(run, task=task, run_label="svm").accuracy == 39 / 40


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("start", range(6))
@pytest.mark.parametrize("names", [("0", "1"), ("other", "target")])
def test_sentences_as_ids_lose_no_row(separator, start, names):
    def file(labels):
        rows = [*range(start, 6), *range(start)]
        ids, cells = [SENTENCES[row] for row in rows], [names[int(labels[row])] for row in rows]
        return table(False, separator, a=ids, b=cells)

    result = score(file(GOLD), file(RUN))
    assert (result.items, result.score, result.read.gold.header) == (6, RIGHT, False)


def test_a_first_row_is_told_from_a_header_or_refused():
    rows = "Il treno parte.\tit\nRain again today.\ten\nDomani piove.\tit\n"
    for top, items in [("Nous partons demain matin.\tfr", 4), ("frase\tlingua", 3), ("sentence\tit", 3)]:
        assert score(*[f"{top}\n{rows}".encode()] * 2).items == items
    for top in ("Ciao\tit", "Bonjour\tfr", "Bonjour à tous\tfrench"):
        assert codes(refusal(score, *[f"{top}\n{rows}".encode()] * 2)) == ["ambiguous-header"]
    assert (
        score(*[b"ham\tSee you at six\nspam\tWin now\nham\tOk then\nham\tOn my way\nspam\tFree"] * 2).items
        == 5
    )


def test_a_wide_file_without_a_header_is_told_so():
    wide = table(False, id=IDS, gold=GOLD, run=RUN)
    assert codes(refusal(score, wide, wide)) == ["no-header"]
    assert codes(refusal(score, table(id=IDS, label=GOLD), wide)) == ["no-header"]


@pytest.mark.parametrize("line", ["p3   0", "p3,0", "p3;0"])
def test_a_line_with_another_separator_is_named(line):
    clean = table(separator="\t", id=IDS, label=GOLD)
    mixed = clean.replace(b"p3\t0", line.encode())
    for files in [(mixed, clean), (clean, mixed)]:
        assert [(p.code, p.lines) for p in refusal(score, *files).problems] == [("mixed-separators", (5,))]


def test_a_first_line_with_another_separator_is_no_title():
    gold = b"p0 1\np1\t1\np2\t0\np3\t0\n"
    assert [(p.code, p.lines) for p in refusal(score, gold, gold).problems] == [("mixed-separators", (1,))]


@pytest.mark.parametrize("labels", [b"1\n1\n0\n0\n", b"[1, 1, 0, 0]", b'[\n "a",\n "b",\n "a"\n]'])
def test_labels_without_ids_are_not_matched_by_position(labels):
    for gold in (labels, table(id=IDS, label=GOLD)):
        assert "--match position" in str(refusal(score, gold, labels))


def test_the_ids_are_the_column_that_names_the_items():
    numbers, ids = list("012345"), list("543210")
    gold = table(index=numbers, id=ids, label=GOLD)
    assert score(gold, table(index=numbers, id=ids[::-1], label=RUN[::-1])).score == RIGHT
    assert score(gold, table(key=ids, label=RUN)).read.runs["run"].id_column == "key"
    by_index = score(gold, table(index=numbers, label=RUN))
    assert (by_index.score, by_index.read.gold.id_column) == (RIGHT, "index")
    assert score(table(topic="aabbbb", post_id=IDS, label=GOLD), table(id=IDS, label=RUN)).score == RIGHT
    assert score(table(text=SENTENCES, id=IDS, label=GOLD), table(False, a=SENTENCES, b=RUN)).score == RIGHT
    unnamed = table(topic="aabbbb", msg=IDS, label=GOLD)
    assert "--id: there are “msg”" in str(refusal(score, unnamed, unnamed))


def test_a_run_that_was_guarded_against_formulas_is_scored():
    ids, signs = ["-aB3", "=x", *IDS[2:]], {"0": "-x", "1": "+x"}
    run = csv_text(["id", "label"], list(zip(ids, map(signs.get, RUN), strict=True)), spreadsheet_safe=True)
    assert "'-aB3,'+x" in run
    assert score(table(id=ids, label=list(map(signs.get, GOLD))), run.encode()).score == RIGHT


def test_results_say_how_their_files_were_read(tmp_path):
    gold, run = tmp_path / "gold.csv", tmp_path / "run.txt"
    gold.write_bytes(b"Our gold\n\n" + table(separator=";", key=IDS, hs=GOLD))
    run.write_bytes(table(False, "\t", label=RUN, id=IDS))
    lines = [
        "Gold read as: semicolon-separated, with a header, 6 rows from line 4, ids in “key”, labels in “hs”",
        "Run read as: tab-separated, no header, 6 rows from line 1, ids in column 2, labels in column 1",
    ]
    assert giuria("score", str(gold), str(run)).stdout.splitlines()[-3:-1] == lines
    read = json.loads(giuria("score", str(gold), str(run), "--format", "json").stdout)["read"]
    assert (read["gold"]["label_column"], read["runs"]["run"]["header"]) == ("hs", False)
    comparison = compare(gold, {"a": run, "b": gold}, resamples=50)
    assert "Run a read as: tab-separated" in str(comparison) and lines[0] in str(comparison.pairwise())
    assert Comparison.from_dict(json.loads(comparison.render("json"))).read == comparison.read


def test_slices_that_differ_only_in_case_or_unicode_form_are_one():
    places = ["Forlì", unicodedata.normalize("NFD", "Forlì"), "FORLÌ", "Forlì", "roma", "Forli"]
    slices = score(table(id=IDS, label=GOLD, place=places), table(id=IDS, label=RUN), by="place").slices
    found = {name: (part.items, part.accuracy) for name, part in slices["place"].items()}
    assert found == {"Forli": (1, 1), "Forlì": (4, 0.75), "roma": (1, 1)}
