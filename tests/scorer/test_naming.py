from pathlib import Path

import pytest

from giuria_scorer.naming import run_names, run_numbers, team_names, without_shared_prefix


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


def test_a_second_run_keeps_its_column_without_a_first():
    assert run_numbers(["a_run2"]) == [2]
    assert run_numbers(["a_run_1_c", "a_run_1_u"]) == [1, 2]


def test_short_names_are_never_empty():
    assert without_shared_prefix(["x_a_1", "x_a_2", "x_a_"]) == ["a_1", "a_2", "a_"]
