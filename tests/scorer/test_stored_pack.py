"""A results pack of synthetic runs, as version 0.1.0 wrote it but without its figures, still recomputes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.scorer.synthetic_runs import giuria, giuria_json
from tests.scorer.test_pack import edit, rehash

PACK = Path(__file__).parent / "fixtures/synthetic_pack_format_1.zip"
GOLD = PACK.with_name("synthetic_pack_gold.csv")


def test_scores_and_ranks_agree():
    result = giuria_json("recompute", PACK, GOLD)
    assert result["agrees"]
    assert [run["rank"] for run in result["tracks"]["hs"]] == [1, 2, None, None]
    assert "version 1 of the bootstrap" in result["notes"][0]


@pytest.mark.skipif(np.__version__ != "2.4.6", reason="another NumPy may draw other resamples")
def test_intervals_and_tests_come_out_as_published():
    result = giuria_json("recompute", PACK, GOLD)
    assert len(result["notes"]) == 1
    best = result["tracks"]["topic"][0]
    assert (best["low"], best["high"]) == pytest.approx((0.6853404787205245, 0.8477697201591191))


def test_a_changed_score_is_found(tmp_path):
    shutil.unpack_archive(PACK, tmp_path)
    edit(tmp_path / "manifest.json", '"score": 0.893', '"score": 0.993')
    rehash(tmp_path)
    result = giuria("recompute", tmp_path, GOLD, "--format", "json")
    [flaw] = json.loads(result.stdout)["disagreements"]
    assert (result.exit_code, flaw.startswith("hs: The score of Alfa")) == (1, True)
