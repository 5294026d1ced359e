"""What participants get of a task of each kind: no gold, exact texts, a valid sample run and its format."""

import io

import pytest
import yaml

from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.task.export import sample_runs, write_participant_package
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.run_format import run_format, sample_path, sample_run, written_run

from ..files import one_track, read_rows, unzipped, write_rows, write_task, zipped

TRACKS = ["joint", "target", "topics", "agreement", "intensity", "spans", "entities"]


def downloaded(task, folder, **options):
    """Unpacks the participants' zip, and returns it as a package."""
    write_participant_package(
        task, out := io.BytesIO(), splits=["test"], extra=sample_runs(task, ["test"]), **options
    )
    for path, content in unzipped(out.getvalue()).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return load_task(folder)


@pytest.mark.parametrize("match", ["id", "position"])
@pytest.mark.parametrize("track", TRACKS)
def test_the_sample_run_is_valid_for_participants_and_its_format_holds_any_answers(
    kinds_demo, tmp_path, track, match
):
    task = load_task(one_track(kinds_demo, tmp_path / "own", track, match=match))
    theirs = downloaded(task, tmp_path / "theirs")
    items, gold = theirs.items(track, "test"), task.gold(track, "test")
    sample = tmp_path / "theirs" / sample_path(task, track, "test")
    assert len(read_run(sample, items)) == 300
    assert (items.ids[0] in sample.read_text(encoding="utf-8")[:60]) == (match == "id") or track == "entities"
    assert items.kind.equal(
        read_run(written_run(task, track, "test", gold.answers), items), gold.answers
    ).all()
    assert not (tmp_path / "theirs/gold").exists()
    page = (tmp_path / "theirs/run-format.md").read_text(encoding="utf-8")
    assert str(items.kind.describe()) in page
    assert ("in the order of the items" in page) == (match == "position")


@pytest.mark.parametrize("track", TRACKS)
def test_released_gold_has_the_tracks_answers_and_no_others(kinds_demo, tmp_path, track):
    task = load_task(one_track(kinds_demo, tmp_path / "own", track))
    theirs = downloaded(task, tmp_path / "theirs", released=["test"])
    own, released = task.gold(track, "test"), theirs.gold(track, "test")
    assert (released.scored == own.scored).all()
    assert own.items.kind.equal(released.answers, own.answers).all()
    expected = ("id", "text", "entity") if track == "entities" else ("id", *task.track(track).labels)
    assert theirs.gold_table(track, "test").header == expected


def test_released_gold_keeps_one_column_a_value(kinds_demo, tmp_path):
    one_track(kinds_demo, tmp_path / "own", "agreement", label={"columns": ["against", "for"]})
    gold = tmp_path / "own/gold/test.csv"
    shares = ((row["id"], *yaml.safe_load(row["agreement"])) for row in read_rows(gold))
    write_rows(gold, ({"id": id, "for": yes, "note": "secret", "against": no} for id, no, yes in shares))
    task = load_task(tmp_path / "own")
    theirs = downloaded(task, tmp_path / "theirs", released=["test"])
    assert theirs.gold_table("agreement", "test").header == ("id", "for", "against")
    assert sample_run(task, "agreement", "test").startswith(b"id,against,for\n")


def test_zipped_conll_items_reach_participants_as_conll(kinds_demo, tmp_path):
    items = one_track(kinds_demo, tmp_path / "own", "entities") / "data/test.conll"
    written = items.read_bytes()
    items.write_bytes(zipped({"test.conll": written}))
    downloaded(load_task(tmp_path / "own"), tmp_path / "theirs")
    assert (tmp_path / "theirs/data/test.conll").read_bytes() == written


def test_texts_stay_exact_when_rows_are_cut_from_their_file(tmp_path):
    texts = ['  "lead', "tail \t", "one\r\ntwo\rthree\n", "=1+1", "#\xa0x\u2028", "\ufeffa😀"]
    rows = [{"id": n, "text": text, "part": "ab"[n % 2]} for n, text in enumerate(texts * 2 + texts[::-1])]
    own = tmp_path / "own"
    own.mkdir()
    write_rows(own / "items.tsv", rows)
    write_rows(own / "spans.csv", ({"id": row["id"], "label": [[0, len(row["text"])]]} for row in rows))
    split = {"items": "items.tsv", "gold": "spans.csv", "where": {"part": "a"}}
    task = write_task(own, labels={"label": {"kind": "spans"}}, split=split, track={"train": []})
    theirs = downloaded(task, tmp_path / "theirs", released=["test"])
    given = read_rows(tmp_path / "theirs" / theirs.split("main", "test").items)
    assert [row["text"] for row in given] == [row["text"] for row in rows[::2]]
    assert theirs.gold("main", "test").answers.tolist() == [((0, len(row["text"]), 0),) for row in rows[::2]]


def test_the_format_tells_of_absent_classes_and_unreadable_labels(kinds_demo, tmp_path):
    task = load_task(one_track(kinds_demo, tmp_path, "target", classes=["Drumesi"], invalid="wrong"))
    text = " ".join(map(str, run_format(task, "target")))
    assert all(part in text for part in ("“id”, “target”", "“none”", "over “Drumesi”", "counts as wrong"))
