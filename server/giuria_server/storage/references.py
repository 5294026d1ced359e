"""Which stored files the database refers to, and whether the storage is the one that holds them."""

from collections.abc import Iterable

import sqlalchemy as sa

from ..database import Base, db
from . import files
from .stores import DIGEST

_NO_REFERENCES = {"audit_entry", "incident", "score", "sent_form", "unused_file", "upload_receipt"}
"""Tables that only tell of a file, or are large and never name one."""


def referenced_digests(connection: sa.Connection, tables: Iterable[sa.Table]) -> set[str]:
    """Every hash in any text or JSON column, so that a new kind of reference cannot be overlooked."""
    found: set[str] = set()
    for table in (table for table in tables if table.name not in _NO_REFERENCES):
        texts = [sa.cast(column, sa.Text) for column in table.columns if _holds_text(column)]
        rows = connection.execute(sa.select(*texts).execution_options(yield_per=500)) if texts else ()
        for row in rows:
            found.update(DIGEST.findall(" ".join(filter(None, row))))
    return found


def _holds_text(column: sa.Column) -> bool:
    return isinstance(getattr(column.type, "impl", column.type), sa.String | sa.JSON)


def is_wiped() -> bool:
    """Whether the site has tasks, and the storage holds not one of their files."""
    packages = db.session.scalars(sa.select(Base.metadata.tables["task"].c.files)).all()
    digests = [digest for package in packages for digest in package.values()]
    return bool(digests) and not any(map(files().exists, digests))
