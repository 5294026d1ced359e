"""A results pack of synthetic runs, as version 0.1.0 wrote it but without its figures, still recomputes."""

import json
import shutil
from pathlib import Path

import pytest

from tests.scorer.pack.test_pack import edit, rehash
from tests.scorer.synthetic_runs import giuria, giuria_json

PACK = Path(__file__).parents[1] / "fixtures/synthetic_pack_format_1.zip"
GOLD = PACK.with_name("synthetic_pack_gold.csv")


def test_scores_and_ranks_agree():
    result = giuria_json("recompute", PACK, GOLD)
    assert result["agrees"]
    assert [run["rank"] for run in result["tracks"]["hs"]] == [1, 2, None, None]
    assert "version 1 of the bootstrap" in result["notes"][0]


def test_intervals_are_computed_anew_and_are_as_wide_as_those_published():
    result = giuria_json("recompute", PACK, GOLD)
    assert len(result["notes"]) == 1
    best = result["tracks"]["topic"][0]
    assert best["high"] - best["low"] == pytest.approx(0.8478 - 0.6853, abs=0.01)


def test_a_changed_score_is_found(tmp_path):
    shutil.unpack_archive(PACK, tmp_path)
    edit(tmp_path / "manifest.json", '"score": 0.893', '"score": 0.993')
    rehash(tmp_path)
    result = giuria("recompute", tmp_path, GOLD, "--format", "json")
    [flaw] = json.loads(result.stdout)["disagreements"]
    assert (result.exit_code, flaw.startswith("hs: The score of Alfa")) == (1, True)
