"""Results packs, and the commands with a task, for every kind. The task and its runs are synthetic."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from giuria_data_schema.create.synthetic_kinds import sample_file, write_kinds_demo
from giuria_data_schema.tables.reading import read_table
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
    texts = [
        read_table(published / f"pack/tracks/{track}/items.csv").column("text")
        for track in ("topics", "spans")
    ]
    assert [column.is_blank() for column in texts] == [True, False]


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


def small_task(folder, label, track, files):
    """A package with one label `y` and one track `t`, whose keys are given as YAML, and these files."""
    splits = "{test: {items: items.csv, gold: gold/test.csv}}"
    spec = (
        f"format: 1\nslug: small\ntitle: Small\nlanguage: en\nlabels:\n  y: {{{label}}}\n"
        f"tracks:\n  t: {{title: T, label: y, {track}, splits: {splits}}}\n"
        "phases:\n  evaluation: {split: test, runs: 2}\n"
    )
    (folder / "gold").mkdir(parents=True)
    for name, text in {"task.yaml": spec, **files}.items():
        (folder / name).write_bytes(text.encode())
    return folder


def test_spans_that_end_in_a_texts_spaces_and_line_ends_recompute(tmp_path):
    files = {
        "items.csv": 'id,text\na,"  =one\r\ntwo  "\nb,😀 x\nc,""\n',
        "gold/test.csv": 'id,y\na,"[[8, 13]]"\nb,"[2]"\nc,[]\n',
        "run.csv": 'id,y\na,"[[10, 13]]"\nb,[]\nc,[]\n',
    }
    task = small_task(tmp_path / "task", "kind: spans", "metric: char_f1", files)
    publish(tmp_path / "pack.zip", task, {"t": [task / "run.csv"]})
    result = giuria_json("recompute", tmp_path / "pack.zip", task / "gold/test.csv")
    assert (result["agrees"], result["tracks"]["t"][0]["score"]) == (True, pytest.approx((0.75 + 0 + 1) / 3))


def test_a_run_that_keeps_a_column_of_the_items_recomputes(tmp_path):
    files = {
        "items.csv": "id,text,likes\na,x,3\nb,y,4\nc,z,2\n",
        "gold/test.csv": "id,y,z\na,1,7\nb,2,8\nc,5,6\n",
        "run.csv": "id,likes,y,z\na,3,1,7\nb,4,1,8\nc,2,3,6\n",
    }
    task = small_task(tmp_path / "task", "kind: number", "metric: 'mean:mae'", files)
    spec = (task / "task.yaml").read_text().replace("label: y", "label: [y, z]")
    (task / "task.yaml").write_text(spec.replace("tracks:", "  z: {kind: number}\ntracks:"))
    publish(tmp_path / "pack.zip", task, {"t": [task / "run.csv"]})
    result = giuria_json("recompute", tmp_path / "pack.zip", task / "gold")
    assert (result["agrees"], result["tracks"]["t"][0]["score"]) == (True, 0.5)


PLUGIN = """\
from giuria_scorer.metrics.plugins import item_metric

@item_metric("Excess", kinds=["number"], higher_is_better=False)
def excess(gold, run):
    return max(run - gold, 0)
"""


@pytest.mark.parametrize(("track", "status"), [("metric: excess", 1), ("also: [excess]", 0)])
def test_a_pack_names_its_plugin_and_says_when_it_is_another_version_or_missing(tmp_path, track, status):
    files = {
        "items.csv": "id,text\na,x\nb,y\nc,z\n",
        "gold/test.csv": "id,y\na,1\nb,2\nc,5\n",
        "run.csv": "id,y\na,4\nb,0\nc,5\n",
    }
    task, pack = small_task(tmp_path / "task", "kind: number", track, files), tmp_path / "pack.zip"

    def python(version, *arguments):
        """Runs Python with that version of the plug-in installed, or with none."""
        site = tmp_path / f"site{version}"
        if version and not site.exists():
            (info := site / f"own-{version}.dist-info").mkdir(parents=True)
            (site / "own.py").write_text(PLUGIN)
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: own\nVersion: {version}\n")
            (info / "entry_points.txt").write_text("[giuria.metrics]\nexcess = own:excess\n")
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *filter(None, sys.path)])}
        return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, encoding="utf-8")

    script = (
        "import pathlib, sys; from tests.scorer.pack.publishing import publish; "
        "pack, task = map(pathlib.Path, sys.argv[1:]); publish(pack, task, {'t': [task / 'run.csv']})"
    )
    python(1, "-c", script, pack, task).check_returncode()
    with zipfile.ZipFile(pack) as archive:
        assert json.loads(archive.read("manifest.json"))["plugins"][0]["version"] == "own-1"
    newer, missing = (
        python(version, "-m", "giuria_scorer", "recompute", pack, task) for version in (2, None)
    )
    assert (newer.returncode, "own-1, and is computed here by own-2" in newer.stderr) == (0, True)
    assert (missing.returncode, "excess" in missing.stderr, "Traceback" in missing.stderr) == (
        status,
        True,
        False,
    )
