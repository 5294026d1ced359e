"""Which tracks a file's name points to, and which tracks the file enters."""

from types import SimpleNamespace

import pytest

from giuria_data_schema.errors import Refusal
from giuria_data_schema.runs.reading import read_run_table
from giuria_data_schema.runs.routing import Choice, route
from giuria_data_schema.runs.splits import read_task_run
from giuria_data_schema.runs.track_names import tracks_named

from ..files import write_task

TITLES = {
    "textual": "Task A, textual",
    "contextual": "Task A, contextual",
    "hate": "Subtask 2B",
    "x_political_hate": "Attualità",
    "c": "Third",
    "hate_speech": "Odio",
    "2020": "News",
    "Irony": "One two three four five six seven eight",
}
SPEC = SimpleNamespace(tracks={name: SimpleNamespace(title=title) for name, title in TITLES.items()})


@pytest.mark.parametrize(
    ("path", "tracks"),
    [
        ("lupi_taskA_run1.csv", "textual contextual"),
        ("lupi_taskA_textual.csv", "textual"),
        ("taskA/contextual/run.csv", "contextual"),
        ("lupi_track2b.csv", "hate"),
        ("hate_speech.csv", "hate_speech"),
        ("x_political_hate.csv", "x_political_hate"),
        ("hate_x_political_hate.csv", "hate x_political_hate"),
        ("ATTUALITÀ.csv", "x_political_hate"),
        ("one_two_three_four_five_six_seven_eight.csv", "Irony"),
        ("non_contextual.csv", ""),
        ("contextual_no.csv", "contextual"),
        ("lupi_2020.csv", ""),
        ("c.csv", "c"),
        ("lupi_c.csv.gz", "c"),
        ("lupi_c_2.csv", "c"),
        ("lupi_taskC.csv", "c"),
        ("run_c.csv", ""),
        ("c_lab.csv", ""),
    ],
)
def test_the_tracks_that_a_path_names(path, tracks):
    assert tracks_named(path, SPEC).tracks == set(tracks.split())


@pytest.mark.parametrize(
    ("path", "consistent"),
    [
        ("run.csv", True),
        ("taskA/textual.csv", True),
        ("textual/contextual.csv", False),
        ("textual_hate.csv", False),
        ("textual_hate/hate.csv", True),
    ],
)
def test_a_path_is_consistent_if_one_track_fits_all_its_names(path, consistent):
    assert tracks_named(path, SPEC).consistent is consistent


@pytest.mark.parametrize(
    ("path", "hinted"),
    [
        ("lupi_conte.csv", "contextual"),
        ("lupi_cont.csv", ""),
        ("lupi_textual.csv", ""),
        ("hate_context_model.csv", "contextual"),
    ],
)
def test_a_fragment_of_five_letters_hints_at_a_track(path, hinted):
    assert tracks_named(path, SPEC).hinted == set(hinted.split())


IDS, OTHER_IDS = ("k7", "m2", "p9"), ("x4", "y8", "z1")


def table(header, cells, ids=IDS):
    return "".join([f"id,{header}\n", *(f"{id},{cells}\n" for id in ids)]).encode()


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """`textual` and `contextual` share items and label, `irony` only the items, and `news` only the label."""

    def track(name, label, items):
        return {"title": name, "label": label, "splits": {"test": {"items": items}}}

    tracks = [
        track("textual", "hs", "posts.csv"),
        track("contextual", "hs", "posts.csv"),
        track("irony", "irony", "posts.csv"),
        track("news", "hs", "news.csv"),
    ]
    return write_task(
        tmp_path_factory.mktemp("task"),
        labels={name: {"values": [0, 1]} for name in ("hs", "irony")},
        tracks={track["title"]: track for track in tracks},
        files={"posts.csv": table("text", "ciao"), "news.csv": table("text", "titolo", OTHER_IDS)},
    )


def routed(task, path, data, choice):
    run = read_run_table(data, name=path)
    return route(
        run, path, task, choice, lambda track: read_task_run(run, task, track, ["test"]), splits=["test"]
    )


def outcome(found):
    """The tracks as one line: `!` marks a refusal, `-` a blank column, and a leading `?` a question."""
    marks = {
        track: "!" if isinstance(result, Refusal) else "-" if result is None else ""
        for track, result in found.results.items()
    }
    assert list(found.valid) == [track for track, mark in marks.items() if not mark]
    return " ".join(["?"] * bool(found.question) + [marks[track] + track for track in sorted(marks)])


HS, IRONY, BOTH, UNNAMED = (
    table("hs", "1"),
    table("irony", "1"),
    table("hs,irony", "1,0"),
    table("label", "1"),
)
NEWS = table("hs", "1", OTHER_IDS)


@pytest.mark.parametrize(
    ("path", "data", "expected"),
    [
        ("run.csv", HS, "? contextual textual"),
        ("run.csv", UNNAMED, "? contextual irony textual"),
        ("run.csv", NEWS, "news"),
        ("run.csv", table("hs", "7"), "!contextual"),
        ("run.csv", table("hs", "1", ("a1", "b2", "c3")), "!contextual"),
        ("run.csv", table("hs,irony", ",1"), "-contextual irony -textual"),
        ("run.csv", table("hs,irony", "1,7"), "? contextual !irony textual"),
        ("run.csv", table("hs,irony", "1,"), "? contextual textual"),
        ("textual.csv", IRONY, "irony"),
        ("run.csv", table("hs,irony", ","), "!contextual"),
        ("textual.csv", NEWS, "? news"),
        ("irony.csv", table("label", "1", OTHER_IDS), "? news"),
        ("irony_news.csv", table("hs,irony", "1,0"), "irony"),
        ("textual_irony.csv", BOTH, "? irony textual"),
        ("textual_context.csv", HS, "? contextual textual"),
        ("contextual_context.csv", HS, "contextual"),
    ],
)
def test_a_file_for_which_no_track_is_chosen(task, path, data, expected):
    assert outcome(routed(task, path, data, Choice())) == expected


@pytest.mark.parametrize(
    ("path", "data", "choice", "expected"),
    [
        ("run.csv", HS, Choice(["textual", "contextual"]), "contextual textual"),
        ("run.csv", HS, Choice(["textual", "news"]), "!news textual"),
        ("run.csv", HS, Choice(["textual", "contextual"], several_files=True), "? contextual textual"),
        ("run.csv", HS, Choice(["textual", "news"], several_files=True), "textual"),
        ("run.csv", HS, Choice(["textual", "irony"], several_files=True), "textual"),
        ("run.csv", BOTH, Choice(["textual", "irony"], several_files=True), "irony textual"),
        ("run.csv", UNNAMED, Choice(["irony"], several_files=True), "irony"),
        ("textual.csv", HS, Choice(["textual", "contextual"], several_files=True), "textual"),
        ("textual.csv", HS, Choice(["contextual"]), "? contextual textual"),
        ("textual.csv", HS, Choice(["contextual"], confirmed=True), "contextual"),
        ("textual.csv", HS, Choice(["news"]), "!news"),
        ("textual.csv", BOTH, Choice(["irony"]), "irony"),
        ("textual.csv", UNNAMED, Choice(["irony"]), "? irony textual"),
        ("textual_contextual.csv", HS, Choice(["textual"]), "textual"),
        ("context.csv", HS, Choice(["textual"]), "? contextual textual"),
    ],
)
def test_a_file_for_chosen_tracks(task, path, data, choice, expected):
    assert outcome(routed(task, path, data, choice)) == expected


@pytest.mark.parametrize(
    ("path", "choice", "noted"),
    [
        ("textual.csv", Choice(["textual", "contextual"], confirmed=True), ["contextual"]),
        ("textual.csv", Choice(["contextual"]), []),
        ("run.csv", Choice(["contextual"]), []),
    ],
)
def test_a_note_tells_that_a_file_entered_a_track_against_its_name(task, path, choice, noted):
    assert list(routed(task, path, HS, choice).notes) == noted
