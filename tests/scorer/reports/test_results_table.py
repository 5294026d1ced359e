"""Each figure of the results table stands under the heading that describes it."""

import csv
import hashlib
import io
import zipfile

import pytest

from giuria_data_schema.task.loading import load_task
from giuria_scorer import results_table
from giuria_scorer.pack.writing import PackRun, write_pack
from tests.scorer.synthetic_runs import giuria, giuria_json, hs_labels, labels_csv, write_task


def filled_cells(text):
    rows = csv.DictReader(io.StringIO(text))
    return {row.pop("team"): {column: cell for column, cell in row.items() if cell} for row in rows}


@pytest.fixture
def task(tmp_path):
    return load_task(write_task(tmp_path))


def table_of(task, errors):
    runs = {name: labels_csv(hs_labels(count), "p").encode() for name, count in errors.items()}
    return results_table(runs, task=task, track="textual", metric="accuracy")


def test_runs_that_share_a_number_get_a_row_for_each_variant(task):
    table = table_of(task, {"X2_1_c": 3, "X2_1_u": 6, "X2_2_u": 9, "=B_1_c": 12, "=B_2_u": 15})
    *teams, (_, summary) = filled_cells(table.render("csv")).items()
    assert teams == [
        ("X2 (c)", {"textual run 1": "0.95", "status": "ranked"}),
        ("X2 (u)", {"textual run 1": "0.9", "textual run 2": "0.85", "status": "ranked"}),
        ("'=B", {"textual run 1": "0.8", "textual run 2": "0.75", "status": "ranked"}),
    ]
    assert summary.keys() == {"status", "textual mean", "textual standard deviation"}
    assert float(summary["textual mean"]) == pytest.approx(0.85)
    assert "| Mean | 0.8500 (Run 1 to Run 2) |" in table.render("markdown")
    assert "─ 0.8500 ─" in table.render("text")


def test_any_number_is_kept(task):
    rows = filled_cells(table_of(task, {"A_run0": 3, "A_run37": 6}).render("csv"))
    assert rows["A"] == {"textual run 0": "0.95", "textual run 37": "0.9", "status": "ranked"}


def test_a_pack_marks_insiders_and_reads_no_number_from_a_teams_name(task):
    file = labels_csv(hs_labels(), "p").encode()
    digest = hashlib.sha256(file).hexdigest()
    runs = [
        PackRun(name, "textual", name, name, file, "run.csv", digest, score, (0, 1), rank, name == "svm")
        for name, score, rank in [("Run 2 win", 0.7, 1), ("Hosts", 0.9, None), ("svm", 0.5, None)]
    ]
    write_pack(
        out := io.BytesIO(), task=task, phase="evaluation", number=1, runs=runs, teams=[], comparisons={}
    )

    def text(path):
        return zipfile.ZipFile(out).read(path).decode()

    assert filled_cells(text("results.csv")) == {
        "Run 2 win": {"textual run 1": "0.7", "status": "ranked"},
        "Hosts": {"textual run 1": "0.9", "status": "insider"},
        "svm": {"textual run 1": "0.5", "status": "baseline"},
        "All ranked runs": {"textual mean": "0.7", "status": "summary"},
    }
    for path in ("runs.csv", "tracks/textual/ranking.csv"):
        assert [team for team, row in filled_cells(text(path)).items() if row["insider"] == "True"] == [
            "Hosts"
        ]
    for path in ("results.md", "results.tex", "tracks/textual/ranking.tex"):
        first, note = (
            line for line in text(path).splitlines() if "*" in line.replace("**", "").replace("table*", "")
        )
        assert "Hosts" in first
        assert "had access to the gold" in note


def test_the_table_says_how_each_tracks_files_were_read(tmp_path):
    task, runs = write_task(tmp_path / "task"), tmp_path / "runs"
    runs.mkdir()
    (runs / "Alfa_textual.csv").write_text(labels_csv(hs_labels(3), "p", "hs"))
    (runs / "Beta_textual.tsv").write_text(labels_csv(hs_labels(5), "p", "guess").replace(",", "\t"))
    (runs / "Beta_religious.csv").write_text(labels_csv(hs_labels(9), "r", "answer"))
    read = giuria_json("table", "--task", task, runs)["read"]
    columns = {
        track: {name: run["label_column"] for name, run in files["runs"].items()}
        for track, files in read.items()
    }
    assert columns == {
        "textual": {"Alfa_textual": "hs", "Beta_textual": "guess"},
        "religious": {"Beta_religious": "answer"},
    }
    lines = giuria("table", "--task", task, runs).stdout.splitlines()
    assert [line.partition(" read as: ")[0] for line in lines[-5:]] == [
        *("textual: Gold", "textual: Run Alfa_textual", "textual: Run Beta_textual"),
        *("religious: Gold", "religious: Run"),
    ]
    one_track = ["--task", task, runs / "Alfa_textual.csv", runs / "Beta_textual.tsv"]
    compared = giuria("compare", *one_track, "--resamples", 20).stdout.splitlines()
    assert giuria("table", *one_track).stdout.splitlines()[-3:] == compared[-4:-1]
