"""An organiser's own metric on the site: installed, raising, replaced and missing."""

import shutil
import sys

import pytest
from pytest import approx

from giuria_scorer.metrics import plugin_loading
from giuria_scorer.pack.recomputation import recompute

from .kind_tasks import CASES, table, write_case

CASE = CASES["number"]
LIVE = {"scores": "live", "runs": 3}
SOURCE = """
from giuria_scorer.metrics.plugins import item_metric

@item_metric("Far misses", kinds=["number"], higher_is_better=False)
def far(gold, run):
    if run == 4.75:
        raise ValueError(f"the gold is {gold}")
    return abs(gold - run) > LIMIT
"""
RAISING = table({"valence": [4.75] * 6})


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a version of the plug-in, or with None removes it. The next site is as after a restart."""
    folder = tmp_path / "packages"
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        sys.modules.pop("far_misses", None)
        plugin_loading.forget()

    def install(version, limit=0.75):
        shutil.rmtree(folder, ignore_errors=True)
        if version:
            info = folder / f"far_misses-{version}.dist-info"
            info.mkdir(parents=True)
            (info / "METADATA").write_text(f"Name: far-misses\nVersion: {version}\n")
            (info / "entry_points.txt").write_text("[giuria.metrics]\nfar = far_misses:far\n")
            (folder / "far_misses.py").write_text(SOURCE.replace("LIMIT", str(limit)))
        monkeypatch.syspath_prepend(folder)
        forget()

    install("1.0")
    yield install
    forget()


def left(team):
    return team.api("GET", "team").json["quotas"][0]["left"]


def test_it_ranks_and_its_pack_recomputes(site, install, tmp_path):
    package = write_case(tmp_path / "task", CASE, metric="far", also=[])
    organiser = site.host(package)
    site.team("Bob").send(table(CASE.worse))
    site.team("Ada").send(table(CASE.better))
    organiser.finish()
    assert organiser.ranking() == [(1, "Ada", round(2 / 6, 6)), (2, "Bob", round(4 / 6, 6))]
    site.work()
    assert "far-misses-1.0" in organiser.api("GET", "tracks/a/comparison").json["signature"]
    (tmp_path / "pack.zip").write_bytes(organiser.open("console/phases/evaluation/packs/1.zip").response.data)
    assert recompute(tmp_path / "pack.zip", package).disagreements == ()


def test_when_it_raises_the_team_gets_a_reference_and_the_organiser_the_trace(site, install, tmp_path):
    organiser = site.host(write_case(tmp_path / "task", CASE, phase=LIVE, metric="far"))
    ada = site.team("Ada")
    reply = ada.send(RAISING)
    assert (reply.status_code, reply.json["problems"][0]["code"]) == (500, "our-fault")
    assert "the gold is" not in reply.text
    assert (left(ada), ada.runs()) == (3, [])
    console = organiser.open("console").text
    assert reply.json["detail"].split()[-1].rstrip(".") in console
    assert "ValueError: the gold is" in console


def test_a_further_metric_that_raises_leaves_a_gap(site, install, tmp_path):
    organiser = site.host(write_case(tmp_path / "task", CASE, phase=LIVE, also=["far", "rmse"]))
    ada = site.team("Ada")
    also = ada.send(RAISING).json["also"]
    assert (also["far"], also["rmse"] > 0) == (None, True)
    assert ada.board()[0]["also"] == also
    assert organiser.open("console").text.count("ValueError: the gold is") == 1


def test_when_it_is_missing_the_task_opens_and_uploads_spend_nothing(make_site, install, tmp_path):
    site = make_site()
    site.host(write_case(tmp_path / "task", CASE, phase=LIVE, metric="far"))
    site.team("Bob").send(table(CASE.worse))
    key = site.team("Ada").send(table(CASE.better)).json["id"]
    board = site.person().board()

    install(None)
    site = make_site()
    ada, organiser = site.person("Ada"), site.person("organiser")
    assert ada.board() == board
    for path in ("", "leaderboard", "data", "submit", "runs", f"runs/{key}", "tracks/a/timeline"):
        assert ada.open(path).status == 200, path
    assert "Far misses" in ada.open("leaderboard").text
    assert ada.send(table(CASE.gold)).json["problems"][0]["code"] == "our-fault"
    assert left(ada) == 2
    for path in ("edit", "edit/tracks/a", f"runs/{key}", "phases/evaluation", "baselines", "check"):
        assert organiser.open(f"console/{path}").status == 200, path
    assert "Install far-misses-1.0" in organiser.open("console").text
    organiser.step("close")
    assert organiser.step("publish").json["problems"][0]["code"] == "metric-missing"

    install("1.0")
    assert make_site().person("organiser").step("publish").status_code == 200


def test_a_new_version_scores_every_run_again_before_a_publication(make_site, install, tmp_path):
    site = make_site()
    site.host(write_case(tmp_path / "task", CASE, metric="far"))
    site.team("Ada").send(table(CASE.better))

    install("2.0", limit=0.4)
    site = make_site()
    organiser = site.person("organiser")
    organiser.step("close")
    assert organiser.step("publish").json["problems"][0]["code"] == "metric-changed"
    organiser.open("console").press("Score every run again")
    site.work()
    assert "far-misses-2.0" not in organiser.open("console").text
    assert organiser.step("publish").status_code == 200
    assert organiser.board()[0]["score"] == approx(4 / 6)
