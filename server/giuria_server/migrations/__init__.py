"""Bringing the tables up to date. Each migration is `versions/NNNN_name.py`, whose revision is NNNN."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from ..database import db
from ..errors import SetupError

FOLDER = Path(__file__).parent
_LOCK = 0x676975726961


def revisions() -> list[str]:
    """Oldest first. Read from the files' names, so that a command need not import Alembic to learn them."""
    return sorted(path.name[:4] for path in FOLDER.glob("versions/[0-9]*.py"))


def require_known(revision: str, holder: str) -> None:
    if revision not in revisions():
        raise SetupError(
            f"{holder} comes from a newer Giuria: its tables are at revision {revision}, and this version "
            f"knows them up to {revisions()[-1]}. Upgrade Giuria. Nothing was changed."
        )


def revision_of(connection: sa.Connection) -> str | None:
    """None for a database that holds no site."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision is not None:
        require_known(revision, "The database")
    return revision


@contextmanager
def changing_tables() -> Iterator[sa.Connection]:
    """One transaction, which only one process holds at a time. Everything in it is kept, or nothing."""
    with db.engine.connect() as connection:
        connection.detach()  # Its settings must not reach a request.
        sqlite = connection.dialect.name == "sqlite"
        if sqlite:
            # SQLite alters a table by copying and dropping it, and the drop would cascade to other tables.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SET lock_timeout = 0")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        yield connection
        if sqlite and (orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
            raise SetupError(f"A row of {orphan[0]} refers to a missing {orphan[2]}. Nothing was changed.")
        connection.commit()


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    # Alembic is slow to import, and a site whose tables are up to date never needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)


def upgrade() -> None:
    with db.engine.connect() as connection:
        if revision_of(connection) == revisions()[-1]:
            return
    with changing_tables() as connection:
        migrate(connection)
