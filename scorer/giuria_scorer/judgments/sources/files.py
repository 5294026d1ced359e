"""Judgments that come in several files, such as one for each annotator."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TypeAlias

from giuria_data_schema.errors import Refusal
from giuria_data_schema.limits import Limits
from giuria_data_schema.tables.reading import Source, read_table, source_name
from giuria_data_schema.tables.table import Table, concat
from giuria_scorer.inputs.naming import files_in
from giuria_scorer.judgments.sources.nested import with_columns

FILE_COLUMN = "(file)"
Sources: TypeAlias = "Source | list[Path] | list[str] | tuple[str | Path, ...]"


def read_files(source: Sources, name: str | None, limits: Limits) -> Table:
    """One table from a file, a zip, a folder or a list of files.

    If there are several files, `FILE_COLUMN` names each row's file, without its extension.
    """
    if isinstance(source, bytes | bytearray):
        return _one_or_zipped(bytes(source), name, limits)
    if not isinstance(source, str | os.PathLike | list | tuple):
        return read_table(source, name=name, limits=limits)
    given: Sequence[str | os.PathLike[str]] = [source] if isinstance(source, str | os.PathLike) else source
    paths = [path for each in given for path in files_in(Path(each))]
    if len(paths) > 1:
        parts = [(os.fspath(path), path) for path in paths]
        return _joined(parts, name or ", ".join(map(str, given)), limits)
    return _one_or_zipped(next(iter(paths), Path(given[0])), name, limits)


def _one_or_zipped(source: Path | bytes, name: str | None, limits: Limits) -> Table:
    """The table of one file, or the joined tables of a zip of several."""
    try:
        return read_table(source, name=name, limits=limits)
    except Refusal as refusal:
        if refusal.problems[0].code != "several-files":
            raise
        several = refusal
    from giuria_data_schema.tables.archives import unpack

    name = name or source_name(source)
    parts = unpack(source if isinstance(source, bytes) else source.read_bytes(), name, limits)
    if len(parts) < 2:  # The zip is inside another archive.
        raise several
    return _joined(parts, name, limits)


def _joined(parts: Sequence[tuple[str, Path | bytes]], name: str, limits: Limits) -> Table:
    """One table from (path, content) pairs, with each row's file in `FILE_COLUMN`."""
    stems = [PurePath(path).stem for path, _ in parts]
    people = stems if len(set(stems)) == len(stems) else [path for path, _ in parts]
    # doccano writes an empty file for a member who judged nothing.
    filled = [(who, *part) for who, part in zip(people, parts, strict=True) if not _is_empty(part[1])]
    tables = []
    for who, path, content in filled or [(people[0], *parts[0])]:
        table = read_table(content, name=path, limits=limits)
        tables.append(with_columns(table, {FILE_COLUMN: [who] * len(table)}))
    return replace(concat(tables), name=name)


def _is_empty(content: Path | bytes) -> bool:
    return (
        not content.strip()
        if isinstance(content, bytes)
        else content.is_file() and not content.stat().st_size
    )
