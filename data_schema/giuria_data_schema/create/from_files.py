"""A task package from an organiser's three files: training data, test items and gold."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import Message, excerpt, refuse
from ..gold.reading import AS_CLASSES
from ..kinds.classes import column_classes
from ..kinds.spelling import label_key
from ..limits import DEFAULT_LIMITS, Limits
from ..tables.column_names import is_unnamed, name_key, require_column
from ..tables.reading import Source
from ..tables.table import Table, concat
from ..task.loading import load_task
from ..task.package import TaskPackage
from ..task.spec import LIVE_RUNS_PER_DAY
from . import templates
from .folders import new_folder, write_csv, write_spec
from .haspeede3_tracks import supported_tracks
from .neutral_ids import with_neutral_ids
from .source_files import SourceFiles, read_source_files
from .splits import cut_practice, items_in_safe_order, shuffled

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
    notify: Callable[[Message], None] = lambda note: None,
) -> TaskPackage:
    """Writes the package and returns it. The test file may be the gold file.

    Participants get the ids, the texts and the columns in `keep`, and with the training data its labels.
    Labels that are probably no class are refused unless `as_classes` is set, and the refusal ends with the
    sentence `otherwise`, which says how to set it. Ids that give the labels away are replaced, and `notify`
    is called with a sentence that says so.
    """
    preset = templates.template(template)
    given = read_source_files(train, test, gold, id_column, text_column, label_column, limits)
    training, answers, id_column, label_column = (
        given.training,
        given.gold,
        given.id_column,
        given.label_column,
    )
    values = _label_values(label_column, answers, training, as_classes, otherwise)
    labels = _label_specs(preset, template, label_column, values, answers)
    given = with_neutral_ids(given, "test", text_column, values, notify)
    items = items_in_safe_order(given, text_column, values)
    _require_columns(keep, label_column, [items] if training is None else [items, training])
    public = [id_column, text_column, *keep]
    sources = {"data/test.csv": items}
    files = {"gold/test.csv": _drop(given.gold, [text_column], id_column)}
    splits = {"test": {"items": "data/test.csv", "gold": "gold/test.csv"}}
    phases = preset["phases"]
    if practice_share:
        training, practice = cut_practice(training, label_column, text_column, practice_share, seed)
        dev = SourceFiles(None, practice, practice, id_column, label_column)
        dev = with_neutral_ids(dev, "dev", text_column, values, notify)
        sources["data/dev.csv"] = shuffled(dev.items, id_column, text_column)
        files["gold/dev.csv"] = _drop(shuffled(dev.gold, id_column, text_column), [text_column], id_column)
        splits["dev"] = {"items": "data/dev.csv", "gold": "gold/dev.csv"}
        phases = {"practice": _PRACTICE, **phases}
    # The training file may hold notes on its labels, so practice items get only the test file's columns.
    files |= {path: _select(table, filter(items.find, public)) for path, table in sources.items()}
    if training is not None:
        sources["data/train.csv"] = training
        files["data/train.csv"] = _select(training, [*public, *labels])
    # What every track of the template is given.
    base = {"label": label_column, "train": [] if training is None else ["data/train.csv"], "splits": splits}
    if template == "haspeede3":
        tracks = supported_tracks(preset["tracks"], base, sources, files, id_column)
        if any("where" in track["splits"]["test"] for track in tracks.values()):
            files["data/test.csv"] = _select(items, [*public, "dataset"])
    else:
        tracks = {name: track | base for name, track in preset["tracks"].items()}
    if template == "ihsc" and label_column != "hs":
        tracks = {"main": {"title": label_column, **base}}
    columns = {"id": id_column, "text": text_column}
    heading = {"slug": slug, "title": title, "language": language, "timezone": timezone, "columns": columns}
    overview = (
        f"Give each test item its `{label_column}`. A run is a CSV file with the columns `{id_column}` and "
        f"`{label_column}`, and runs are ranked by macro-F1.\n"
    )
    with new_folder(Path(out)):
        content = preset | heading | {"labels": labels, "tracks": tracks, "phases": phases}
        write_spec(Path(out), content, overview=overview, terms=_TERMS)
        for path, table in files.items():
            write_csv(Path(out), path, table.header, table.rows())
        return load_task(out, limits)


def slug_from(name: str) -> str:
    """A task's name in addresses, made from the name of its folder."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:64] or "my-task"


def _label_values(
    label: str, gold: Table, training: Table | None, as_classes: bool, otherwise: Message | None
) -> list[str]:
    """The classes that the gold and the training data use."""
    tables = [gold] if training is None else [gold, training]
    for table in tables:
        column_classes(table, label, as_classes=as_classes, otherwise=otherwise)
    values = list(column_classes(concat(_select(table, [label]) for table in tables), label, as_classes=True))
    if not 2 <= len(values) <= 1000:
        cause = Message("“%(label)s” holds %(count)s different values.", label=label, count=len(values))
        fix = Message("Choose the column of labels: it needs from 2 to 1000.")
        raise refuse("not-labels", cause, fix, source=gold.name)
    return values


def _label_specs(
    preset: Mapping[str, Any], template: str, label: str, values: list[str], gold: Table
) -> dict[str, Any]:
    """The `labels` of task.yaml: the scored label, and the template's other labels that the gold has."""
    layers = {
        name: layer for name, layer in preset["labels"].items() if template == "ihsc" and gold.find(name)
    }
    for layer in layers.values():
        layer["constraints"] = [
            rule for rule in layer.get("constraints", []) if rule["exactly_when"].keys() <= layers.keys()
        ]
    scheme: dict[str, Any] = next(
        (layers.pop(name) for name in list(layers) if name_key(name) == name_key(label)), {}
    )
    scheme = scheme or preset["labels"].get("label", {})
    fits = set(map(label_key, values)) <= set(scheme.get("values", ()))
    return {label: scheme if fits else {"values": values}, **layers}


def _require_columns(keep: Sequence[str], label: str, tables: Sequence[Table]) -> None:
    """Refuses to keep the label, or a column that neither the test file nor the training file has."""
    for name in keep:
        if name_key(name) == name_key(label):
            cause = Message(
                "“%(name)s” is the label, so participants cannot be given it.", name=excerpt(name)
            )
            raise refuse("labels-left", cause, Message("Leave it out of the columns to keep."))
        if not any(table.find(name) for table in tables):
            require_column(
                list(dict.fromkeys(column for table in tables for column in table.header)),
                name,
                tables[0].name,
            )


def _select(table: Table, names: Iterable[str]) -> Table:
    """Those of these columns that the table has, in its own order."""
    return table.select(sorted({place for name in names if (place := table.position(name)) is not None}))


def _drop(table: Table, names: Collection[str], id_column: str) -> Table:
    """The table without these columns, and without row numbers, which can show an earlier order."""
    dropped = set(map(name_key, names))
    kept = (place for place, name in enumerate(table.header) if name_key(name) not in dropped)
    return table.select(
        place for place in kept if not is_unnamed(table.header[place]) or table.header[place] == id_column
    )
