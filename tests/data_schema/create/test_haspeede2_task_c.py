"""The import of task C, on synthetic files written to the description of the official ones."""

import io
import random

import pytest

from giuria_data_schema.checks.check import check_task
from giuria_data_schema.create.haspeede import import_haspeede2
from giuria_data_schema.runs.reading import read_run_table
from giuria_data_schema.runs.routing import Choice, route
from giuria_data_schema.runs.splits import read_task_run
from giuria_data_schema.task.export import write_participant_package
from giuria_scorer.metrics import find_metric
from giuria_scorer.stats.tally import tally_run

from ..files import codes, posts, refusal, unzipped, zipped

SETS = {name: posts(40, seed) for seed, name in enumerate(["dev", "tweets", "news"])}
TAGS = ("B-NU-CGA", "I-NU-CGA", "O")


def task_c(rows, tags=lambda hs: TAGS):
    """Each post's text runs over two lines, and its tokens are numbered from 7."""
    lines = []
    for id, text, hs in rows:
        lines.append("#Text=" + text.replace(" ", "\n", 1))
        for number, token in enumerate(text.split()):
            lines.append("\t".join([f"{id}-{number + 7}", token, *([tags(hs)[number]] if tags else [])]))
        lines.append("")
    return "\r\n".join(lines)


def imported(folder, sets=SETS, c_sets=None, **replaced):
    def tsv(name, width=4):
        return "".join("\t".join(map(str, (*row, 1 - row[2])[:width])) + "\n" for row in sets[name])

    c_sets = c_sets or sets
    archives = {
        "dev": {"haspeede2_dev_taskAB.tsv": tsv("dev"), "c.txt": task_c(c_sets["dev"]), "notes.txt": "Ciao"},
        "test": {f"haspeede2_test_taskAB-{name}.tsv": tsv(name, 2) for name in ("tweets", "news")},
        "reference": {f"haspeede2_reference_taskAB-{name}.tsv": tsv(name) for name in ("tweets", "news")},
    }
    for number, name in enumerate(("tweets", "news")):
        archives["test"][f"c{number}.txt"] = task_c(c_sets[name], None)
        archives["reference"][f"c{number}.txt"] = task_c(c_sets[name])
    folder.mkdir(exist_ok=True)
    for name, files in archives.items():
        if replaced.get(name, {}) is not None:
            (folder / f"haspeede2_{name}.zip").write_bytes(zipped(files | replaced.get(name, {})))
    return import_haspeede2(folder, folder / "task", lambda name: [])


def errors(task):
    return [finding.problem.code for finding in check_task(task) if finding.level == "error"]


def test_a_run_in_the_campaigns_format_is_scored_on_the_hateful_posts_alone(tmp_path):
    task = imported(tmp_path)
    track = task.track("nu-tweets")
    assert (errors(task), track.metric, list(track.also)) == ([], "span_f1", ["token_f1"])
    assert task.training("nu-news")[1].tolist() == [(1, 2, 0)] * 40
    run = task_c(SETS["tweets"][::-1], lambda hs: ("B-NU-CGA", "O", "O") if hs else TAGS).encode()
    table = read_run_table(run, candidates=[task.items(name, "test") for name in task.spec.tracks])

    def read(name):
        return read_task_run(table, task, name, ["test"])[1]

    found, gold = (
        route(table, "run.txt", task, Choice(), read, splits=["test"]),
        task.gold("nu-tweets", "test"),
    )
    assert (list(found.results), found.question) == (["nu-tweets"], None)
    tally = tally_run(gold, found.valid["nu-tweets"])
    scores = [tally.score(find_metric(name, gold.items.kind)) for name in ("span_f1", "token_f1")]
    assert scores == pytest.approx([0, 2 / 3])


def test_a_run_must_cover_the_posts_that_are_not_scored_too(tmp_path):
    run = task_c([row for row in SETS["tweets"] if row[2]]).encode()
    assert codes(refusal(read_task_run, run, imported(tmp_path), "nu-tweets", ["test"])) == ["missing-id"]


def test_participants_get_the_same_bytes_whichever_posts_are_hateful(tmp_path):
    flipped = SETS | {
        name: [(id, text, 1 - hs) for id, text, hs in SETS[name]] for name in ("tweets", "news")
    }
    given = []
    for name, sets in (("one", SETS), ("other", flipped)):
        write_participant_package(imported(tmp_path / name, sets), out := io.BytesIO(), splits=["test"])
        given.append(unzipped(out.getvalue()))
    assert given[0] == given[1]


def test_posts_numbered_anew_are_known_by_their_texts(tmp_path):
    rows = SETS["tweets"]
    ids = random.Random(0).sample([row[0] for row in rows], len(rows))
    renumbered = [(id, text, hs) for id, (_, text, hs) in zip(ids, rows, strict=True)]
    task = imported(tmp_path, c_sets=SETS | {"tweets": renumbered})
    assert task.gold("nu-tweets", "test").scored.tolist() == [hs == 1 for _, _, hs in rows]


def test_the_reference_may_hold_the_hateful_posts_alone(tmp_path):
    task = imported(tmp_path, reference={"c0.txt": task_c([row for row in SETS["tweets"] if row[2]])})
    assert (errors(task), task.gold("nu-tweets", "test").scored.sum()) == ([], 20)


def test_test_files_of_the_hateful_posts_alone_would_tell_task_a_and_are_an_error(tmp_path):
    task = imported(tmp_path, c_sets={name: [row for row in rows if row[2]] for name, rows in SETS.items()})
    assert set(errors(task)) == {"telling-items"}


def test_without_the_reference_the_tracks_have_no_gold(tmp_path):
    assert imported(tmp_path, reference=None).split("nu-news", "test").gold is None


def test_a_broken_tag_in_the_archives_gets_its_file_and_line(tmp_path):
    refused = refusal(imported, tmp_path, dev={"c.txt": task_c(SETS["dev"]).replace("I-NU-CGA", "NU", 1)})
    assert (refused.source, refused.problems[0].lines) == ("haspeede2_dev.zip/c.txt", (4,))
