import csv
import json

import pandas as pd
import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer import results_table, score
from tests.scorer.synthetic_runs import giuria, giuria_json


def expectations(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def test_the_command_and_the_api_give_every_cases_result(shared):
    cases = shared / "cases"
    for case in expectations(cases / "expected.tsv"):
        file = cases / case["file"]
        paths = (
            (file, cases / "runs/clean.csv") if file.parent.name == "golds" else (cases / "gold.csv", file)
        )
        result = giuria("score", *paths, "--format", "json")
        if case["macro_f1"] == "refused":
            with pytest.raises(Refusal) as refusal:
                score(*paths)
            assert (result.exit_code, result.stdout, result.stderr) == (1, "", f"Error: {refusal.value}\n"), (
                file
            )
        else:
            assert f"{score(*paths).macro_f1:.6f}" == case["macro_f1"], file
            assert json.loads(result.stdout) == score(*paths).to_dict(), file


def test_ironitas_ranking_is_the_published_one(shared):
    task = shared / "data/ironita2018"
    expected = {
        row["run"].removesuffix(".tsv"): row["irony_macro_f1"] for row in expectations(task / "expected.tsv")
    }
    result = giuria_json("compare", "--task", task, "--track", "irony", task / "runs")
    assert {run["name"]: f"{run['score']:.6f}" for run in result["runs"]} == expected
    assert [run["rank"] for run in result["runs"] if "UNIBA" in run["name"]] == [3, 3]
    by_file = giuria_json("compare", task / "gold/test.tsv", task / "runs", "--label", "irony")
    assert result | {"read": None} == by_file | {"read": None}
    spreadsheet = score(task / "original/ironita18_UNITOR_1_c.xlsx", task=task, track="irony")
    assert f"{spreadsheet.score:.6f}" == expected["ironita18_UNITOR_1_c"]


def test_ironitas_files_fall_into_teams_and_tracks(shared):
    task = shared / "data/ironita2018"
    tracks = results_table(task / "runs", task=task, baselines="*baseline*").tracks
    assert {name: len(track.runs) for name, track in tracks.items()} == {"irony": 19, "sarcasm": 9}
    assert len({run.team for run in tracks["irony"].runs if run.ranked}) == 7


def test_hatechecks_functionalities_read_as_accuracies(shared):
    from giuria_data_schema.task.loading import load_task

    task = load_task(shared / "data/hate-it")
    items = task.items("cross-domain", "test")
    run = pd.DataFrame({"id": list(items.ids), items.label: items.labels[0]})
    slices = score(run, task=task, track="cross-domain", by="functionality").slices["functionality"]
    assert len(slices) == 27
    for part in slices.values():
        assert (part.macro_f1, part.accuracy) == (None, part.support[items.labels[0]] / part.items)


def test_ironitas_runs_keep_their_numbers(shared):
    task = shared / "data/ironita2018"
    for track in results_table(task / "runs", task=task).tracks.values():
        assert [run.name for run in track.runs] == [
            f"ironita18_{run.team}_{run.number}_{run.variant}" for run in track.runs
        ]
