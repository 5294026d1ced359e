"""Real campaigns and real runs, through the commands and gunicorn."""

import csv
import json

import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer import score

from .harness import Person, attached, track


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def load(site, package):
    loaded = site.command(
        "task", "load", package, "--organiser", "organiser@example.org", "--accept-warnings"
    )
    assert loaded.returncode == 0, loaded.stderr
    return Person(site, "organiser@example.org", package.name)


def test_ironita_is_replayed(site, serve, shared):
    package = shared / "data" / "ironita2018"
    organiser, server = load(site, package), serve(site, "--no-jobs")
    teams, expected = {}, {}
    for row in table(package / "expected.tsv"):
        name = row["run"].split("_")[1]
        team = teams[name] = teams.get(name) or site.team(name, package.name)
        reply = server.send(team, (package / "runs" / row["run"]).read_bytes(), "irony")
        assert (reply.status_code, reply.json()["score"]) == (201, None)
        expected[reply.json()["id"]] = row["irony_macro_f1"]
        assert server.api(team, "GET", "tracks/irony/leaderboard").json()["rows"] == []
        assert {run["score"] for run in server.api(team, "GET", "runs").json()["runs"]} == {None}
    for step in ("close", "publish"):
        assert server.api(organiser, "POST", f"phases/evaluation/{step}").status_code == 200

    rows = server.api(team, "GET", "tracks/irony/leaderboard").json()["rows"]
    assert {row["run"]: f"{row['score']:.6f}" for row in rows} == expected
    assert len(rows) == 19
    assert [row["rank"] for row in rows if row["team"] == "UNIBA"] == [3, 3]


def test_the_original_spreadsheet_is_accepted(site, shared):
    package = shared / "data" / "ironita2018"
    organiser, team = site.host(package), site.team("UNITOR", package.name)
    [original] = (package / "original").iterdir()
    page = team.open("submit").press("Submit", files=attached(original.read_bytes(), original.name))
    assert page.text.count("Accepted") == 2
    organiser.finish()
    assert team.ranking("irony") == [(1, "UNITOR", 0.700421)]


@pytest.mark.parametrize(
    ("slug", "baselines"),
    [
        ("hate-it", {"textual": "svm", "cross-domain": "majority"}),
        ("reddit-misogyny", {"contextual": "context-graph"}),
    ],
)
def test_the_sites_scores_equal_the_commands(site, shared, tmp_path, slug, baselines):
    package, offline = shared / "data" / slug, {}
    organiser, team = site.host(package), site.team("Ada", slug)
    (tmp_path / "data.zip").write_bytes(team.api("GET", "data").data)
    for name, baseline in baselines.items():
        run = tmp_path / f"{name}.csv"
        made = site.command(
            "baseline", baseline, "--task", tmp_path / "data.zip", "--track", name, "--out", run
        )
        assert made.returncode == 0, made.stderr
        assert team.send(run.read_bytes(), name).status_code == 201
        result = json.loads(
            site.command(
                "score", "--task", package, "--track", name, run, "--interval", "--format", "json"
            ).stdout
        )
        offline[name] = (result["score"], result["interval"])
    organiser.finish()
    assert {
        name: (row["score"], row["interval"]) for name in baselines for row in team.board(name)
    } == offline


def test_every_sample_run_gets_the_scorers_verdict(site, shared):
    cases = shared / "cases"
    gold = (cases / "gold.csv").read_bytes()
    ids = [line.split(",")[0] for line in gold.decode().splitlines()]
    items = "".join(
        f"{id},{'text' if not place else f'testo {id}'}\n" for place, id in enumerate(ids)
    ).encode()
    site.host(
        columns={"id": ids[0]},
        labels={"label": {"values": [0, 1]}},
        tracks={
            "a": track(
                metric="macro_f1",
                train=[],
                splits={"test": {"items": "data/test.csv", "gold": "gold/test.csv"}},
            )
        },
        phases={"evaluation": {"split": "test", "scores": "live", "runs": "unlimited"}},
        files={"data/test.csv": items, "gold/test.csv": gold},
    )
    ada = site.team("Ada")
    for case in table(cases / "expected.tsv"):
        path = cases / case["file"]
        if path.parent.name != "runs":
            continue
        reply = ada.send(path.read_bytes(), name=path.name)
        if case["macro_f1"] != "refused":
            assert f"{reply.json['score']:.6f}" == case["macro_f1"], case
            continue
        with pytest.raises(Refusal) as offline:
            score(cases / "gold.csv", path)
        assert reply.status_code == 422, case
        assert [p["detail"] for p in reply.json["problems"]] == [
            p.render() for p in offline.value.problems
        ], case
