"""What participants get of a task: which files, which of their rows, and when."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from ..gold.slices import rows_where
from ..tables.cells import Column
from ..tables.id_index import IdIndex
from ..tables.table import Table
from .package import TaskPackage
from .spec import SPEC_FILE, TaskSpec
from .spec_file import parse_spec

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
                name = csv_path(path) if is_rewritten(task, path, rows) else path
                listed.append(ParticipantFile(name, roles[path], table.header, int(new.sum()), split))
        earlier = given
        for track, name, _ in spec.splits():
            if name == split:
                items = task.items(track, name)
                columns = (items.id_column, items.label)
                listed.append(ParticipantFile(sample_path(track, name), "sample", columns, len(items), name))
    return listed


def given_rows(task: TaskPackage, splits: Collection[str]) -> dict[str, np.ndarray]:
    """For each table that participants have once these splits are out, a mask of the rows that they get."""
    return rows_of_spec(task, participant_spec(task.spec, splits, ()))


def participant_spec(spec: TaskSpec, splits: Collection[str], released: Collection[str]) -> TaskSpec:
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


def is_rewritten(task: TaskPackage, path: str, rows: np.ndarray) -> bool:
    """Whether the table cannot be handed over as the file that it is."""
    return not rows.all() or _is_container(task.file(path))


def csv_path(path: str) -> str:
    return path if PurePosixPath(path).suffix.lower() in (".csv", ".tsv") else f"{path}.csv"


def sample_path(track: str, split: str) -> str:
    return f"samples/{track}_{split}.csv"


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


def rows_of_spec(task: TaskPackage, spec: TaskSpec) -> dict[str, np.ndarray]:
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
