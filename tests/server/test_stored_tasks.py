"""Tasks that were launched under a milder check keep their rules, stay editable, and leak no more."""

import pytest

from giuria_server.authoring import drafts
from giuria_server.tasks.task import change_task, find_task, reconfiguring

from .harness import DEV_IDS, G2, IDS, G, R, run_file
from .test_backup import KEPT, succeeds
from .test_edit_consequences import LATER, PRACTICE, TEXTS, download, package, training, upload

SAME_TEXTS = {"data/dev.csv": run_file(TEXTS[::-1], DEV_IDS, "id,text")}
TWO_BLIND = {"first": {"split": "dev"}, "evaluation": {"split": "test"}}
LEAKY = {"data/test.csv": run_file(map(",".join, zip(TEXTS, G, strict=True)), header="id,text,label")}


def stored(site, **spec):
    """Hosts a task unchecked, whose phases were compared by their ids alone. Returns its organiser."""
    organiser = site.host(launch=False, **spec)
    with site.context():
        before = find_task("six")
        drafts.launch(before, None, [])
        with reconfiguring(before):
            change_task(before, spec=before.spec.to_dict(), sharing=[], sharing_by_text=None)
    return organiser


@pytest.mark.parametrize("official", [True, False])
@pytest.mark.parametrize("is_stored", [True, False])
def test_nothing_comes_out_while_a_hidden_phase_has_the_same_texts(site, is_stored, official):
    spec = {
        "files": SAME_TEXTS,
        "phases": TWO_BLIND | {"evaluation": {"split": "test", "official": official}},
    }
    organiser = stored(site, **spec) if is_stored else site.host(**spec)
    ada = site.team("Ada")
    organiser.step("close", "first")
    assert [organiser.step(step, "first").status_code for step in ("preview", "publish", "release")] == [
        409
    ] * 3
    assert (
        organiser.open("console/edit/phases").press("Save", name="x", split="dev", scores="live").status
        == 422
    )
    assert "gold/dev.csv" not in download(ada)

    organiser.finish(), organiser.finish("first")
    assert organiser.step("release", "first").status_code == 200


def test_a_stored_live_phase_on_a_hidden_phases_texts_waits_and_keeps_its_rules(site):
    organiser = stored(
        site, files=SAME_TEXTS, phases=TWO_BLIND | {"first": {"split": "dev", "scores": "live"}}
    )
    assert site.team("Ada").send(run_file(R, DEV_IDS), phase="first").status_code == 403
    for path, fields in [("settings", {"title": "Seven"}), ("tracks/a", {"title": "One"})]:
        assert "Saved." in organiser.open(f"console/edit/{path}").press("Save", fields).text
    first = organiser.api("GET", "").json["phases"][0]
    assert (first["name"], first["official"], first["status"]) == ("first", True, "waiting")


def test_an_old_fault_blocks_no_edit_or_correction_but_a_new_one_does(site):
    organiser = stored(site, files=LEAKY, phases={"practice": PRACTICE, "evaluation": {"split": "test"}})
    site.team("Ada").send(R)
    assert "Saved." in organiser.open("console/edit/pages/1").press("Save", body="Other words.").text
    assert "Saved." in upload(organiser, training(8), "data/train.csv").confirm().text
    assert "is in force" in organiser.correct(G2).press("Apply and rescore every run").text

    one_item = training(8) + f"{IDS[0]},{TEXTS[0]},1\n".encode()
    refused = upload(organiser, one_item, "data/train.csv")
    assert (refused.status, "Ids of items are also in" in refused.text) == (422, True)
    assert package(organiser)["data/train.csv"] == training(8)


def test_items_with_an_old_fault_go_out_sooner_only_with_the_fault_in_sight(site):
    asking = (
        stored(site, files=LEAKY, phases=LATER).open("console/edit/phases/evaluation").press("Save", opens="")
    )
    assert "it holds the label" in asking.text
    assert "Saved." not in asking.press("Confirm and save").text


def test_items_with_an_old_fault_that_no_phase_gave_out_stay_in(site):
    organiser = stored(site, files=LEAKY, phases={"practice": PRACTICE})
    assert organiser.open("console/edit/phases").press("Save", name="final", split="test").status == 422


def test_a_live_phase_that_was_stored_without_a_quota_stays_unlimited_through_its_form(backend, make_site):
    succeeds(backend, "restore", KEPT[0])
    site = make_site()
    form = site.person("organiser").open("console/edit/phases/practice")
    assert form.html.select_one("[name=runs]")["value"] == "unlimited"
    assert "Saved." in form.press("Save", title="Warm-up").text
    cleo = site.team("Cleo")
    sent = [cleo.send(run_file(f"{number:06b}", DEV_IDS)).status_code for number in range(7)]
    assert sent == [201] * 7
