"""Judgments on tasks whose labels are distributions, or of kinds that votes cannot give."""

import json

import pytest

from .harness import DEV_IDS, IDS, run_file, track
from .test_judgments import choose, rows, upload

# t37 is tied, t12 is off topic, t59 is as in the gold, and nobody judged t70.
VOTES = b"""item,anna,bruno,carla,dario
t83,yes,yes,yes,no
t37,yes,no,,
t36,no,off topic,no,no
t59,yes,yes,yes,yes
t12,off topic,off topic,off topic,no
"""
SOFT = {"kind": "distribution", "values": ["yes", "no"]}


def host(site, labels, header, cells, metric):
    """A task on the label `label`, whose gold and training rows take turns at two `cells`."""
    training = [f"esempio numero {n},{cells[n % 2]}" for n in range(20)]
    files = {
        "data/train.csv": run_file(training, [f"n{n}" for n in range(20)], f"id,text,{header}"),
        "gold/test.csv": run_file([f"{cell},x" for cell in cells[::-1] * 3], IDS, f"id,{header},topic"),
        "gold/dev.csv": run_file(cells * 3, DEV_IDS, f"id,{header}"),
    }
    return site.host(labels=labels, tracks={"a": track(metric=metric)}, files=files)


def applied(site, organiser, **fields):
    organiser.open("console/judgments/1/version?path=gold/test.csv").press("Preview the new version", fields)
    site.work()
    preview = organiser.open("console/gold/proposal")
    assert "1 item is left out." in preview.text
    preview.press("Apply and rescore every run")
    return rows(organiser.open("console/gold/versions/2?path=gold/test.csv"))


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        (
            "label",
            ["yes", "no"],
            [["[0.75, 0.25]"], ["[0.5, 0.5]"], ["no"], ["[0.0, 1.0]"], ["[1.0, 0.0]"], ["yes"]],
        ),
        (
            "no,yes",
            ["0,1", "1,0"],
            [["0.25", "0.75"], ["0.5", "0.5"], ["1", "0"], ["1.0", "0.0"], ["0.0", "1.0"], ["0", "1"]],
        ),
    ],
)
def test_votes_become_a_version_of_a_distribution_gold_in_its_own_layout(site, header, cells, expected):
    organiser = host(site, {"label": SOFT}, header, cells, "manhattan")
    run = run_file(['"[0.75, 0.25]"', '"[0.5, 0.5]"', "no", "no", "no", "no"])
    site.team("Ada").send(run)
    summary = upload(organiser, VOTES)
    assert "Every item is settled" in summary.text
    assert "yes 56.2%" in summary.text
    assert json.loads(rows(organiser.open("console/judgments/1/gold.csv"))[1][1]) == {"yes": 0.75, "no": 0.25}
    assert organiser.open("console/judgments/1/items/2").html.select("button[value=yes][disabled]")

    assert [row[1:-1] for row in applied(site, organiser)[1:]] == expected
    again = organiser.open("console/judgments/1/version?path=gold/test.csv")
    assert "already in force" in again.press("Preview the new version").text
    organiser.finish()
    assert organiser.ranking() == [(1, "Ada", 2 / 5)]


def test_a_tie_that_is_broken_for_the_majority_stays_a_tie_in_the_distribution(site):
    labels = {"label": SOFT, "hard": {"values": ["no", "yes"]}}
    organiser = host(site, labels, "label,hard", ["yes,yes", "no,no"], "manhattan")
    assert "1 item is not settled" in upload(organiser, VOTES, scheme="").text
    both = {"column-label": "label", "column-hard": "label"}
    form = organiser.open("console/judgments/1/version?path=gold/test.csv")
    assert "not settled yet (1)" in form.press("Preview the new version", both).text
    choose(organiser.open("console/judgments/1/items"), "label", "no")
    assert applied(site, organiser, **both)[2] == ["t37", "[0.5, 0.5]", "no", "x"]
    shares = rows(organiser.open("console/judgments/1/gold.csv?kind=distribution"))
    assert shares[2] == ["t37", '{"no": 0.5, "yes": 0.5}']


def test_a_lone_probability_keeps_its_meaning_beside_the_new_cells(site):
    label = {"kind": "distribution", "values": [1, 0]}
    organiser = host(site, {"label": label}, "label", ["1", "0.25"], "manhattan")
    upload(organiser, b"item,anna,bruno\nt83,1,0\nt70,1,1\nt59,1,1\nt12,off topic,off topic\n")
    assert applied(site, organiser)[2][1] == "[0.0, 1.0]"


@pytest.mark.parametrize(
    ("label", "cells", "metric"),
    [
        ({"kind": "number"}, ["1.5", "3"], "mae"),
        ({"kind": "set", "values": ["a", "b"]}, ["a|b", "[]"], "jaccard"),
        ({"kind": "spans", "values": ["insult"]}, ['"[[0, 5]]"', "[]"], "char_f1"),
    ],
)
def test_every_page_opens_on_a_task_of_another_kind(site, label, cells, metric):
    organiser = host(site, {"label": label}, "label", cells, metric)
    assert "1 item is not settled" in upload(organiser, VOTES).text
    site.work()
    for part in ("", "/agreement", "/items", "/decisions", "/settings", "/gold.csv"):
        assert organiser.open(f"console/judgments/1{part}").status == 200
    assert "this gold file has neither" in organiser.open("console/judgments/1/version").text


def test_an_item_shows_votes_that_name_no_annotator(site):
    organiser = host(site, {"label": SOFT}, "label", ["yes", "no"], "manhattan")
    upload(organiser, b"item,yes,no\nt83,3,1\nt37,2,2\n", counts="yes, no")
    assert "yes 3 votes no 1 vote" in organiser.open("console/judgments/1/items/1").text
