"""What may be seen of one phase when the task has several."""

from .harness import DEV_IDS, R, run_file, track

PRACTICE = {"split": "dev", "scores": "live"}


def default_phase(person, track="a"):
    return person.api("GET", f"tracks/{track}/leaderboard").json["phase"]


def is_hidden(person, phase):
    return person.api("GET", f"tracks/a/leaderboard?phase={phase}").json["hidden"]


def test_a_live_board_is_hidden_until_it_opens_and_while_it_would_disclose_a_blind_one(site, clock):
    clock("2027-05-10T10:00:00Z")
    organiser = site.host(
        phases={
            "evaluation": {"split": "test", "closes": "2027-05-19"},
            "practice": PRACTICE | {"opens": "2027-05-15"},
            "post": {"split": "test", "scores": "live", "official": False, "opens": "2027-06-01"},
        }
    )
    public = site.person()
    assert (is_hidden(public, "practice"), default_phase(public)) == (True, "evaluation")
    clock("2027-06-02T10:00:00Z")
    assert (is_hidden(public, "post"), default_phase(public)) == (True, "practice")
    organiser.finish()
    assert (is_hidden(public, "post"), default_phase(public)) == (False, "post")


def test_the_default_board_is_one_that_the_track_has(site):
    without_dev = track(splits={"test": track()["splits"]["test"]})
    site.host(
        tracks={"a": without_dev, "b": track()},
        phases={"practice": PRACTICE, "evaluation": {"split": "test"}},
    )
    public = site.person()
    assert [default_phase(public, name) for name in "ab"] == ["evaluation", "practice"]


def test_released_gold_shows_the_classes_and_errors_of_its_own_split_alone(site):
    organiser = site.host(phases={"practice": PRACTICE, "evaluation": {"split": "test"}})
    ada = site.team("Ada")
    practice, blind = ada.send(run_file(R, DEV_IDS)).json["id"], ada.send(R).json["id"]
    organiser.step("close", "practice")
    assert organiser.step("release", "practice").status_code == 200
    assert ["Confusion matrix" in ada.open(f"runs/{run}").text for run in (practice, blind)] == [True, False]
    assert [ada.open(f"runs/{run}/errors").status for run in (practice, blind)] == [200, 403]
    in_console = organiser.open(f"console/runs/{blind}").text
    assert "Confusion matrix" in in_console
    assert "secret-" in in_console, "organisers see the slices"


def test_publishing_without_a_preview_shows_a_team_its_classes(site):
    organiser = site.host()
    ada = site.team("Ada")
    run = ada.send(R).json["id"]
    organiser.finish()
    assert "Confusion matrix" in ada.open(f"runs/{run}").text
