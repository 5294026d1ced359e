"""A task package from an organiser's three files: training data, test items and gold."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from ..checks.order_leaks import id_order, order_pattern
from ..checks.texts import normalised_text
from ..errors import Message, excerpt, refuse
from ..gold.reading import AS_CLASSES
from ..kinds.classes import column_classes
from ..kinds.label import label_codes
from ..kinds.spelling import label_key
from ..limits import DEFAULT_LIMITS, Limits
from ..tables.column_names import is_unnamed, name_key, require_column
from ..tables.id_index import IdIndex
from ..tables.reading import Source
from ..tables.table import Table, concat
from ..task.loading import load_task
from ..task.package import TaskPackage
from ..task.spec import LIVE_RUNS_PER_DAY
from . import templates
from .folders import new_folder, write_csv, write_spec
from .source_files import SourceFiles, fingerprints, read_source_files

_TERMS = "Use the data for this task and for research only, and do not pass it on.\n"
_PRACTICE = {
    "split": "dev",
    "runs_per_day": LIVE_RUNS_PER_DAY,
    "scores": "live",
    "counts": "best",
    "official": False,
}


def build_package(
    out: Path,
    *,
    slug: str,
    title: str,
    train: Source | None,
    test: Source,
    gold: Source,
    id_column: str | None = None,
    text_column: str = "text",
    label_column: str | None = None,
    keep: Sequence[str] = (),
    as_classes: bool = False,
    otherwise: Message | None = AS_CLASSES,
    template: str = "blank",
    language: str = "it",
    timezone: str = "Europe/Rome",
    practice_share: float = 0,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> TaskPackage:
    """Writes the package and returns it. The test file may be the gold file.

    Participants get the ids, the texts and the columns in `keep`, and with the training data its labels.
    Labels that are probably no class are refused unless `as_classes` is set, and the refusal ends with the
    sentence `otherwise`, which says how to set it.
    """
    start = templates.template(template)
    read = read_source_files(train, test, gold, id_column, text_column, label_column, limits)
    training, answers, id_column, label_column = read.training, read.gold, read.id_column, read.label_column
    values = _values(label_column, answers, training, as_classes, otherwise)
    labels = _labels(start, template, label_column, values, answers)
    items = _without_telling_order(read, text_column, values)
    _require_columns(keep, label_column, [items] if training is None else [items, training])
    public = [id_column, text_column, *keep]
    sources = {"data/test.csv": items}
    files = {"gold/test.csv": _without(answers, [text_column], id_column)}
    splits = {"test": {"items": "data/test.csv", "gold": "gold/test.csv"}}
    phases = start["phases"]
    if practice_share:
        training, practice = _cut_practice(training, label_column, text_column, practice_share, seed)
        practice = sources["data/dev.csv"] = _shuffled(practice, id_column, text_column)
        files["gold/dev.csv"] = _without(practice, [text_column], id_column)
        splits["dev"] = {"items": "data/dev.csv", "gold": "gold/dev.csv"}
        phases = {"practice": _PRACTICE, **phases}
    # The training file may hold notes on its labels, so practice items get only the test file's columns.
    files |= {path: _only(table, filter(items.find, public)) for path, table in sources.items()}
    if training is not None:
        sources["data/train.csv"] = training
        files["data/train.csv"] = _only(training, [*public, *labels])
    base = {"label": label_column, "train": [] if training is None else ["data/train.csv"], "splits": splits}
    if template == "haspeede3":
        tracks = _haspeede3_tracks(start["tracks"], base, sources, files, id_column)
        if any("where" in track["splits"]["test"] for track in tracks.values()):
            files["data/test.csv"] = _only(items, [*public, "dataset"])
    else:
        tracks = {name: track | base for name, track in start["tracks"].items()}
    if template == "ihsc" and label_column != "hs":
        tracks = {"main": {"title": label_column, **base}}
    columns = {"id": id_column, "text": text_column}
    about = {"slug": slug, "title": title, "language": language, "timezone": timezone, "columns": columns}
    overview = (
        f"Give each test item its `{label_column}`. A run is a CSV file with the columns `{id_column}` and "
        f"`{label_column}`, and runs are ranked by macro-F1.\n"
    )
    with new_folder(Path(out)):
        content = start | about | {"labels": labels, "tracks": tracks, "phases": phases}
        write_spec(Path(out), content, overview=overview, terms=_TERMS)
        for path, table in files.items():
            write_csv(Path(out), path, table.header, table.rows())
        return load_task(out, limits)


def slug_from(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:64] or "my-task"


def _values(
    label: str, gold: Table, training: Table | None, as_classes: bool, otherwise: Message | None
) -> list[str]:
    """The classes that the gold and the training data use."""
    tables = [gold] if training is None else [gold, training]
    for table in tables:
        column_classes(table, label, as_classes=as_classes, otherwise=otherwise)
    values = list(column_classes(concat(_only(table, [label]) for table in tables), label, as_classes=True))
    if not 2 <= len(values) <= 1000:
        cause = Message("“%(label)s” holds %(count)s different values.", label=label, count=len(values))
        fix = Message("Choose the column of labels: it needs from 2 to 1000.")
        raise refuse("not-labels", cause, fix, source=gold.name)
    return values


def _labels(
    start: Mapping[str, Any], template: str, label: str, values: list[str], gold: Table
) -> dict[str, Any]:
    """The scored label with its values, and the template's layers that the gold has."""
    layers = {
        name: layer for name, layer in start["labels"].items() if template == "ihsc" and gold.find(name)
    }
    for layer in layers.values():
        layer["constraints"] = [
            rule for rule in layer.get("constraints", []) if rule["exactly_when"].keys() <= layers.keys()
        ]
    scheme: dict[str, Any] = next(
        (layers.pop(name) for name in list(layers) if name_key(name) == name_key(label)), {}
    )
    scheme = scheme or start["labels"].get("label", {})
    fits = set(map(label_key, values)) <= set(scheme.get("values", ()))
    return {label: scheme if fits else {"values": values}, **layers}


def _without_telling_order(files: SourceFiles, text: str, values: Sequence[str]) -> Table:
    """The test items, shuffled if their order tells their labels."""
    rows = IdIndex(files.gold.column(files.id_column)).find(files.items.column(files.id_column))
    codes = label_codes(files.gold.column(files.label_column).take(rows), values).astype(np.intp)
    tells = (codes >= 0).any() and order_pattern(codes[codes >= 0])
    return _shuffled(files.items, files.id_column, text) if tells else files.items


def _shuffled(table: Table, id_column: str, text: str) -> Table:
    """The rows in an order that follows from their ids and texts alone. A seeded shuffle could be undone."""
    keys = fingerprints(map(" ".join, zip(table.column(id_column), table.column(text), strict=True)))
    return table.take(sorted(range(len(keys)), key=keys.__getitem__))


def _require_columns(keep: Sequence[str], label: str, tables: Sequence[Table]) -> None:
    """Refuses to keep the label, or a column that neither the test file nor the training file has."""
    for name in keep:
        if name_key(name) == name_key(label):
            cause = Message(
                "“%(name)s” is the label, so participants cannot be given it.", name=excerpt(name)
            )
            raise refuse("labels-left", cause, Message("Leave it out of the columns to keep."))
        if not any(table.find(name) for table in tables):
            require_column(list(dict.fromkeys(c for t in tables for c in t.header)), name, tables[0].name)


def _only(table: Table, names: Iterable[str]) -> Table:
    """Those of these columns that the table has, in its own order."""
    return table.select(sorted({place for name in names if (place := table.place(name)) is not None}))


def _without(table: Table, names: Collection[str], id_column: str) -> Table:
    """The table without these columns, and without row numbers, which can show an earlier order."""
    dropped = set(map(name_key, names))
    kept = (place for place, name in enumerate(table.header) if name_key(name) not in dropped)
    return table.select(
        place for place in kept if not is_unnamed(table.header[place]) or table.header[place] == id_column
    )


def _cut_practice(
    training: Table | None, label: str, text: str, share: float, seed: int
) -> tuple[Table, Table]:
    """The training rows that stay, and that share of each label's rows."""
    if training is None or not 0 < share <= 0.5:
        raise refuse(
            "bad-practice", Message("A practice phase needs training data, and a share of at most 0.5.")
        )
    random = Random(seed)
    texts = list(map(normalised_text, training.column(text)))
    copies = Counter(texts)
    by_label: dict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(training.column(label)):
        by_label[label_key(cell)].append(row)
    cut: list[int] = []
    for rows in by_label.values():
        random.shuffle(rows)
        rows.sort(key=lambda row: copies[texts[row]] > 1)  # A copy left in training would give the answer.
        cut += rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]
    if not cut:
        raise refuse("bad-practice", Message("The training data is too small to spare a practice phase."))
    return training.take(sorted(set(range(len(training))) - set(cut))), training.take(cut)


def _haspeede3_tracks(
    tracks: Mapping[str, Any],
    base: Mapping[str, Any],
    sources: Mapping[str, Table],
    files: dict[str, Table],
    id_column: str,
) -> dict[str, Any]:
    """Those of HaSpeeDe 3's tracks that the files can support. Adds the table of context that one needs."""
    test = sources["data/test.csv"]
    datasets = set(test.column("dataset")) if test.find("dataset") else set()
    divided = bool(datasets) and datasets <= {"test_politics", "test_religious"}
    public = list(sources.values())
    supported = {}
    for name, track in tracks.items():
        where = track["splits"]["test"]["where"]
        has_items = where["dataset"] in datasets if divided else where["dataset"] == "test_politics"
        if not has_items or not (base["train"] or track.get("external_data")):
            continue
        if context := track.get("context"):
            columns = {
                key: context[key] for key in ("author", "time") if all(t.find(context[key]) for t in public)
            }
            if "author" not in columns:
                continue
            posts = concat(public)
            posts = posts.select(
                require_column(posts.header, name, None) for name in (id_column, *columns.values())
            )
            # In the order of the ids, which says nothing of the splits or their labels.
            files["data/context.csv"] = posts.take(id_order(posts.columns[0]))
            track = track | {"context": {"posts": ["data/context.csv"], **columns}}
        splits = base["splits"] | ({"test": base["splits"]["test"] | {"where": where}} if divided else {})
        supported[name] = {**track, **base, "splits": splits}
    return supported
