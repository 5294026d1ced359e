import csv
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from giuria_data_schema.gold.items import Items
from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.runs.reading import read_run, read_run_table
from giuria_data_schema.runs.splits import matching, read_task_run
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.task.run_format import sample_run

from ..files import codes, refusal, write_task, xlsx

ITEMS = Items(["11", "22", "33"], "id", "hs", LabelKind(("0", "1")), other_labels=("irony",))
LONG = ["1357444793404706817", "1357322378943090698", "1357322378943090699"]


def items_with(ids):
    return replace(ITEMS, ids=ids)


@pytest.mark.parametrize(
    "run",
    [
        "ID,HS\n33,0\n11,1.0\n22,0\n",
        "hs;id\n1,0;11\n0,0;22\n0,0;33\n",
        "guess,tweet\n1,11\n0,22\n0,33\n",
        "tweet,irony,hs\n11,0,1\n22,1,0\n33,,0\n",
        ",id,guess\n2,11,1\n0,22,0\n1,33,0\n",
        ",tweet,guess\n0,11,1\n1,22,0\n2,33,0\n",
        "11,1\n22,0\n33,0",
        "1\t11\n0\t22\n0\t33",
        "0,1\n11,1\n22,0\n33,0\n",
        "11 1.000000000000000000e+00\n22 0\n33 -0.0\n",
        "id,hs\n11,1\n#22,1\n22,0\n33,0\n",
        "team,ours\nid,hs\n11,1\n22,0\n33,0\n",
        '{"11": 1, "22": 0, "33": 0}',
        "[[11, 1], [22, 0], [33, 0]]",
    ],
)
def test_rows_are_matched_by_id(run):
    assert read_run(run.encode(), ITEMS).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("id,irony\n11,1\n22,0\n33,0", ["other-label"]),
        ("id,text,guess\n11,a,1\n22,b,0\n33,c,0", ["ambiguous-label"]),
        ("a,b,hs\n11,22,1\n22,33,0\n33,11,0", ["ambiguous-id"]),
        ("id\n11\n22\n33", ["no-label-column"]),
        ('id,text,hs\n11,"a,1\n22,b",0\n33,c,0', ["missing-id", "open-quote"]),
        ("1\n0\n0", ["one-column"]),
        ("id,hs\n11,\n22,\n33,", ["blank-labels"]),
        ("id,hs\n1,1\n2,0\n3,0", ["no-id-matches"]),
        ("a,b\n1,1\n2,0\n3,0", ["no-id-matches"]),
        ("99,1\n11,1\n22,0\n33,0", ["unknown-id"]),
        ("11,1\n11,1\n22,0\n33,0", ["repeated-id"]),
        ('{"11": 1, "22": 0, "33": 0, "11": 0}', ["repeated-id"]),
        ("id,hs\n11,01\n22,0\n33,0", ["unknown-label"]),
        ("id,hs\n11,1.0\n22,0.5\n33,1e-05", ["probabilities"]),
        ("id,hs\n11,0,9\n22,0\n33,0", ["extra-cells"]),
        ("id,hs\n11.0,1\n22.0,0\n33.0,0", ["damaged-ids"]),
        ("id,hs\n011,1\n22,0\n33,0", ["unknown-id", "missing-id"]),
        ("id,hs\n", ["no-rows"]),
    ],
)
def test_a_bad_run_is_refused_for_its_cause(run, expected):
    assert codes(refusal(read_run, run.encode(), ITEMS)) == expected


def test_all_problems_are_listed_at_once_with_counts_and_lines():
    items = items_with([f"i{n}" for n in range(100)])
    rows = [f"i{n},{'yes' if n < 20 else 1}" for n in range(98)] + ["i5,1", "stray,1", ",1", "i6,"]
    refused = refusal(read_run, ("# note\nid,hs\n" + "\n".join(rows)).encode(), items, name="run.csv")
    assert [(p.code, p.count, p.lines) for p in refused.problems] == [
        ("empty-id", 1, (103,)),
        ("unknown-id", 1, (102,)),
        ("repeated-id", 2, (8, 9, 101, 104)),
        ("missing-id", 2, ()),
        ("empty-label", 1, (104,)),
        ("unknown-label", 20, (3, 4, 5, 6, 7)),
    ]
    assert str(refused).startswith("run.csv:\n- Line 103") and "“i98”, “i99”" in str(refused)
    assert str(pickle.loads(pickle.dumps(refused))) == str(refused)
    assert "ZEILE 103" in refused.render(lambda text: text.replace("Line ", "ZEILE "))


def test_a_users_text_cannot_steer_the_terminal():
    assert "\x1b" not in str(refusal(read_run, b"id,hs\n11,a\x1b[2Jb\n22,0\n33,0", ITEMS))


def test_labels_match_in_any_letter_case():
    items = replace(ITEMS, kind=LabelKind(("Hate", "NOT")))
    assert read_run(b"id,hs\n11,HATE\n22,not\n33,Not", items).tolist() == [0, 1, 1]


def test_ids_are_text():
    assert read_run(b"id,hs\n7,0\n007,1", items_with(["007", "7"])).tolist() == [1, 0]
    assert read_run(b"#2 0\n#1 1", items_with(["#1", "#2"])).tolist() == [1, 0]
    assert codes(refusal(read_run, b"id,hs\n#1,0\n#2,1", items_with(["#1"]))) == ["unknown-id"]
    frame = pd.DataFrame({"id": map(int, LONG[::-1]), "hs": [1, 0, 0]})
    assert read_run(frame, items_with(LONG)).tolist() == [0, 0, 1]
    assert read_run(frame.to_json(orient="records").encode(), items_with(LONG)).tolist() == [0, 0, 1]


def test_small_numbers_as_ids_are_told_from_labels_and_row_numbers():
    items = items_with([str(n) for n in range(6)])
    assert read_run(b"0,1\n1,0\n2,0\n3,0\n4,0\n5,1", items).tolist() == [1, 0, 0, 0, 0, 1]
    assert read_run(b"0,1\n0,0\n1,0\n2,0\n3,0\n4,0\n5,1", items).tolist() == [0, 0, 0, 0, 0, 1]
    assert read_run(b",a,b\n0,5,1\n1,4,0\n2,3,0\n3,2,0\n4,1,0\n5,0,0", items).tolist() == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "run",
    [
        pd.DataFrame({"id": map(float, LONG), "hs": 1}),
        pd.DataFrame({"tweet": np.array(LONG, np.float32), "hs": 1}),
        pd.DataFrame({"id": [int(float(id)) for id in LONG], "hs": 1}),
        pd.DataFrame({"id": [id[:15] + "0000" for id in LONG], "hs": 1}),
        xlsx([["id", "hs"], *([float(id[:15] + "0000"), 1] for id in LONG)]),
    ],
    ids=["float", "float32", "float and back", "15 digits", "xlsx"],
)
def test_damaged_ids_are_named_and_never_guessed(run):
    assert codes(refusal(read_run, run, items_with(LONG))) == ["damaged-ids"]


def test_lost_leading_zeros_are_damage():
    assert codes(refusal(read_run, b"id,hs\n7,1\n8,0", items_with(["007", "008"]))) == ["damaged-ids"]


def test_a_number_that_is_still_exact_matches():
    items = items_with(["528476543472128000", "5"])
    assert read_run(xlsx([["id", "hs"], [5.28476543472128e17, 1], [5.0, 0]]), items).tolist() == [1, 0]


def test_a_run_without_header_follows_the_tasks_columns():
    items = replace(ITEMS, run_columns=("id", "text", "hs", "irony"))
    run = b'11\t"a\t1\t\n22\tb, c\t0\t\n33\td"\t0\t\n'
    assert read_run(run, items).tolist() == [1, 0, 0]
    assert codes(refusal(read_run, run, replace(items, label="irony"))) == ["blank-labels"]
    assert read_run(b"11 1\n22 0\n33 0", items).tolist() == [1, 0, 0]


def test_a_large_shuffled_run_is_aligned():
    draw = np.random.default_rng(0)
    ids, labels = draw.permutation(150_000) * 977, draw.integers(14, size=150_000)
    lines = np.array([f"p{id},c{label:02}\n" for id, label in zip(ids, labels, strict=True)], object)
    gold = read_gold(("id,label\n" + "".join(lines)).encode())
    assert gold.answers.tolist() == labels.tolist()
    assert read_run("".join(draw.permutation(lines)).encode(), gold.items).tolist() == labels.tolist()


def test_ids_pick_the_split_and_name_another_track(demo):
    def send(run, **options):
        return read_task_run(run, demo, "textual", ["test", "dev"], **options)

    assert send(sample_run(demo, "textual", "dev"))[0] == "dev"
    assert send(sample_run(demo, "contextual", "test"), others=[("contextual", "test")])[0] == "test"
    assert "(1 of 40)" in str(refusal(send, sample_run(demo, "textual", "dev")[:-18]))
    religious = sample_run(demo, "xreligioushate", "test")
    assert "xreligioushate" in str(refusal(send, religious, others=[("xreligioushate", "test")]))
    assert codes(refusal(send, religious)) == ["no-id-matches"]
    candidates = {track: demo.items(track, "test") for track in demo.spec.tracks}
    assert matching(read_run_table(religious), candidates) == ["xreligioushate"]
    assert matching(read_run_table(b"id,label\n1,0"), candidates) == []


def test_splits_with_the_same_ids_are_not_guessed_between(tmp_path):
    split = {"items": "test.csv"}
    task = write_task(tmp_path, track={"splits": {"test": split, "dev": split}})
    run = sample_run(task, "main", "test")
    assert codes(refusal(read_task_run, run, task, "main", ["test", "dev"])) == ["ambiguous-split"]


def test_reading_a_run_never_touches_gold_and_is_safe_in_threads(demo):
    def locate(path):
        assert path not in demo.spec.gold_paths()
        return demo.locate(path)

    task, run = TaskPackage(demo.spec, locate), demo.locate("samples/run_a.csv")
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(lambda _: read_task_run(run, task, "textual", ["test"])[1].tolist(), range(16))
        )
    assert results == [pd.read_csv(run)["label"].tolist()] * 16
    assert codes(refusal(read_task_run, b"id,label\n1,0", task, "textual", ["test"])) == ["no-id-matches"]


def test_scoring_imports_nothing_heavy():
    program = (
        "import sys, giuria_data_schema as d;"
        "d.read_run(b'id,x\\na,1', d.read_gold(b'id,label\\na,1').items);"
        "print(*{'pydantic', 'yaml', 'pandas', 'bs4', 'python_calamine'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
    )


def test_the_sample_runs(shared):
    cases = shared / "cases"
    gold = read_gold(cases / "gold.csv")
    for case in csv.DictReader((cases / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        path = cases / case["file"]
        if case["macro_f1"] != "refused":
            assert (
                f"{f1_score(gold.answers, read_run(path, gold.items), average='macro'):.6f}"
                == case["macro_f1"]
            )
            continue
        refused = refusal(read_gold, path) if "golds" in path.parts else refusal(read_run, path, gold.items)
        assert len(refused.problems) == 1
        assert all(word in str(refused) for word in case["note"].split(";")[0].split() if word.isdigit())


def test_the_original_ironita_spreadsheet(shared):
    folder = shared / "data" / "ironita2018"
    task = load_task(folder)
    _, predicted = read_task_run(folder / "original" / "ironita18_UNITOR_1_c.xlsx", task, "irony", ["test"])
    assert f"{f1_score(task.gold('irony', 'test').answers, predicted, average='macro'):.6f}" == "0.700421"
