"""Task packages from the official, encrypted archives of HaSpeeDe 2 and 3."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..progress import Progress
from ..tables.reading import read_table
from ..tables.table import Table
from ..task.loading import load_task
from ..task.package import TaskPackage
from . import haspeede2_task_c as task_c
from .encrypted_archives import Passwords, read_files
from .folders import new_folder, write_csv, write_spec
from .templates import HASPEEDE3_GRAPHS, template

_TERMS = (
    "The data belongs to the organisers of %s, who give it out under their own terms. Use it for research "
    "only, and do not pass it on.\n"
)
_SINGULAR = {"friends": "friends?", "retweets": "retweets?", "replies": "repl(?:y|ies)"}
_HASPEEDE2_COLUMNS = ["id", "text", "hs", "stereotype"]
_HASPEEDE2_TASKS = {"hs": "Task A, hate speech", "stereotype": "Task B, stereotype"}
_HASPEEDE2_SETS = ("tweets", "news")


def import_haspeede3(
    folder: Path, out: Path, passwords: Passwords, progress: Progress | None = None
) -> TaskPackage:
    """Writes HaSpeeDe 3 to `out`. The contextual track, graphs and gold go in if `folder` has them."""
    names = {"gold/test_textual_gold.csv": r"test_textual_gold\.csv"}
    for part in ("training", "test"):
        names[f"data/{part}_textual.csv"] = rf"{part}_textual\.csv"
        names[f"data/{part}_contextual.csv"] = rf"{part}_contextual\.csv"
        for graph in HASPEEDE3_GRAPHS:
            names[f"data/{part}_contextual_{graph}.csv"] = rf"{part}_contextual_{_SINGULAR[graph]}\.csv"
    needed = {
        "data/training_textual.csv": "training_textual.zip",
        "data/test_textual.csv": "test_textual.zip",
    }
    with new_folder(out):
        files = read_files(folder, names, needed, passwords, progress)
        content = template("haspeede3")
        context = content["tracks"]["contextual"]["context"]
        edges = {
            graph: [path for path in paths if path in files] for graph, paths in context["edges"].items()
        }
        context["edges"] = {graph: paths for graph, paths in edges.items() if paths}
        if not files.keys() >= set(context["posts"]):
            del content["tracks"]["contextual"]
        for path, data in files.items():
            (out / path).parent.mkdir(exist_ok=True)
            (out / path).write_bytes(data)
        overview = (
            "Hate speech detection in Italian political and religious tweets, from EVALITA 2023. "
            "A run is a CSV file with the columns `anonymized_tweet_id` and `label` (0 or 1). "
            "Runs are ranked by macro-F1.\n"
        )
        return _write_package(out, content, overview)


def import_haspeede2(
    folder: Path, out: Path, passwords: Passwords, progress: Progress | None = None
) -> TaskPackage:
    """Writes HaSpeeDe 2 to `out`: tasks A, B and, if its files are there, C, on tweets and on headlines."""
    names = {"data/train.csv": r"haspeede2[_-]dev[_-]taskAB\.tsv"}
    needed = {"data/train.csv": "haspeede2_dev.zip"}
    tracks = {}
    for kind in _HASPEEDE2_SETS:
        names[f"data/test_{kind}.csv"] = rf"haspeede2[_-]test[_-]taskAB[_-]{kind}\.tsv"
        names[f"gold/test_{kind}.csv"] = rf"haspeede2[_-]reference[_-]taskAB[_-]{kind}\.tsv"
        needed[f"data/test_{kind}.csv"] = "haspeede2_test.zip"
    for label, title in _HASPEEDE2_TASKS.items():
        for kind in _HASPEEDE2_SETS:
            split = {"items": f"data/test_{kind}.csv", "gold": f"gold/test_{kind}.csv"}
            about = {"title": f"{title}, {kind}", "label": label, "train": "data/train.csv"}
            tracks[f"{label}-{kind}"] = {**about, "splits": {"test": split}}
    content: dict[str, Any] = template("blank") | {
        "slug": "haspeede2",
        "title": "HaSpeeDe 2",
        "columns": {"id": "id", "text": "text", "run": _HASPEEDE2_COLUMNS},
        "labels": {
            "hs": {"values": ["0", "1"], "names": ["not hateful", "hateful"]},
            "stereotype": {"values": ["0", "1"], "names": ["no stereotype", "stereotype"]},
        },
        "tracks": tracks,
    }
    with new_folder(out):
        files = read_files(folder, names, needed, passwords, progress, task_c.FILES)
        tables = {path: _haspeede2_table(data, path) for path, data in files.items() if path in names}
        for path, table in tables.items():
            columns = _HASPEEDE2_COLUMNS[: 2 if path.startswith("data/test") else None]
            write_csv(out, path, columns, zip(*map(table.column, columns), strict=True))
        overview = (
            "Hate speech and stereotype detection in Italian tweets and news headlines, from EVALITA 2020. "
            "A run has the columns `id`, `text`, `hs` and `stereotype`, with or without a header, and may "
            "leave a label empty. Runs are ranked by macro-F1.\n"
        )
        others = {place.lstrip("/"): data for place, data in files.items() if place not in names}
        posts = {"train": tables["data/train.csv"], **_test_sets(tables, "data")}
        if tagged := task_c.write_tracks(out, others, posts, _test_sets(tables, "gold")):
            content["tracks"] |= tagged
            content["labels"][task_c.LABEL] = task_c.LABEL_SPEC
            content["columns"]["run"] = [*_HASPEEDE2_COLUMNS, task_c.LABEL]
            overview += task_c.OVERVIEW
        return _write_package(out, content, overview)


def _test_sets(tables: Mapping[str, Table], folder: str) -> dict[str, Table]:
    """The tables of HaSpeeDe 2's test sets that this folder of the package has, by the set's name."""
    paths = {kind: f"{folder}/test_{kind}.csv" for kind in _HASPEEDE2_SETS}
    return {kind: tables[path] for kind, path in paths.items() if path in tables}


def _haspeede2_table(data: bytes, name: str) -> Table:
    table = read_table(data, name=name, expected=_HASPEEDE2_COLUMNS)
    return table if table.find("text") else table.headless(_HASPEEDE2_COLUMNS)


def _write_package(out: Path, content: dict[str, Any], overview: str) -> TaskPackage:
    """Writes task.yaml, without the gold files that were not found, and opens the package."""
    for track in content["tracks"].values():
        split = track["splits"]["test"]
        if "gold" in split and not (out / split["gold"]).is_file():
            del split["gold"]
    write_spec(out, content, overview=overview, terms=_TERMS % content["title"])
    return load_task(out)
