"""A team learns no more scores than its quota, and what is refused costs the site little."""

import gzip

import pytest
from sklearn.metrics import matthews_corrcoef

from giuria_server import ratelimit
from giuria_server.runs import scoring
from giuria_server.storage import files, staged

from .harness import INVALID, R, S, Z, attached, printed_score, run_file, score_of, track
from .test_runs import zipped


def distinct_runs(count):
    return [run_file(f"{number:06b}") for number in range(count)]


def test_a_run_whose_slot_was_returned_never_shows_a_score(site):
    organiser = site.host(phases={"evaluation": {"split": "test", "runs": 1}})
    ada = site.team("Ada")
    receipt = ada.open("submit").press("Submit", files=attached(run_file(R)), tracks="a").path
    probe = ada.runs()[0]["id"]
    ada.api("DELETE", f"runs/{probe}")
    kept = ada.send(S).json["id"]
    for step in ("close", "preview", "publish", "release"):
        assert organiser.step(step).status_code == 200
        site.work()
        assert (ada.runs()[0]["score"], ada.runs()[0]["interval"]) == (None, None)
    assert ada.api("GET", f"runs/{probe}").json["score"] is None
    assert ada.api("DELETE", f"runs/{probe}").json["score"] is None
    assert ada.runs()[1]["score"] == pytest.approx(score_of(S), abs=1e-6)
    for path in ("runs", f"runs/{probe}", receipt, "leaderboard", f"runs/{probe}/compare"):
        page = ada.open(path)
        assert page.status == 200
        assert printed_score(R) not in page.text
        assert "Confusion" not in page.text
    for path in ("errors", "errors?format=csv", f"compare?with={kept}"):
        assert ada.open(f"runs/{probe}/{path}").status == 403
    assert ada.open(f"runs/{kept}/compare?with={probe}").status == 404
    assert printed_score(R) in organiser.open(f"console/runs/{probe}").text


@pytest.mark.parametrize(
    ("quota", "accepted"),
    [({}, 5), ({"runs": 6}, 6), ({"runs": "unlimited"}, 7), ({"runs_per_day": "unlimited"}, 7)],
)
def test_a_live_phase_that_states_no_quota_takes_five_runs_a_day(site, quota, accepted):
    site.host(phases={"evaluation": {"split": "test", "scores": "live", **quota}})
    ada = site.team("Ada")
    assert ("Runs left today" in ada.open("submit").text) == (not quota)
    archive = zipped({f"{number}.csv": run for number, run in enumerate(distinct_runs(7))})
    ada.api("POST", "runs", data={"file": attached(archive, "runs.zip"), "track": "a"})
    assert len(ada.runs()) == accepted


def test_the_rate_limit_counts_each_file_and_track(site, monkeypatch):
    monkeypatch.setattr(ratelimit, "UPLOAD", ratelimit.Rate("upload", 5, ratelimit.UPLOAD.period))
    site.host()
    ada = site.team("Ada")
    archive = zipped({f"{number}.csv": run for number, run in enumerate(distinct_runs(4))})
    form = {"file": attached(archive, "runs.zip"), "track": ["a", "b"]}
    verdicts = ada.api("POST", "runs?confirm=1", data=form).json["verdicts"]
    assert [verdict["problem"] and verdict["problem"]["status"] for verdict in verdicts] == [None] * 5 + [
        429
    ] * 2
    assert len(ada.runs()) == 5
    assert ada.send(Z).status_code == 429


def test_a_very_wide_file_counts_as_several_runs(site, monkeypatch):
    monkeypatch.setattr(ratelimit, "UPLOAD", ratelimit.Rate("upload", 3, ratelimit.UPLOAD.period))
    site.host()
    ada, extra = site.team("Ada"), "".join(f",p{number}" for number in range(200))
    wide = run_file([label + ",0.5" * 200 for label in R], header=f"id,label{extra}")
    assert [ada.send(run).status_code for run in (wide, S)] == [201, 429]


def test_a_blind_upload_computes_no_interval_and_the_board_still_gets_it(site, monkeypatch):
    organiser = site.host()
    site.host(slug="live", phases={"evaluation": {"split": "test", "scores": "live"}})
    expected = site.team("Bea", "live").send(S).json["interval"]
    ada = site.team("Ada")
    with monkeypatch.context() as patch:
        patch.delattr(scoring, "interval")
        assert ada.send(S).status_code == 201
        assert "Accepted" in ada.open("submit").press("Submit", files=attached(run_file(S)), tracks="b").text
        assert ada.open("runs").status == 200
    organiser.step("close"), organiser.step("preview")
    assert ada.runs()[0]["interval"] == expected
    organiser.finish()
    assert [ada.board(name)[0]["interval"] for name in "ab"] == [expected] * 2


def test_a_refused_upload_is_not_stored(site):
    organiser = site.host(phases={"evaluation": {"split": "test", "runs": 1}})
    ada = site.team("Ada")
    ada.send(R)

    def stored():
        with site.context():
            return files().digests(), staged().digests()

    before = stored()
    refused = [ada.send(S), ada.send(INVALID), ada.send(S, "b", form={"external_data": "Another corpus"})]
    assert ada.open("submit").press("Submit", files=attached(run_file(Z)), tracks="a").status == 409
    organiser.step("close")
    assert [reply.status_code for reply in (*refused, ada.send(Z, "b"))] == [409, 422, 422, 403]
    assert ada.send(b"%PDF-1.7").status_code == 403
    assert stored() == before


def test_archives_inside_a_zip_share_one_limit(make_site):
    site = make_site(unpacked_bytes=100_000)
    site.host()
    ada, padded = site.team("Ada"), gzip.compress(b"# " + b"x" * 60_000 + b"\n" + run_file(R))
    assert ada.send(padded, dry_run=1).status_code == 200
    archive = zipped({f"{number}.csv.gz": padded for number in range(10)})
    verdicts = ada.api("POST", "runs?dry_run=1", data={"file": attached(archive), "track": "a"}).json[
        "verdicts"
    ]
    assert {verdict["problem"]["status"] for verdict in verdicts} == {413}


def test_a_small_zip_of_huge_files_is_refused_unread(site):
    site.host()
    archive = zipped({f"{number}.csv": b"id,label\n" + b"1,0\n" * 100_000 for number in range(50)})
    assert site.team("Ada").api("POST", "runs?dry_run=1", data={"file": attached(archive)}).status_code == 413


def test_slices_are_shown_in_the_tracks_metric(site):
    topics = zip("112001", "xxxxyy", strict=True)
    gold = run_file([f"{label},{topic}" for label, topic in topics], header="id,label,topic")
    organiser = site.host(tracks={"a": track(metric="mcc")}, files={"gold/test.csv": gold})
    ada = site.team("Ada")
    key = ada.send(R).json["id"]
    organiser.finish(), organiser.step("release")
    table = ada.open(f"runs/{key}").html.select_one("[aria-label='By topic']")
    cells = [[cell.get_text(strip=True) for cell in row.select("th, td")] for row in table.select("tr")]
    assert cells[0][1] != "Macro-F1"
    assert cells[1] == ["x", f"{matthews_corrcoef(list('1120'), list(R[:4])):.4f}", "0.7500", "4"]
