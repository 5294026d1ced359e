import csv
import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest

import giuria_scorer
from giuria_data_schema.errors import Refusal
from giuria_scorer import compare, results_table, score, validate
from tests.scorer.synthetic_runs import ITEMS, giuria, giuria_json, hs_labels, labels_csv, write_task

GOLD, R, S, Z = "110000", "100000", "111000", "000000"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, labels in {"gold": GOLD, "r": R, "s": S, "z": Z, "short": R[:4], "odd": "100007"}.items():
        (tmp_path / f"{name}.csv").write_text(labels_csv(labels))
    write_task(tmp_path / "task")
    (tmp_path / "runs").mkdir()
    for name, errors, prefix in [
        ("Alpha_taskA_textual_run_1", 3, "p"),
        ("Alpha_taskA_textual_run_2", 20, "p"),
        ("Beta_taskA_contextual_run2", 6, "p"),
        ("Beta_taskB_textual_run_1", 1, "r"),
    ]:
        (tmp_path / "runs" / f"{name}.csv").write_text(labels_csv(hs_labels(errors), prefix, "hs"))
    (tmp_path / "plain.csv").write_text(labels_csv(hs_labels(6), "p", "hs"))


def figures(result):
    """A result without its account of how the files were read."""
    return {key: value for key, value in result.items() if key != "read"}


def test_score_prints_the_promised_json():
    result = giuria_json("score", "gold.csv", "r.csv")
    assert result["score"] == result["macro_f1"] == pytest.approx(7 / 9)
    assert (result["metric"], result["items"], result["accuracy"]) == ("macro_f1", 6, pytest.approx(5 / 6))
    assert result["classes"]["1"] == {"precision": 1, "recall": 0.5, "f1": pytest.approx(2 / 3), "support": 2}
    assert result["confusion"] == {"0": {"0": 4, "1": 0}, "1": {"0": 1, "1": 1}}
    assert result["signature"] == f"giuria:{version('giuria')}|metric:macro_f1|labels:0,1|items:6"


def test_the_api_takes_data_frames_and_agrees_with_the_command():
    gold, run = pd.read_csv("gold.csv"), pd.read_csv("s.csv").iloc[::-1]
    expected = giuria_json("score", "gold.csv", "s.csv", "--metric", "MCC")
    assert figures(score(gold, run, metric="mcc").to_dict()) == figures(expected)
    expected = giuria_json("compare", "gold.csv", "s.csv", "z.csv")
    assert figures(compare(gold, {"z": "z.csv", "s": run}).to_dict()) == figures(expected)


def test_a_run_can_come_from_standard_input():
    assert "0.828571" in giuria("score", "gold.csv", "-", input=labels_csv(S)).stdout


def test_one_class_slices_have_accuracy_and_support_but_no_macro_f1():
    arguments = (
        "score",
        "--task",
        "task",
        "--track",
        "textual",
        "plain.csv",
        "--by",
        "source",
        "--by",
        "topic",
    )
    slices = giuria_json(*arguments)["slices"]
    assert slices["source"]["s1"] == {
        "items": 20,
        "support": {"0": 0, "1": 20},
        "accuracy": 0.9,
        "macro_f1": None,
        "score": None,
    }
    only = giuria_json("score", "--task", "task", "--track", "textual", "plain.csv", "--where", "topic=t1")
    assert slices["topic"]["t1"]["macro_f1"] == pytest.approx(only["macro_f1"])
    assert "lacks a class" in giuria(*arguments).stdout


def test_a_gold_file_and_its_task_give_one_score():
    by_file = giuria_json(
        "score", "task/gold/test.csv", "plain.csv", "--label", "hs", "--where", "set=politics"
    )
    by_task = giuria_json("score", "--task", "task", "--track", "contextual", "plain.csv")
    assert figures(by_file) == figures(by_task)


def test_under_a_filter_a_run_may_cover_the_whole_gold_but_not_part_of_the_rest():
    gold, part = pd.read_csv("task/gold/test.csv"), pd.read_csv("plain.csv")
    whole = pd.concat([gold[gold["set"] == "religion"][["id", "hs"]], part])
    options = {"label": "hs", "where": {"set": "politics"}}
    assert score(gold, whole, **options) == score(gold, part, **options)
    with pytest.raises(Refusal, match=r"no row \(1 of 120\)"):
        score(gold, whole[1:], **options)


def test_ids_pick_the_track_and_excluded_items_do_not_count():
    result = score("runs/Beta_taskB_textual_run_1.csv", task="task")
    assert (result.score, result.items) == (1, ITEMS - 1)


def test_compare_ranks_ties_and_keeps_equal_stems_apart(tmp_path):
    (tmp_path / "runs/r.csv").write_text(labels_csv(R))
    result = giuria_json("compare", "gold.csv", "z.csv", "r.csv", "runs/r.csv", "s.csv")
    assert [run["rank"] for run in result["runs"]] == [1, 2, 2, 4]
    assert len({run["name"] for run in result["runs"]}) == 4
    assert len(result["pairs"]) == 6


def test_compare_saves_tables_and_breaks_down_by_column(tmp_path):
    runs = sorted(tmp_path.glob("runs/Alpha*"))
    arguments = "compare", "--task", "task", *runs, "--short-names", "--baseline", "*_2", "--by", "source"
    result = giuria_json(*arguments, "--out", "ranking.md", "--pairs-out", "pairs.csv")
    assert [(run["name"], run["rank"]) for run in result["runs"]] == [("1", 1), ("2", None)]
    assert result["slices"]["source"]["s1"] == {
        "items": 20,
        "metric": "accuracy",
        "scores": {"1": 0.95, "2": 0.65},
    }
    assert "Scores by source" in (tmp_path / "ranking.md").read_text(encoding="utf-8")
    assert (tmp_path / "pairs.csv").read_text() == giuria(*arguments, "--pairs", "--format", "csv").stdout


def test_the_table_puts_each_run_under_its_team_and_track():
    text = giuria("table", "--task", "task", "runs", "--metric", "accuracy", "--format", "csv").stdout
    header, alpha, beta, summary = csv.reader(text.splitlines())
    assert header[1:6] == [
        "textual run 1",
        "textual run 2",
        "contextual run 1",
        "contextual run 2",
        "religious run 1",
    ]
    assert alpha[:6] == ["Alpha", "0.95", str(40 / 60), "", "", ""]
    assert beta[:6] == ["Beta", "", "", "", "0.9", "1.0"]
    assert float(summary[header.index("textual mean")]) == pytest.approx((0.95 + 40 / 60) / 2)
    assert results_table("runs", task="task", metric="accuracy").render("csv") == text


def test_validate_needs_no_gold_and_checks_every_run(tmp_path):
    (tmp_path / "task/gold/test.csv").unlink()
    result = giuria("validate", "--task", "task", "r.csv", "absent.csv", "runs")
    assert result.exit_code == 1
    assert result.stdout.count("valid for track") == 4
    assert [line.split(":")[1].strip() for line in result.stderr.splitlines()] == ["r.csv", "absent.csv"]
    assert giuria_json("validate", "--task", "task", "plain.csv")["valid"]
    assert [entry.track for entry in validate("plain.csv", task="task")] == ["textual", "contextual"]


def test_a_blank_column_enters_no_track():
    run = pd.read_csv("plain.csv")
    assert "stereotype" not in [entry.track for entry in validate(run.assign(stereotype=""), task="task")]
    assert "stereotype" in [entry.track for entry in validate(run.assign(stereotype="No"), task="task")]
    with pytest.raises(Refusal, match="maybe"):
        validate(run.assign(stereotype="maybe"), task="task")


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("score gold.csv odd.csv", 1, ["odd.csv", "Line 7"]),
        ("score gold.csv absent.csv", 1, ["absent.csv"]),
        ("score gold.csv runs", 1, ["runs"]),
        ("score gold.csv r.csv --metric f1:9", 1, ["0, 1"]),
        ("score gold.csv r.csv --by topic", 1, ["topic"]),
        ("score gold.csv r.csv --out nowhere/a.csv", 1, ["nowhere"]),
        ("score --task task plain.csv", 1, ["textual", "contextual", "--track"]),
        ("score --task task --track religious plain.csv", 1, ["textual"]),
        ("score --task task --track irony plain.csv", 1, ["irony", "religious"]),
        ("score --task task --split dev plain.csv", 1, ["dev", "test"]),
        ("score --task task --track textual plain.csv --where topic=none", 1, ["none", "t0"]),
        ("compare gold.csv r.csv odd.csv short.csv", 1, ["odd.csv", "short.csv"]),
        ("compare gold.csv r.csv s.csv --baseline svm", 1, ["svm"]),
        ("compare --task task runs", 1, ["different test sets"]),
        ("table --task task plain.csv", 1, ["--track"]),
        ("table gold.csv r.csv --team (", 1, ["pattern"]),
        ("table gold.csv r.csv --out a.png", 1, ["no figure"]),
        ("score gold.csv", 2, ["--task"]),
        ("score gold.csv r.csv s.csv", 2, ["compare"]),
        ("score gold.csv r.csv --metric bleu", 2, ["macro_f1"]),
        ("score gold.csv r.csv --metric auc", 1, ["auc", "macro_f1"]),
        ("score gold.csv r.csv --where topic", 2, ["COL=VALUE"]),
        ("score gold.csv r.csv --track textual", 2, ["--task"]),
        ("score gold.csv r.csv --out r.csv", 2, ["overwritten"]),
        ("table --task task runs --out runs/Beta_taskB_textual_run_1.csv", 2, ["overwritten"]),
        ("score --task task --track textual plain.csv --out task/gold/test.csv", 2, ["overwritten"]),
        ("agreement gold.csv --out gold.csv", 2, ["overwritten"]),
        ("layers gold.csv --out gold.csv", 2, ["overwritten"]),
        ("gold gold.csv --out r.csv --decisions r.csv", 2, ["overwritten"]),
        ("compare gold.csv r.csv s.csv --out a.csv --pairs-out a.csv", 2, ["same name"]),
        ("score gold.csv r.csv --out r.docx", 2, [".tex"]),
        ("compare gold.csv r.csv --resamples 0", 2, ["--resamples"]),
        ("scroe", 2, ["scroe", "score"]),
    ],
)
def test_mistakes_get_a_message_and_a_status(command, status, words):
    result = giuria(*command.split())
    assert (result.exit_code, result.stdout) == (status, "")
    assert all(word in result.stderr for word in words), result.stderr


def test_the_version_is_the_distributions():
    assert giuria_scorer.__version__ == version("giuria")
    assert giuria("--version").stdout == f"giuria {version('giuria')}\n"


def process(*arguments, flags=(), **options):
    command = [sys.executable, *flags, "-m", "giuria_scorer", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(
    ("arguments", "shown", "also_unwanted"),
    [
        (["score", "gold.csv", "r.csv"], b"0.777778", {"importlib.metadata"}),
        (["--help"], b"Score a run", {"numpy"}),
    ],
)
def test_starting_imports_nothing_heavy(arguments, shown, also_unwanted):
    output, log = process(*arguments, flags=["-X", "importtime"]).communicate()
    imported = {line.rpartition("|")[2].strip() for line in log.decode().splitlines()}
    assert shown in output
    assert "click" in imported
    assert not imported & {
        "flask",
        "pandas",
        "sklearn",
        "scipy",
        "pydantic",
        "rich",
        "altair",
        *also_unwanted,
    }


def test_output_survives_a_legacy_code_page(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "Łódź.csv").write_text(labels_csv(R))
    output, errors = process("compare", "gold.csv", "Łódź.csv").communicate()
    assert ("Łódź" in output.decode(), errors) == (True, b"")


def test_a_closed_pipe_is_quiet():
    with process("score", "gold.csv", "r.csv") as child:
        child.stdout.close()
        assert child.stderr.read() == b""


@pytest.mark.parametrize(
    "gold", [b"dkfjwla,yes\ndk3jw1b,no\ndmzzqrt,yes\n", b"a3f09c1,rare\n7be2d44,no\nc01d5ea,no\n"]
)
def test_the_first_row_of_a_gold_with_no_header_is_scored(gold):
    assert score(gold, gold).items == 3


def test_under_a_filter_a_run_of_the_whole_gold_is_told_its_own_fault():
    gold = b"id,label,set\na,0,x\nb,1,x\nc,0,y\nd,1,y\n"
    for run, code in [(b"a,0\nb,7\nc,0\nd,1\n", "unknown-label"), (b"a,0\n", "missing-id")]:
        with pytest.raises(Refusal) as caught:
            score(gold, b"id,label\n" + run, where={"set": "x"})
        assert [(problem.code, problem.count) for problem in caught.value.problems] == [(code, 1)]
