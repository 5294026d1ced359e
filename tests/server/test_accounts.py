"""Signing up and in, passwords, tokens, roles and the guards around them."""

import re

import pytest
from sqlalchemy import text

from giuria_server.database import db

from .harness import R, write_task

PASSWORD = "correct horse"


def sign_up(site, email="ada@example.org"):
    visitor = site.person()
    return visitor, visitor.open("/signup").press(
        "Sign up", email=email, password=PASSWORD, name="Ada Lovelace"
    )


def sign_in(site, email="ada@example.org", password=PASSWORD, path="/login"):
    return site.person().open(path).press("Sign in", email=email, password=password)


def link_of(page):
    return page.html.select_one("#link").text.removeprefix("http://localhost")


def test_signing_up_needs_no_mail(site):
    ada, page = sign_up(site, " Ada@Example.org ")
    assert "Sign out" in page.text
    assert "Sign in" in page.press("Sign out").text
    assert ada.open("/account").path.startswith("/login")
    assert "Sign out" in sign_in(site, "ADA@example.org").text
    assert sign_in(site, password="wrong").status == sign_in(site, "nobody@example.org").status == 401
    assert sign_up(site)[1].status == 409
    assert sign_up(site, "not an address")[1].status == 422
    assert sign_up(site, "lab@intranet.local")[1].status == 200


@pytest.mark.parametrize(
    "target", ["//example.org", "https://example.org", "/\\example.org", "/%09/example.org"]
)
def test_signing_in_never_leads_off_the_site(site, target):
    sign_up(site)
    assert sign_in(site, path=f"/login?next={target}").path == "/"


def test_pages_need_a_csrf_token_and_the_api_ignores_cookies(site):
    organiser = site.host()
    assert organiser.client.post("/tasks/six/console/phases/evaluation/close").status_code == 400
    assert organiser.client.post("/api/v1/tasks/six/phases/evaluation/close").status_code == 401
    assert site.team("Ada").send(R).status_code == 201


def test_a_token_works_until_it_is_revoked_and_only_its_hash_is_stored(site):
    ada, _ = sign_up(site)
    token = (
        ada.open("/account")
        .press("Create a token", {"token-name": "laptop"})
        .html.select_one("#new-token")
        .text
    )
    ada.headers = {"Authorization": f"Bearer {token}"}
    assert ada.api("GET", "/me").json["email"] == "ada@example.org"
    with site.context():
        stored = str(
            [db.session.execute(text(f"select * from {table}")).all() for table in ("api_token", "account")]
        )
    assert token not in stored
    assert PASSWORD not in stored
    ada.open("/account").press("Revoke")
    assert ada.api("GET", "/me").status_code == 401


def test_changing_the_password_ends_other_sessions(site):
    ada, _ = sign_up(site)
    elsewhere = sign_in(site).person
    change = {"password-current": "wrong", "password-password": "another password"}
    assert ada.open("/account").press("Change the password", change).status == 403
    ada.open("/account").press("Change the password", change | {"password-current": PASSWORD})
    assert (ada.open("/account").path, elsewhere.open("/account").path[:6]) == ("/account", "/login")


def test_without_mail_an_organiser_makes_the_link_and_an_expired_one_offers_another(site, clock):
    organiser = site.host()
    sign_up(site)
    ada = site.team("Ada")
    assert "Ask an organiser" in site.person().open("/password").text
    link = link_of(organiser.open(f"console/teams/{ada.team}").press("Password link"))
    site.person().open(link).press("Set the password", password="a new password")
    assert "Sign out" in sign_in(site, password="a new password").text
    assert ada.api("GET", "/me").status_code == 401
    assert "get a new one here" in site.person().open(link).text

    link = link_of(organiser.open(f"console/teams/{ada.team}").press("Password link"))
    clock("2099-01-01T00:00:00Z")
    assert site.person().open(link).path == "/password"


def test_an_organisers_link_cannot_open_an_account_with_a_part_elsewhere(site):
    organiser = site.host()
    site.host(slug="other", organiser="rival@example.org")
    ada, rival = site.team("Ada"), site.team("Rival")
    assert organiser.open(f"console/teams/{rival.team}").press("Password link").status == 403
    link = link_of(organiser.open(f"console/teams/{ada.team}").press("Password link"))
    site.team("Ada", slug="other")
    assert site.person().open(link).path == "/password"
    assert (
        "Set your password"
        in site.person().open(link_of(site.admin().post(f"/admin/people/{ada.id}/password-link"))).text
    )


def test_only_administrators_and_those_they_approve_create_tasks(site):
    admin, ada = site.admin(), site.person("ada")
    assert (admin.open("/new").status, ada.open("/new").status, ada.open("/admin").status) == (200, 403, 403)
    ada.open("/account").press("Ask to create tasks")
    admin.open("/admin").press("Let create tasks")
    assert ada.open("/new").status == 200


def test_deleting_an_account_erases_the_person(site):
    organiser = site.host()
    sign_up(site)
    ada = site.team("Ada")
    ada.send(R)
    assert organiser.open("/account").press("Delete my account", {"delete-sure": "y"}).status == 409
    ada.open("/account").press("Delete my account", {"delete-sure": "y", "delete-current": PASSWORD})
    assert (ada.api("GET", "/me").status_code, sign_in(site).status) == (401, 401)
    seen = "".join(organiser.open(f"console/{path}").text for path in ("log", "teams", f"teams/{ada.team}"))
    assert "sent a run" in seen
    assert "ada@example.org" not in seen
    assert "Lovelace" not in seen


def test_rate_limits_hold_across_processes_and_then_lift(make_site, clock):
    clock("2027-05-10T10:00:00Z")
    sites = make_site(), make_site()
    sign_up(sites[0])
    assert [sign_in(sites[n % 2], password="wrong").status for n in range(11)] == [401] * 10 + [429]
    assert sign_in(sites[0]).status == 429

    sites[0].host()
    senders = sites[0].team("Bea"), sites[1].person("bea")
    assert {senders[n % 2].send(R, dry_run=1).status_code for n in range(120)} == {200}
    refused = senders[0].send(R)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "61")
    assert make_site(rate_limits="off").person("bea").send(R).status_code == 201

    clock("2027-05-10T10:05:01Z")
    assert sign_in(sites[0]).status == 200


def test_an_organiser_cannot_use_a_participants_link_unnoticed(site):
    organiser, ada = site.host(), site.team("Ada")
    link = link_of(organiser.open(f"console/teams/{ada.team}").press("Password link"))
    site.person().open(link).press("Set the password", password="the organiser's")
    assert (ada.api("GET", "/me").status_code, ada.open("/account").path[:6]) == (401, "/login")


@pytest.mark.parametrize("command", [("user", "add", "--admin"), ("task", "load", "task", "--organiser")])
def test_whoever_merely_signed_up_with_an_address_gains_nothing_given_to_it(site, tmp_path, command):
    squatter, _ = sign_up(site, "chair@example.org")
    write_task(tmp_path / "task")
    done = site.command(*command, "chair@example.org", cwd=tmp_path)
    power = "/admin" if "--admin" in command else "console"
    assert squatter.open(power).status == 403
    chair = site.person()
    chair.open(re.search(r"/password/\S+", done.stdout + done.stderr)[0]).press(
        "Set the password", password="the chair's own"
    )
    assert chair.open(power).status == 200
    assert squatter.open(power).path.startswith("/login")
    assert sign_in(site, "chair@example.org").status == 401


def test_a_refused_load_locks_nobody_out(site, tmp_path):
    site.host()
    sign_up(site)
    assert (
        site.command(
            "task", "load", write_task(tmp_path / "task"), "--organiser", "ada@example.org"
        ).returncode
        == 1
    )
    assert sign_in(site).status == 200
