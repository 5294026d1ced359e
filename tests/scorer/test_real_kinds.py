"""Real campaigns of every kind get their official scorers' or reference libraries' values."""

import pytest

from giuria_scorer import score
from tests.scorer.pack.publishing import publish
from tests.scorer.synthetic_runs import giuria_json
from tests.scorer.test_real_runs import expectations


@pytest.fixture(scope="module")
def kinds(shared):
    return shared / "data/kinds"


def test_the_command_and_python_give_every_expected_value(kinds):
    cases = expectations(kinds / "expected.tsv")
    assert len(cases) >= 47
    for case in cases:
        task, track, metric = kinds / case["task"], case["track"], case["metric"]
        run = task / "runs" / case["run"]
        printed = giuria_json("score", "--task", task, "--track", track, "--metric", metric, run)
        result = score(run, task=task, track=track, metric=metric)
        assert (printed["metric"], f"{printed['score']:.6f}") == (metric, case["value"]), case
        assert (result.score, result.signature) == (printed["score"], printed["signature"]), case


@pytest.mark.parametrize(
    ("task", "track", "runs"),
    [("wnut17", "entities", "[am]*.conll"), ("toxic-spans", "spans", "sp*.txt"), ("edos", "b", "*.csv")],
)
def test_a_pack_recomputes_from_the_gold_file_alone(kinds, tmp_path, task, track, runs):
    publish(tmp_path / "pack.zip", kinds / task, {track: sorted((kinds / task / "runs").glob(runs))})
    result = giuria_json("recompute", tmp_path / "pack.zip", kinds / task / "gold")
    assert (result["agrees"], len(result["tracks"][track])) == (True, 2)
