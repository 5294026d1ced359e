"""Writing a backup while the site runs."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from giuria_data_schema.progress import Progress

from ..database import db, now
from ..errors import SetupError
from ..migrations import revision_of
from ..storage import LostFile, atomic_file, files
from ..storage.references import referenced_digests
from .archive import MANIFEST, Manifest, SavedTable, encode, in_threads, site_tables


def save(target: Path, progress: Progress, *, skip_missing: bool = False) -> tuple[Manifest, list[str]]:
    """Write the backup. Also returns the files that the site needs but has lost, if they may be skipped."""
    _require_replaceable(target)
    done, total = 0, 0

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps
        progress(done, max(total, done))

    with atomic_file(target) as out, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_:
        with _snapshot() as connection:
            revision, created = revision_of(connection), now()
            if revision is None:
                raise SetupError("The database holds no site. Check --home and DATABASE_URL.")
            tables = {table.name: table for table in site_tables(connection, revision)}
            # A file is stored before its row and outlives it by a day, so a later listing has them all.
            stored = sorted(referenced_digests(connection, tables.values()).intersection(files().digests()))
            needed = _irreplaceable_files(connection, tables)
            _refuse_lost_files(needed - set(stored), skip_missing)
            counts = (connection.scalar(sa.select(sa.func.count()).select_from(t)) for t in tables.values())
            total = len(stored) + sum(count or 0 for count in counts)
            saved = {name: _save_table(connection, table, zip_, advance) for name, table in tables.items()}
        intact = _save_files(stored, zip_, advance)
        lost = needed - set(intact)
        _refuse_lost_files(lost, skip_missing)
        manifest = Manifest(
            format="giuria-backup-1",
            giuria=version("giuria"),
            created_at=created,
            revision=revision,
            tables=saved,
            files=intact,
        )
        zip_.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest, sorted(lost)


def _require_replaceable(target: Path) -> None:
    if not target.exists() or (target.is_file() and target.stat().st_size == 0):
        return
    if target.is_file() and zipfile.is_zipfile(target):
        with zipfile.ZipFile(target) as old:
            if {MANIFEST, "tables/task.jsonl"} <= set(old.namelist()):
                return
    raise SetupError(f"{target} exists and is not a backup. Choose another name.")


@contextmanager
def _snapshot() -> Iterator[sa.Connection]:
    """A connection that sees the database as of one moment, and makes no writer wait."""
    with db.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield connection


def _irreplaceable_files(connection: sa.Connection, tables: dict[str, sa.Table]) -> set[str]:
    """The files that people sent or that were published, and so cannot be made again."""

    def values(table: str, column: str) -> Iterable[Any]:
        return connection.scalars(sa.select(tables[table].c[column]))

    needed = {*values("run", "sha256"), *values("publication", "pack")}
    for package in (
        *values("task", "files"),
        *(old.get("files", {}) for old in values("gold_version", "package")),
    ):
        needed.update(package.values())
    for reading in values("judgment_set", "settings"):
        needed.update((reading["file"], reading["questions"]))
    return needed - {None}


def _refuse_lost_files(lost: set[str], skip_missing: bool) -> None:
    if lost and not skip_missing:
        raise SetupError(
            f"Files of runs or tasks are missing from the storage, or damaged: {len(lost):,}, such as "
            f"{min(lost)}. Check GIURIA_STORAGE. If they are lost, --skip-missing saves everything else."
        )


def _member(zip_: zipfile.ZipFile, name: str, is_compressed: bool) -> IO[bytes]:
    """Open a new member of the zip. Compressed content is stored as it is, which saves most of the time."""
    return zip_.open(zipfile.ZipInfo(name) if is_compressed else name, "w", force_zip64=True)


def _save_table(
    connection: sa.Connection, table: sa.Table, zip_: zipfile.ZipFile, advance: Callable[[int], None]
) -> SavedTable:
    digest = hashlib.sha256()
    count = 0
    line = json.JSONEncoder(default=encode, separators=(",", ":")).encode
    rows = connection.execute(table.select().order_by(*table.primary_key).execution_options(yield_per=500))
    is_compressed = any(isinstance(column.type, sa.LargeBinary) for column in table.columns)
    with _member(zip_, f"tables/{table.name}.jsonl", is_compressed) as out:
        for batch in rows.partitions():
            lines = "".join(f"{line(tuple(row))}\n" for row in batch).encode()
            out.write(lines)
            digest.update(lines)
            count += len(batch)
            advance(len(batch))
    columns = [column.name for column in table.columns]
    return SavedTable(
        columns=columns, rows=count, sha256=digest.hexdigest(), last_id=_last_id(connection, table)
    )


def _last_id(connection: sa.Connection, table: sa.Table) -> int | None:
    """The highest id that the table has ever given out. None if it has no ids."""
    if "id" not in table.columns:
        return None
    counter = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    if connection.dialect.name != "sqlite":
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(quote_ident(:table), 'id'))"
    given = connection.scalar(sa.text(counter), {"table": table.name})
    return max(given or 0, connection.scalar(sa.select(sa.func.max(table.c.id))) or 0) or None


def _save_files(stored: list[str], zip_: zipfile.ZipFile, advance: Callable[[int], None]) -> list[str]:
    """Copy the files whose bytes still have their hash, and return those hashes."""
    store, intact = files(), []

    def fetch(digest: str) -> tuple[str, IO[bytes] | None]:
        try:
            return digest, store.open(digest)
        except LostFile:
            return digest, None

    for digest, stream in in_threads(fetch, stored):
        if stream:
            is_compressed = zipfile.is_zipfile(stream)
            stream.seek(0)
            with stream, _member(zip_, f"files/{digest}", is_compressed) as out:
                shutil.copyfileobj(stream, out)
            intact.append(digest)
        advance(1)
    return intact
