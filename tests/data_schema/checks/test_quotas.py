"""A live phase's quota is warned of if it lets a team probe much of the gold."""

import pytest

from giuria_data_schema.checks.check import check_task

from ..files import posts, write_task

WEEK = {"opens": "2030-01-01", "closes": "2030-01-07"}


@pytest.mark.parametrize(
    ("quota", "runs"),
    [
        ({"runs": 100_000}, 100_000),
        ({"runs": 350}, 350),
        ({"runs_per_day": 50}, 1_500),
        ({"runs_per_day": 50, **WEEK}, 350),
        ({"runs_per_day": 20, **WEEK}, None),
        ({"runs_per_day": 1_000, "runs": 20}, None),
        ({"runs_per_day": 5, "runs": 100_000}, None),
        ({"runs": 150}, None),
        ({"runs": 100_000, "scores": "hidden"}, None),
    ],
)
def test_a_quota_is_weighed_against_the_items(tmp_path, quota, runs):
    phases = {"open": {"split": "test", "scores": "live", **quota}}
    findings = check_task(write_task(tmp_path, test=posts(400, seed=2), phases=phases))
    assert [finding.problem.code for finding in findings] == ["unlimited-runs"] * bool(runs)
    assert all(f"{runs} runs on 400 items" in finding.render() for finding in findings)
