"""Nothing is launched before the organiser has seen what participants get, and has accepted the warnings."""

import json

from .harness import G2, gold_file, run_file, write_task
from .test_edit_consequences import LATER, TEXTS, package

UNLIMITED = LATER | {"practice": LATER["practice"] | {"runs": "unlimited"}}
WITH_SITE = {"data/test.csv": run_file([f"{text},web" for text in TEXTS], header="id,text,site")}


def load(site, folder, *options, organiser="organiser@example.org"):
    return site.command("task", "load", folder, "--organiser", organiser, *options)


def test_warnings_leave_a_draft_that_the_same_command_then_launches(site, tmp_path):
    folder = write_task(tmp_path / "task", phases=UNLIMITED, files=WITH_SITE)
    held = load(site, folder)
    assert (held.returncode, site.person().open().status) == (1, 404)
    assert "takes unlimited runs" in held.stderr
    assert "--accept-warnings" in held.stderr
    at_once, later = held.stderr.split("Participants get, ")[1:]
    assert at_once.startswith("at once")
    assert "data/train.csv (training, 20 rows): id, text, label" in at_once
    assert "data/dev.csv (items, 6 rows): id, text" in at_once
    assert later.startswith("from 2099-03-01 00:00 CET:\n  data/test.csv (items, 6 rows): id, text, site\n")
    assert load(site, folder, "--accept-warnings", organiser="other@example.org").returncode == 1

    launched = load(site, folder, "--accept-warnings", "--format", "json")
    assert (launched.returncode, site.person().open().status) == (0, 200)
    files = json.loads(launched.stdout)["participant_files"]
    items = {file["path"]: file["at_launch"] for file in files if file["role"] == "items"}
    assert items == {"data/dev.csv": True, "data/test.csv": False}
    assert "already has a task" in load(site, folder, "--accept-warnings").stderr


def test_a_mended_package_replaces_its_draft(site, tmp_path):
    load(site, write_task(tmp_path / "task", phases=UNLIMITED))
    assert load(site, write_task(tmp_path / "task", phases=LATER, gold=G2)).returncode == 0
    assert site.person().api("GET", "").json["phases"][0]["runs_per_day"] == 5
    assert package(site.person("organiser"))["gold/test.csv"] == gold_file(G2)


def test_a_load_never_undoes_what_was_done_in_the_drafts_console(site, tmp_path):
    folder = write_task(tmp_path / "task", phases=UNLIMITED)
    load(site, folder)
    organiser = site.person("organiser")
    organiser.open("console/edit/pages/1").press("Save", body="An afternoon's work.")
    refused = load(site, folder, "--accept-warnings")
    assert (refused.returncode, "has been worked on" in refused.stderr) == (1, True)
    assert "An afternoon's work." in organiser.open().text


def test_the_launch_page_lists_each_file_and_column_and_when_it_goes_out(site):
    page = site.host(launch=False, phases=LATER, files=WITH_SITE).open("console/check")
    at_once, later = (
        {row.code.text: [cell.text for cell in row("td")] for row in table.tbody("tr")}
        for table in page.html.select("main table")
    )
    assert [heading.text[:15] for heading in page.html.select("main h3")] == ["At once", "From 2099-03-01"]
    assert at_once["data/train.csv"] == ["20", "id, text, label"]
    assert later["data/test.csv"] == ["6", "id, text, site"]
    assert {path for path in at_once | later if path.startswith(("data/", "gold/"))} == {
        "data/train.csv",
        "data/dev.csv",
        "data/test.csv",
    }
