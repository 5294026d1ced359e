"""What the site's script adds to its pages, and what works without a mouse or without the script."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from ..harness import G, R, S, Server, Site, Z, attached, printed_score, run_file
from .window import file

PHASES = {"evaluation": {"split": "test", "scores": "live", "closes": "2099-05-19 23:59:59 AoE"}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    with Site(folder, home=folder / "home") as site, Server(site, "--workers", "1", "--no-jobs") as server:
        yield site, server


@pytest.fixture
def task(served, request):
    """A task of the test's own: its server, its organiser, and a way to register teams."""
    (site, server), slug = served, request.node.name.removeprefix("test_")[:30]
    return server, site.host(slug=slug, phases=PHASES), lambda name: site.team(name, slug)


def test_a_board_sorts_by_any_column_with_unranked_rows_last(task, window):
    server, organiser, team = task
    for name, run in (("Cometa", S), ("Aquila", R), ("borea", Z)):
        team(name).send(run)
    organiser.post("console/baselines", name="oracle", track="a", file=attached(run_file(G)))
    reader = window(server).open(f"/tasks/{organiser.slug}/tracks/a/leaderboard")

    def sorted_by(column):
        reader.main.get_by_role("button", name=column).click()
        return [row[1].split()[0] for row in reader.rows()]

    assert sorted_by("Team") == ["Aquila", "borea", "Cometa", "oracle"]
    assert sorted_by("Weighted F1") == ["oracle", "Cometa", "Aquila", "borea"]
    assert sorted_by("Weighted F1") == ["borea", "Aquila", "Cometa", "oracle"]
    assert sorted_by("Rank") == ["Cometa", "Aquila", "borea", "oracle"]
    assert sorted_by("Rank") == ["borea", "Aquila", "Cometa", "oracle"]
    expect(reader.main.get_by_role("columnheader", name="Rank")).to_have_attribute("aria-sort", "descending")


def test_a_deadline_counts_down_in_the_zones_of_the_task_and_the_viewer(task, window):
    server, organiser, _team = task
    reader = window(server, timezone_id="Asia/Tokyo", locale="en-US")
    reader.page.clock.set_fixed_time(datetime(2099, 5, 20, 9, 58, 29, tzinfo=UTC))
    reader.open(f"/tasks/{organiser.slug}").sees(
        "2099-05-20 13:59:59 CEST", "your time: 20:59", "in 2h 1m 30s"
    )
    reader.page.clock.set_fixed_time(datetime(2099, 5, 20, 11, 59, 54, tzinfo=UTC))
    reader.sees("in 5s")
    window(server, timezone_id="Pacific/Kiritimati").open(f"/tasks/{organiser.slug}").sees(
        "your time: 2099-05-21 01:59"
    )
    assert "your time" not in window(server).open(f"/tasks/{organiser.slug}").main.inner_text()


def test_submissions_appear_while_the_organiser_watches(task, window):
    server, organiser, team = task
    console = window(server, organiser)
    console.page.clock.install()
    console.open(f"/tasks/{organiser.slug}/console/runs").sees("No run has come in yet.")
    team("Aquila").send(R, name="just_now.csv")
    console.page.clock.fast_forward(5000)
    console.sees("just_now.csv", printed_score(R))


def test_files_dropped_anywhere_on_the_page_are_listed_and_sent(task, window):
    server, organiser, team = task
    member = window(server, team("Aquila")).open(f"/tasks/{organiser.slug}/submit")
    dragged = member.page.evaluate_handle(
        """files => {
            const dragged = new DataTransfer();
            for (const [name, text] of Object.entries(files)) dragged.items.add(new File([text], name));
            return dragged;
        }""",
        {"Aquila_a_run_1.csv": run_file(R).decode(), "Aquila_b_run_1.csv": run_file(S).decode()},
    )
    member.page.get_by_role("heading", level=1).dispatch_event("drop", {"dataTransfer": dragged})
    member.sees("Aquila_a_run_1.csv", "Aquila_b_run_1.csv").press("Submit")
    member.sees("Accepted: Track A", printed_score(R), "Accepted: Track B", printed_score(S))


def test_keyboard_alone_submits_a_run(task, window):
    server, organiser, team = task
    page = window(server, team("Aquila")).open(f"/tasks/{organiser.slug}").page

    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {control}")

    tab_to(page.get_by_role("link", name="Skip to the content"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("link", name="Submit a run"))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    with page.expect_file_chooser() as chooser:
        tab_to(page.get_by_label("Run files"))
        page.keyboard.press("Space")
    chooser.value.set_files(file("run.csv", run_file(R)))
    tab_to(page.get_by_label("Track B"))
    page.keyboard.press("Space")
    tab_to(page.get_by_role("button", name="Submit", exact=True))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Accepted: Track B")


def test_an_invitation_is_copied_with_one_press(task, window):
    server, organiser, team = task
    member = window(server, team("Aquila"), permissions=["clipboard-read", "clipboard-write"])
    member.open(f"/tasks/{organiser.slug}/team").main.get_by_role("button", name="Copy").click()
    member.sees("Copied")
    colleague = window(server).open(member.page.evaluate("navigator.clipboard.readText()"))
    colleague.follow("New here? Create an account").sign_up("Colleague")
    colleague.press("Join the team", {"I accept the terms": True}).sees("aquila@example.org")


def test_without_the_script_and_in_italian_a_run_reaches_the_board(task, window):
    server, organiser, team = task
    member = window(server, team("Aquila"), java_script_enabled=False, locale="it-IT")
    member.open(f"/tasks/{organiser.slug}").follow("Invia")
    member.press("Invia", {"File dei run": file("a.csv", run_file(R))}).follow("Vedi la classifica").sees(
        printed_score(R)
    )
    member.follow("English").sees("Scores are live.")
