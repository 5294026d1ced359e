"""What a backup holds: `manifest.json`, `tables/NAME.jsonl` with one row a line, and `files/SHA256`.

Tables are read from the database's own description, never from the models, so that the same code handles
every revision.
"""

import base64
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import islice
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from ..migrations import migrate

T = TypeVar("T")
R = TypeVar("R")

MANIFEST = "manifest.json"
_THREADS = 8


class SavedTable(BaseModel):
    columns: list[str]
    rows: int
    sha256: str
    last_id: int | None
    """The highest id ever given out, which a deleted row may have had."""


class Manifest(BaseModel):
    format: Literal["giuria-backup-1"]
    giuria: str
    created_at: datetime
    revision: str
    tables: dict[str, SavedTable]
    files: list[str]

    @property
    def steps(self) -> int:
        return len(self.files) + sum(table.rows for table in self.tables.values())


def site_tables(connection: sa.Connection, revision: str) -> list[sa.Table]:
    """The site's tables, parents first. A database may hold other programs' tables too."""
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as blank:
        migrate(blank, revision)
        names = set(sa.inspect(blank).get_table_names()) - {"alembic_version"}
    found = sa.MetaData()
    found.reflect(connection, only=sorted(names))
    return found.sorted_tables


def encode(value: object) -> str:
    """Bytes as Base64 and a time as ISO 8601, for JSON."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(type(value).__name__)


def decoders(table: sa.Table) -> dict[str, Callable[[str], Any]]:
    """For each column that `encode` turns into text, the function that turns it back."""
    kinds = {sa.LargeBinary: base64.b64decode, sa.DateTime: datetime.fromisoformat}
    return {
        column.name: decode  # type: ignore[misc]
        for column in table.columns
        for kind, decode in kinds.items()
        if isinstance(column.type, kind)
    }


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results of `work` on each item, in order. Several run at once, since each waits on I/O."""
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in batches(items, 8 * _THREADS):
            yield from pool.map(work, batch)
