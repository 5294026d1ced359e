"""Which of a team's runs stand on a board, and in which order."""

import pytest

from .harness import DEV_IDS, R, S, Z, attached, run_file

LIKE_R = "012000"
"""Another run with the score of R."""


def live(counts):
    return {"evaluation": {"split": "test", "scores": "live", "counts": counts}}


def on_board(person, track="a"):
    return [row["run"] for row in person.board(track)]


@pytest.mark.parametrize("counts", ["last", "chosen"])
def test_the_last_run_is_the_latest_by_the_clock_and_then_by_upload(site, clock, counts):
    clock("2027-05-10T10:00:00Z")
    site.host(phases=live(counts))
    ada = site.team("Ada")
    _, second = (ada.send(run).json["id"] for run in (S, R))
    assert on_board(ada) == [second]
    # A request that began earlier can be committed later.
    clock("2027-05-10T09:59:59Z")
    assert ada.send(Z).status_code == 201
    assert on_board(ada) == [second]


def test_among_equal_runs_the_earlier_counts_and_stands_first(site):
    site.host(phases=live("best"))
    ada, zoe = site.team("Ada"), site.team("Zoe")
    first, _ = (zoe.send(run).json["id"] for run in (R, LIKE_R))
    second, elsewhere = ada.send(R).json["id"], ada.send(Z, "b").json["id"]
    assert [(row["run"], row["rank"]) for row in ada.board()] == [(first, 1), (second, 1)]
    assert [run["id"] for run in ada.runs() if run["counts"]] == [second, elsewhere]


def test_a_row_says_who_sent_what(site):
    organiser = site.host(phases=live("all"))
    site.host(slug="other", phases=live("all"))
    site.team("Bea", "other").send(S)
    ada = site.team("Ada")
    ada.open("team").press("Save", affiliation="Torino")
    organiser.open("console/baselines").press("Put on the board", name="base", file=attached(run_file(Z)))
    ada.send(R), ada.send(S, "b")
    columns = ("team", "affiliation", "baseline", "arrival")
    assert [tuple(map(row.get, columns)) for row in ada.board()] == [
        ("Ada", "Torino", False, 2),
        ("base", "", True, 1),
    ]


def test_a_live_board_holds_no_run_of_a_blind_phase(site):
    site.host(phases={"practice": {"split": "dev", "scores": "live"}, "evaluation": {"split": "test"}})
    ada = site.team("Ada")
    practice = ada.send(run_file(Z, DEV_IDS)).json["id"]
    assert ada.send(S).status_code == 201
    assert [row["run"] for row in ada.board(phase="practice")] == [practice]
