"""Bringing a backup into an empty site."""

import json
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import sqlalchemy as sa
from pydantic import ValidationError

from giuria_data_schema.limits import MB
from giuria_data_schema.progress import Progress

from ..database import db
from ..errors import SetupError
from ..migrations import changing_tables, migrate, require_known, revision_of
from ..settings import settings
from ..storage import digest_of, open_area
from .archive import MANIFEST, Manifest, SavedTable, batches, decoders, in_threads, site_tables

# What a damaged zip raises: a flipped bit can also claim another compression method, or encryption.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, UnicodeError, RuntimeError)


def _damaged(zip_: zipfile.ZipFile, member: str) -> SetupError:
    return SetupError(f"{zip_.filename} is damaged: {member} is not as it was saved. Nothing was restored.")


@contextmanager
def _reading(zip_: zipfile.ZipFile, member: str) -> Iterator[IO[bytes]]:
    try:
        if zip_.getinfo(member).header_offset < 0:
            raise EOFError
        with zip_.open(member) as stream:
            yield stream
    except _UNREADABLE:
        raise _damaged(zip_, member) from None


@contextmanager
def open_backup(source: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """A backup that this version can restore, with its tables verified. Needs no site."""
    try:
        zip_ = zipfile.ZipFile(source)
        with _reading(zip_, MANIFEST) as stream:
            manifest = Manifest.model_validate_json(stream.read())
    except (*_UNREADABLE, SetupError, ValidationError):
        raise SetupError(
            f"{source} is not a backup that this Giuria can read: it is another kind of file, was cut short, "
            "or comes from a newer version."
        ) from None
    with zip_:
        require_known(manifest.revision, str(source))
        for name, table in manifest.tables.items():
            with _reading(zip_, f"tables/{name}.jsonl") as stream:
                if digest_of(stream) != table.sha256:
                    raise _damaged(zip_, stream.name)
        yield zip_, manifest


def restore(zip_: zipfile.ZipFile, manifest: Manifest, progress: Progress) -> None:
    """Restore the files, and then all rows in one transaction. If it is interrupted, it can be run again."""
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        progress(done, manifest.steps)

    with db.engine.connect() as connection:
        _require_empty_tables(connection)
    _restore_files(zip_, manifest.files, advance)
    with changing_tables() as connection:
        # A site that was only started has the newest tables, and the rows need those of their own day.
        for table in reversed(_require_empty_tables(connection)):
            table.drop(connection)
        connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")
        migrate(connection, manifest.revision)
        for table in site_tables(connection, manifest.revision):
            saved = manifest.tables.get(table.name)
            if saved is None or set(saved.columns) != set(table.columns.keys()):
                raise _damaged(zip_, MANIFEST)
            _restore_table(connection, table, saved, zip_, advance)
        migrate(connection)
        if connection.dialect.name != "sqlite":
            connection.exec_driver_sql("ANALYZE")  # Or the first boards are planned for empty tables.


def _require_empty_tables(connection: sa.Connection) -> list[sa.Table]:
    """The site's tables. Raises SetupError if any of them has data."""
    revision = revision_of(connection)
    tables = site_tables(connection, revision) if revision else []
    # Failed sign-ins to a site without accounts are not data.
    for table in (table for table in tables if table.name != "rate_window"):
        if connection.execute(sa.select(1).select_from(table).limit(1)).first():
            raise SetupError(
                "This site already has data, and nothing was changed. "
                "Restore into a new --home, or into an empty database."
            )
    return tables


def _restore_files(zip_: zipfile.ZipFile, digests: list[str], advance: Callable[[int], None]) -> None:
    store = open_area(settings(), "files")  # The database has no tables yet.

    def put(digest: str) -> None:
        with _reading(zip_, f"files/{digest}") as stream:
            if zip_.getinfo(stream.name).file_size < 8 * MB:
                stored = store.put(stream.read())
            else:
                with tempfile.NamedTemporaryFile() as copy:
                    shutil.copyfileobj(stream, copy)
                    copy.flush()
                    stored = store.put(Path(copy.name))
        if stored != digest:
            raise _damaged(zip_, stream.name)

    for _ in in_threads(put, digests):
        advance(1)


def _restore_table(
    connection: sa.Connection,
    table: sa.Table,
    saved: SavedTable,
    zip_: zipfile.ZipFile,
    advance: Callable[[int], None],
) -> None:
    decode = decoders(table)
    with zip_.open(f"tables/{table.name}.jsonl") as lines:
        for batch in batches(lines, 1000):
            rows = [dict(zip(saved.columns, json.loads(line), strict=True)) for line in batch]
            for row in rows:
                row.update({name: read(row[name]) for name, read in decode.items() if row[name] is not None})
            connection.execute(table.insert(), rows)
            advance(len(rows))
    if saved.last_id is None:
        return
    counter = {"table": table.name, "last": saved.last_id}
    if connection.dialect.name == "sqlite":
        connection.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :table"), counter)
        connection.execute(sa.text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), counter)
    else:
        move = "SELECT setval(pg_get_serial_sequence(quote_ident(:table), 'id'), :last)"
        connection.execute(sa.text(move), counter)
