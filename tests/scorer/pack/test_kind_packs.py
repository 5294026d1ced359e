"""Results packs, and the commands with a task, for every kind. The task and its runs are synthetic."""

import json
import shutil

import pytest

from giuria_data_schema.create.synthetic_kinds import sample_file, write_kinds_demo
from tests.scorer.pack.publishing import publish
from tests.scorer.pack.test_pack import rehash
from tests.scorer.synthetic_runs import giuria, giuria_json, hs_labels, labels_csv, write_task


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    task = write_kinds_demo(folder / "task")
    runs = {
        track: [folder / "task" / sample_file(task, track, system) for system in "ca"]
        for track in task.spec.tracks
    }
    publish(folder / "pack.zip", folder / "task", runs)
    shutil.unpack_archive(folder / "pack.zip", folder / "pack")
    return folder


@pytest.mark.parametrize("gold", ["task", "task/gold"])
def test_every_kind_recomputes_from_the_package_or_from_the_gold_files(published, gold):
    result = giuria_json("recompute", published / "pack.zip", published / gold)
    assert (result["agrees"], result["notes"]) == (True, [])
    assert len(result["tracks"]) == 7
    for track, rows in result["tracks"].items():
        assert [(row["rank"], row["run"]) for row in rows] == [(1, f"{track}_a"), (2, f"{track}_c")]


def test_the_pack_has_a_figure_for_the_kind_but_no_scatter_plot_of_the_gold(published):
    figures = {
        track.name: [name for name in ("confusion", "details") if (track / f"{name}.svg").exists()]
        for track in (published / "pack/tracks").iterdir()
    }
    assert (figures["joint"], figures["topics"], figures["intensity"]) == (["confusion"], ["details"], [])
    headers = [
        (published / f"pack/tracks/{track}/items.csv").read_text(encoding="utf-8").partition("\n")[0]
        for track in ("topics", "spans")
    ]
    assert headers == ['"id"', "id,text"]


def test_a_changed_further_score_is_found(published, tmp_path):
    pack = shutil.copytree(published / "pack", tmp_path / "pack")
    manifest = json.loads((pack / "manifest.json").read_bytes())
    assert manifest["format"] == 2
    also = manifest["tracks"]["intensity"]["runs"][0]["also"]
    also[metric := next(iter(also))] += 0.001
    (pack / "manifest.json").write_text(json.dumps(manifest))
    rehash(pack)
    result = giuria("recompute", pack, published / "task")
    assert (result.exit_code, f"intensity: The {metric} of intensity_a" in result.stderr) == (1, True)


def test_plain_labels_keep_format_1_and_runs_matched_by_position_recompute(tmp_path):
    task, run = write_task(tmp_path / "task"), tmp_path / "run.csv"

    def manifest():
        publish(tmp_path / "pack.zip", task, {"textual": [run]})
        assert giuria_json("recompute", tmp_path / "pack.zip", task / "gold")["agrees"]
        shutil.unpack_archive(tmp_path / "pack.zip", tmp_path / "pack")
        return json.loads((tmp_path / "pack/manifest.json").read_bytes())

    run.write_text(labels_csv(hs_labels(7), "p"))
    plain = manifest()
    [entry] = plain["tracks"]["textual"]["runs"]
    assert (plain["format"], "plugins" in plain, "also" in entry) == (1, False, False)

    run.write_text("".join(f"{label}\n" for label in hs_labels(7)))
    options = "--task", task, "--track", "textual", "--match", "position"
    assert giuria_json("score", run, *options)["score"] == entry["score"]
    assert giuria_json("validate", run, *options)["valid"]
    spec = task / "task.yaml"
    spec.write_text(spec.read_text().replace("    label: hs\n", "    label: hs\n    match: position\n", 1))
    by_position = manifest()
    assert (by_position["format"], by_position["tracks"]["textual"]["runs"][0]["score"]) == (
        2,
        entry["score"],
    )


def test_an_option_that_the_runs_track_cannot_take_is_refused_and_not_ignored(published):
    task = published / "task"
    refused = giuria("score", "--task", task, task / "samples/intensity_a.csv", "--invalid", "wrong")
    assert (refused.exit_code, "--invalid" in refused.stderr) == (1, True)
    assert giuria("score", "--task", task, task / "samples/intensity_a.csv", "--kind", "set").exit_code == 2
    result = giuria_json("score", "--task", task, task / "samples/target_a.csv", "--invalid", "wrong")
    assert "|invalid:wrong|" in result["signature"]


def test_validation_notes_a_forbidden_or_absent_answer_without_the_gold(published, tmp_path):
    task = shutil.copytree(published / "task", tmp_path / "task", ignore=shutil.ignore_patterns("gold"))
    header, first, *rows = (task / "samples/target_a.csv").read_text(encoding="utf-8").splitlines()
    (run := tmp_path / "run.csv").write_text("\n".join([header, first.split(",")[0] + ",none", *rows]))
    [verdict] = giuria_json("validate", "--task", task, "--track", "target", run)["runs"]
    assert "“none” (1 of 300)" in verdict["notes"][0]
