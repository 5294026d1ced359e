from pathlib import Path

import pytest

from giuria_scorer.inputs.naming import parse_name, run_names, run_places, team_names, without_shared_prefix


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/a.csv", "x/b.tsv.gz", "lr0.01.csv", "v1.5"], ["a", "b", "lr0.01", "v1.5"]),
        (["x/run.csv", "y/run.csv", "y/other.csv"], ["x/run", "y/run", "other"]),
        (["x/out/run.csv", "y/out/run.csv"], ["x/out/run", "y/out/run"]),
        (["run.csv", "run.tsv"], ["run.csv", "run.tsv"]),
        (["run.csv", "run.csv"], ["run", "run (2)"]),
        (["run.csv", "run.csv", "run (2).csv"], ["run", "run (3)", "run (2)"]),
    ],
)
def test_runs_are_named_by_their_stems_and_stay_distinct(paths, names):
    assert run_names(list(map(Path, paths))) == names


@pytest.mark.parametrize(
    ("names", "teams"),
    [
        (["Big_Lab_taskA_textual_run_1", "O-Dang_taskB_XPoliticalHate_run2"], ["Big_Lab", "O-Dang"]),
        (
            ["ironita18_UNIBA_1_c", "ironita18_UNIBA_2_c", "ironita18_X2Check_1_u"],
            ["UNIBA", "UNIBA", "X2Check"],
        ),
        (["alpha_textual", "runners-run1", "gamma"], ["alpha", "runners", "gamma"]),
        (["alpha/run1", "beta/run1"], ["alpha", "beta"]),
        (["team_1_run1", "team_2_run1"], ["team_1", "team_2"]),
        (["Univ_Roma_taskA_run1", "Univ_Pisa_taskA_run1"], ["Univ_Roma", "Univ_Pisa"]),
    ],
)
def test_teams_are_read_from_names(names, teams):
    assert team_names(names, ["textual"]) == teams


def test_a_pattern_captures_the_team():
    assert team_names(["1-alpha", "2-beta"], pattern=r"-(\w+)") == ["alpha", "beta"]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("X2Check_1_u", ("X2Check", 1, "u")),
        ("UNIBA_2_taskA", ("UNIBA", 2, "")),
        ("taskA_Alfa_run2", ("Alfa", 2, "")),
        ("run2_Alfa", ("Alfa", 2, "")),
        ("AlfaRun2", ("Alfa", 2, "")),
        ("Alfa_task_2_1", ("Alfa", 1, "")),
        ("Alfa_taskAB_textual_run02_final", ("Alfa", 2, "final")),
        ("Alfa.task1.run0", ("Alfa", 0, "")),
        ("Alfa_sub_3_bert", ("Alfa", 3, "bert")),
        ("Alfa_2nd_run", ("Alfa", 2, "")),
        ("Lab_R2D2_run1", ("Lab_R2D2", 1, "")),
        ("Sub7_taskA_run1", ("Sub7", 1, "")),
        ("Task_Force_run1", ("Task_Force", 1, "")),
        ("Fast_Track_run1", ("Fast_Track", 1, "")),
        ("team_7", ("team_7", None, "")),
        ("Alfa_taskA_lr0.01", ("Alfa", None, "lr0.01")),
        ("Alfa_taskA_2018-09-12", ("Alfa", None, "2018-09-12")),
        ("Alfa_3_layers_2", ("Alfa", None, "3_layers_2")),
    ],
)
def test_a_name_falls_into_team_number_and_variant(name, parts):
    assert parse_name(name, ["textual"]) == parts


@pytest.mark.parametrize(
    ("team", "names", "places"),
    [
        ("a", ["a_run2"], [(2, "")]),
        ("a", ["a_2_c", "a_1_u", "a_1_c"], [(2, "c"), (1, "u"), (1, "c")]),
        ("a", ["a_taskA_svm", "a_taskA_bert"], [(1, ""), (2, "")]),
        ("a", ["a_run2", "a_taskA_final"], [(2, ""), (1, "final")]),
        ("a", ["a_taskA_run1", "a_taskB_run1"], [(1, "a_taskA_run1"), (1, "a_taskB_run1")]),
        ("Lab_3", ["Lab_3_2"], [(2, "")]),
    ],
)
def test_a_run_keeps_the_number_that_its_name_states(team, names, places):
    assert run_places(team, names) == places


def test_short_names_are_never_empty():
    assert without_shared_prefix(["x_a_1", "x_a_2", "x_a_"]) == ["a_1", "a_2", "a_"]
