"""What a team declares of a run is saved or refused, and never dropped."""

import pytest

from .harness import INVALID, R, S, attached, run_file, track

TRACKS = {"a": track(external_data=True), "b": track()}


@pytest.fixture
def hosted(site):
    def host(**phase):
        return site.host(tracks=TRACKS, phases={"evaluation": {"split": "test", **phase}}), site.team("Ada")

    return host


def declared(team):
    return [(run["description"], run["external_data"], run["pretrained"]) for run in team.runs()]


def describe(team, key, **fields):
    return team.api("PUT", f"runs/{key}/description", json={"description": "", **fields})


def test_a_file_sent_again_saves_what_is_typed_and_keeps_the_rest(hosted):
    _, ada = hosted(runs=1)
    ada.send(R, form={"pretrained": "UmBERTo"})
    page = ada.open("submit").press("Submit", files=attached(run_file(R)), tracks="a", description="An SVM")
    assert "Already received" in page.text
    assert "declarations are saved" in page.text
    again = ada.send(R, form={"external_data": "HaSpeeDe 2"})
    assert (again.status_code, len(again.json["notes"])) == (200, 1)
    assert ada.send(R).json["notes"] == []
    assert declared(ada) == [("An SVM", "HaSpeeDe 2", "UmBERTo")]


def test_resources_can_be_corrected_while_the_score_is_hidden(hosted):
    _, ada = hosted()
    key = ada.send(R, form={"external_data": "Wrong", "pretrained": "UmBERTo"}).json["id"]
    assert describe(ada, key, external_data="").status_code == 200
    assert declared(ada) == [("", "", "UmBERTo")]


def test_resources_can_only_grow_once_the_score_was_shown(hosted):
    _, ada = hosted(scores="live")
    key = ada.send(R, form={"external_data": "HaSpeeDe 2"}).json["id"]
    assert {describe(ada, key, external_data=text).status_code for text in ("", "none")} == {409}
    assert ada.send(R, form={"external_data": "-"}).status_code == 409
    page = ada.open(f"runs/{key}").press("Save", external_data="", description="Typed with care")
    assert (page.status, page.html.textarea.text.strip()) == (409, "Typed with care")
    assert describe(ada, key, external_data="HaSpeeDe 2 and AMI").status_code == 200

    ada.api("DELETE", f"runs/{key}")
    assert ada.send(R, form={"external_data": "none"}).status_code == 409
    assert ada.send(R).json["external_data"] == "HaSpeeDe 2 and AMI"
    assert ada.send(S).json["external_data"] == ""


def test_resources_lock_at_the_deadline_and_the_description_does_not(hosted, clock):
    clock("2027-05-19T09:00:00Z")
    _, ada = hosted(closes="2027-05-19 12:00")
    key = ada.send(R, form={"external_data": "AMI"}).json["id"]
    clock("2027-05-19T10:00:01Z")
    assert describe(ada, key, external_data="").status_code == 409
    assert ada.send(R, form={"pretrained": "UmBERTo", "description": "Late"}).status_code == 409
    assert declared(ada) == [("", "AMI", "")]
    assert ada.send(R, form={"external_data": "AMI"}).status_code == 200
    assert describe(ada, key, description="First").status_code == 200
    page = ada.open(f"runs/{key}")
    assert page.html.select_one("[name=external_data]").has_attr("readonly")
    page.press("Save", description="An SVM")
    assert declared(ada) == [("An SVM", "AMI", "")]


def test_a_declaration_that_would_go_unread_is_refused(hosted):
    _, ada = hosted()
    assert "external-data" in ada.send(R, form={"external-data": "AMI"}).json["detail"]
    assert ada.send(R, external_data="AMI").status_code == 422
    assert ada.send(R, form={"pretrained": ["UmBERTo", "HurtLex"]}).status_code == 422
    assert ada.runs() == []
    assert describe(ada, ada.send(R).json["id"], externalData="AMI").status_code == 422


@pytest.mark.parametrize("data", [run_file(INVALID), b"PK\x03\x04 a broken zip"])
def test_a_refused_upload_keeps_what_was_typed(hosted, data):
    _, ada = hosted()
    typed = {"tracks": "b", "description": "An <b>SVM</b>", "pretrained": "HurtLex"}
    refused = ada.open("submit").press("Submit", typed, files=attached(data))
    assert (refused.status, "/uploads/" in refused.path) == (422, True)
    ada.open(refused.path).press("Submit", files=attached(run_file(R)))
    assert (ada.runs()[0]["track"], declared(ada)) == ("b", [("An <b>SVM</b>", "", "HurtLex")])
