"""A task as a zip: whole for its organisers, and cut down to what they may see for participants."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np

from .cells import Column
from .errors import Refusal
from .gold import rows_where
from .id_index import IdIndex
from .leaks import gold_copies
from .package import Task
from .spec import SPEC_FILE, TaskSpec, dump_spec, package_path, parse_spec
from .tables import Table, concat
from .writing import csv_text

_CONTAINER_MARKS = (b"PK", b"\xd0\xcf")


def write_package(task: Task, out: BinaryIO) -> None:
    files = {path: task.file(path) for path in sorted(task.spec.paths())}
    _write_zip(out, {SPEC_FILE: dump_spec(task.spec).encode(), **files})


def write_participant_package(
    task: Task,
    out: BinaryIO,
    *,
    splits: Collection[str],
    released: Collection[str] = (),
    extra: Mapping[str, bytes] | None = None,
) -> None:
    """The training data, the items of `splits` with their rows of context, and the gold of `released`."""
    if copies := list(gold_copies(task)):
        raise Refusal(copies[0].problem, source=copies[0].source)
    spec = _participant_spec(task.spec, {*splits, *released}, released)
    tables = _public_tables(task, spec) | _released_gold(task, spec)
    files: dict[str, Path | bytes] = {}
    renamed = {}
    for path in sorted(spec.paths()):
        if path not in tables:
            files[path] = task.file(path)
            continue
        suffix = PurePosixPath(path).suffix.lower()
        renamed[path] = path if suffix in (".csv", ".tsv") else f"{path}.csv"
        text = csv_text(tables[path].header, tables[path].rows(), separator="\t" if suffix == ".tsv" else ",")
        files[renamed[path]] = text.encode()
    spec = parse_spec(spec.to_dict() | {"tracks": _renamed(spec.to_dict().get("tracks", {}), renamed)})
    additions = {package_path(path): content for path, content in (extra or {}).items()}
    _write_zip(out, {**additions, SPEC_FILE: dump_spec(spec).encode(), **files})


def sample_run(task: Task, track: str, split: str) -> bytes:
    """A valid run that gives every item the first label."""
    items = task.items(track, split)
    return csv_text([items.id_column, items.label], ((id, items.labels[0]) for id in items.ids)).encode()


def _participant_spec(spec: TaskSpec, splits: Collection[str], released: Collection[str]) -> TaskSpec:
    content = spec.to_dict()
    for track in content.get("tracks", {}).values():
        track["splits"] = {
            name: {
                key: value for key, value in split.items() if name in released or key in ("items", "where")
            }
            for name, split in track.get("splits", {}).items()
            if name in splits
        }
    content["phases"] = {
        name: phase for name, phase in content.get("phases", {}).items() if phase["split"] in splits
    }
    return parse_spec(content)


def _public_tables(task: Task, spec: TaskSpec) -> dict[str, Table]:
    """The participants' tables that cannot be handed over as the files that they are."""
    tables = {
        path: task.table(path) for path in spec.public_paths() - {*spec.pages.values(), spec.terms or ""}
    }
    kept = {path: np.zeros(len(table), bool) for path, table in tables.items()}
    for path in (path for track in spec.tracks.values() for path in track.train):
        kept[path][:] = True
    for _, _, split in spec.splits():
        kept[split.items][rows_where(tables[split.items], split.where)] = True
    for track in spec.tracks:
        for path, rows in _context_rows(task, spec, track, tables):
            kept[path] |= rows
    return {
        path: table.take(kept[path])
        for path, table in tables.items()
        if not kept[path].all() or _is_container(task.file(path))
    }


def _context_rows(
    task: Task, spec: TaskSpec, track: str, tables: Mapping[str, Table]
) -> Iterator[tuple[str, np.ndarray]]:
    """Of each context table, the rows of the track's training data and open splits."""
    about, id_column = spec.tracks[track], spec.columns.id
    if about.context is None:
        return
    given = [
        *(tables[path] for path in about.train),
        *(task.item_table(track, split) for split in about.splits),
    ]
    closed = [
        task.item_table(track, split) for split in task.track(track).splits if split not in about.splits
    ]
    ids = _cells(given, id_column)
    for path in about.context.posts:
        rows = _among(tables[path].column(id_column), ids)
        given.append(tables[path].take(rows))
        closed += [tables[path].take(~rows)] if closed else []
        yield path, rows
    node = about.context.author or id_column
    shown = _cells(given, node)
    withheld = _cells(closed, node) - shown
    for path in about.context.edge_paths():
        source, target = tables[path].column("source"), tables[path].column("target")
        if closed:
            theirs = _among(source, shown) | _among(target, shown)
            yield path, theirs & ~_among(source, withheld) & ~_among(target, withheld)
        else:
            yield path, np.ones(len(source), bool)


def _is_container(file: Path) -> bool:
    """A workbook or a zip may hold sheets and files that the reader passes over and no check has seen."""
    with file.open("rb") as stream:
        return stream.read(2) in _CONTAINER_MARKS


def _cells(tables: Iterable[Table], column: str) -> set[str]:
    return {cell for table in tables if table.find(column) for cell in table.column(column)} - {""}


def _among(cells: Column, wanted: set[str]) -> np.ndarray:
    return IdIndex(Column.of(wanted)).find(cells) >= 0


def _released_gold(task: Task, spec: TaskSpec) -> dict[str, Table]:
    """Of each gold file, the rows and columns that released splits use."""
    tables = {}
    for path in spec.gold_paths():
        users = [(track, name, split) for track, name, split in spec.splits() if split.gold == path]
        table = concat(task.gold_table(track, name) for track, name, _ in users)
        names = [name for track, _, s in users for name in (spec.tracks[track].label, *s.where, *s.slices)]
        places = {place for name in (spec.columns.id, *names) if (place := table.place(name)) is not None}
        table = table.select(sorted(places))
        tables[path] = table.take(sorted({row: place for place, row in enumerate(table.rows())}.values()))
    return tables


def _renamed(content: Any, paths: Mapping[str, str]) -> Any:
    if isinstance(content, dict):
        return {
            key: value if key in ("title", "where") else _renamed(value, paths)
            for key, value in content.items()
        }
    if isinstance(content, list):
        return [_renamed(value, paths) for value in content]
    return paths.get(content, content)


def _write_zip(out: BinaryIO, files: Mapping[str, Path | bytes]) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        for path, content in files.items():
            member = zipfile.ZipInfo(path)  # Its date is fixed, so equal content gives equal bytes.
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16
            if isinstance(content, bytes):
                archive.writestr(member, content)
                continue
            member.file_size = content.stat().st_size
            with content.open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
