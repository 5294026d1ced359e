"""What becomes of the intervals in a site that version 0.1.0 stored."""

import csv
import io
import zipfile

import pytest

from giuria_scorer import compare
from giuria_scorer.pack.recomputation import recompute

from .binary_task import G, R, Z
from .fixtures.make_site import FOLDER
from .harness import Person, run_file
from .test_backup import expected, succeeds

KEPT = FOLDER / "site_0001.zip"


@pytest.fixture
def organiser(backend, make_site):
    succeeds(backend, "restore", KEPT)
    return Person(make_site(), "organiser@example.org")


def test_a_live_board_gets_new_intervals(organiser):
    text = expected(KEPT)["seen"]["rankings"]["tracks/a/leaderboard?format=csv&phase=practice"]
    [was] = [row for row in csv.DictReader(io.StringIO(text)) if row["score"].startswith("0.777")]
    [now] = [row for row in organiser.board(phase="practice") if row["run"] == was["run"]]
    offline = compare(run_file(G), [run_file(R), run_file(Z)]).runs[0]
    assert now["interval"] == pytest.approx(offline.interval)
    assert now["interval"][0] != pytest.approx(float(was["interval_low"]))


def test_publishing_again_makes_no_new_publication(organiser):
    path = "tracks/a/leaderboard?phase=evaluation"
    before = organiser.api("GET", path).json
    assert organiser.api("POST", "phases/evaluation/publish").status_code == 200
    assert organiser.api("GET", path).json == before


@pytest.mark.parametrize("number", [1, 2], ids=["made before the upgrade", "still waiting for its job"])
def test_its_packs_recompute(organiser, number, tmp_path):
    organiser.site.work()
    pack = organiser.open(f"console/phases/evaluation/packs/{number}.zip").response.data
    (tmp_path / "pack.zip").write_bytes(pack)
    with zipfile.ZipFile(KEPT) as backup:
        backup.extractall(tmp_path, [name for name in backup.namelist() if name.startswith("files/")])
    assert recompute(tmp_path / "pack.zip", tmp_path / "files").disagreements == ()
