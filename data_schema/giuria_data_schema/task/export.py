"""A task as a zip: whole for its organisers, and cut down to what they may see for participants."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Literal

import numpy as np

from ..checks.copies import gold_copies
from ..errors import Refusal
from ..gold.slices import rows_where
from ..tables.cells import Column
from ..tables.id_index import IdIndex
from ..tables.table import Table, concat
from ..tables.writing import csv_text
from .package import TaskPackage
from .spec import SPEC_FILE, TaskSpec, dump_spec, package_path, parse_spec

_CONTAINER_MARKS = (b"PK", b"\xd0\xcf")

Role = Literal["rules", "page", "terms", "training", "items", "context", "edges", "sample"]


@dataclass(frozen=True)
class ParticipantFile:
    """A file of the participants' zip, or those of its rows that go out together."""

    path: str
    """Its path in the zip."""
    role: Role
    columns: tuple[str, ...] = ()
    rows: int | None = None
    """None for a file that is not a table."""
    split: str | None = None
    """The split whose phase gives it out by opening. None if it goes out at launch."""


def write_package(task: TaskPackage, out: BinaryIO) -> None:
    files = {path: task.file(path) for path in sorted(task.spec.paths())}
    _write_zip(out, {SPEC_FILE: dump_spec(task.spec).encode(), **files})


def write_participant_package(
    task: TaskPackage,
    out: BinaryIO,
    *,
    splits: Collection[str],
    released: Collection[str] = (),
    extra: Mapping[str, bytes] | None = None,
) -> None:
    """The training data, the items of `splits` with their rows of context, and the gold of `released`."""
    if copies := list(gold_copies(task)):
        raise Refusal(copies[0].problem, source=copies[0].source)
    spec, task = _participant_spec(task.spec, {*splits, *released}, released), task.caching_tables()
    tables = _rewritten_tables(task, _given_rows(task, spec)) | _released_gold(task, spec)
    files: dict[str, Path | bytes] = {}
    renamed = {path: _csv_path(path) for path in tables}
    for path in sorted(spec.paths()):
        if path not in tables:
            files[path] = task.file(path)
            continue
        separator = "\t" if path.lower().endswith(".tsv") else ","
        files[renamed[path]] = csv_text(
            tables[path].header, tables[path].rows(), separator=separator
        ).encode()
    spec = parse_spec(spec.to_dict() | {"tracks": _renamed(spec.to_dict().get("tracks", {}), renamed)})
    additions = {package_path(path): content for path, content in (extra or {}).items()}
    _write_zip(out, {**additions, SPEC_FILE: dump_spec(spec).encode(), **files})


def participant_files(task: TaskPackage) -> list[ParticipantFile]:
    """All that participants get before any gold is released: first at launch, then with each split.

    A table whose rows go out at different times is listed once for each.
    """
    spec, task = task.spec, task.caching_tables()
    listed = [ParticipantFile(SPEC_FILE, "rules")]
    listed += [ParticipantFile(path, "page") for path in dict.fromkeys(spec.pages.values())]
    listed += [ParticipantFile(spec.terms, "terms")] if spec.terms else []
    roles, splits = _table_roles(spec), spec.opening_order()
    earlier: dict[str, np.ndarray] = {}
    for count, split in enumerate([None, *splits]):
        given = given_rows(task, splits[:count])
        for path, rows in given.items():
            table, new = task.table(path), rows & ~earlier[path] if path in earlier else rows
            if new.any() or path not in earlier:
                name = _csv_path(path) if _is_rewritten(task, path, rows) else path
                listed.append(ParticipantFile(name, roles[path], table.header, int(new.sum()), split))
        earlier = given
        for track, name, _ in spec.splits():
            if name == split:
                items = task.items(track, name)
                columns = (items.id_column, items.label)
                listed.append(ParticipantFile(_sample_path(track, name), "sample", columns, len(items), name))
    return listed


def given_rows(task: TaskPackage, splits: Collection[str]) -> dict[str, np.ndarray]:
    """For each table that participants have once these splits are out, a mask of the rows that they get."""
    return _given_rows(task, _participant_spec(task.spec, splits, ()))


def sample_runs(task: TaskPackage, splits: Collection[str]) -> dict[str, bytes]:
    """The sample run of each track on these splits, by its path in the participants' zip."""
    places = ((track, split) for track, split, _ in task.spec.splits() if split in splits)
    return {_sample_path(*place): sample_run(task, *place) for place in places}


def _sample_path(track: str, split: str) -> str:
    return f"samples/{track}_{split}.csv"


def sample_run(task: TaskPackage, track: str, split: str) -> bytes:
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


def _table_roles(spec: TaskSpec) -> dict[str, Role]:
    """The paths of the participants' tables, each with its first use."""
    tracks = spec.tracks.values()
    contexts = [track.context for track in tracks if track.context]
    uses: dict[Role, list[str]] = {
        "training": [path for track in tracks for path in track.train],
        "items": [split.items for _, _, split in spec.splits()],
        "context": [path for context in contexts for path in context.posts],
        "edges": [path for context in contexts for path in context.edge_paths()],
    }
    roles: dict[str, Role] = {}
    for role, paths in uses.items():
        roles |= {path: role for path in paths if path not in roles}
    return roles


def _given_rows(task: TaskPackage, spec: TaskSpec) -> dict[str, np.ndarray]:
    """Masks of the rows that go with `spec`, which is the task's own less the splits that are not out."""
    tables = {path: task.table(path) for path in _table_roles(spec)}
    kept = {path: np.zeros(len(table), bool) for path, table in tables.items()}
    for path in (path for track in spec.tracks.values() for path in track.train):
        kept[path][:] = True
    for _, _, split in spec.splits():
        kept[split.items][rows_where(tables[split.items], split.where)] = True
    for track in spec.tracks:
        for path, rows in _context_rows(task, spec, track, tables):
            kept[path] |= rows
    return kept


def _rewritten_tables(task: TaskPackage, given: Mapping[str, np.ndarray]) -> dict[str, Table]:
    return {
        path: task.table(path).take(rows) for path, rows in given.items() if _is_rewritten(task, path, rows)
    }


def _is_rewritten(task: TaskPackage, path: str, rows: np.ndarray) -> bool:
    """Whether the table cannot be handed over as the file that it is."""
    return not rows.all() or _is_container(task.file(path))


def _csv_path(path: str) -> str:
    return path if PurePosixPath(path).suffix.lower() in (".csv", ".tsv") else f"{path}.csv"


def _context_rows(
    task: TaskPackage, spec: TaskSpec, track: str, tables: Mapping[str, Table]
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


def _released_gold(task: TaskPackage, spec: TaskSpec) -> dict[str, Table]:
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
