"""The database: connections, column types, transactions and migration."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from flask import Flask, current_app, g
from flask_sqlalchemy_lite import SQLAlchemy
from sqlalchemy.orm import DeclarativeBase

from .settings import Settings

db = SQLAlchemy(session_options={"expire_on_commit": False})

_MIGRATION_LOCK = 0x676975726961


def now() -> datetime:
    return datetime.now(UTC)


class Moment(sa.TypeDecorator[datetime]):
    """An aware time, stored as UTC so that both databases compare it alike."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Text(sa.TypeDecorator[str]):
    """Text without the NUL character, which PostgreSQL cannot hold."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: Moment,
        float: sa.Double,
        dict[str, Any]: sa.JSON,
        list[Any]: sa.JSON,
    }


def init_app(app: Flask, settings: Settings) -> None:
    url = sa.URL.create("sqlite", database=str(settings.home / "giuria.db"))
    if settings.database_url:
        url = sa.make_url(settings.database_url)
    sqlite = url.get_backend_name() == "sqlite"
    # Bound values can be gold or password hashes, so errors must not repeat them.
    options: dict[str, Any] = {"hide_parameters": True}
    if sqlite:
        options |= {"connect_args": {"timeout": 30}, "pool_size": 16, "max_overflow": -1}
    else:
        url = url.set(drivername="postgresql+psycopg")
        options |= {"connect_args": {"connect_timeout": 5}, "pool_pre_ping": True, "pool_size": 8}
        options |= {"max_overflow": 4}
    app.config["SQLALCHEMY_ENGINES"] = {"default": {"url": url, **options}}
    db.init_app(app)
    # SQLite makes a waiting writer sleep and poll; queueing this process's threads is fairer and quicker.
    app.extensions["giuria.writer"] = threading.Lock() if sqlite else nullcontext()
    if sqlite:
        with app.app_context():
            sa.event.listen(db.engine, "connect", _prepare_sqlite)


def _prepare_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def transaction() -> Iterator[None]:
    """Commit everything done inside, or nothing. A nested block belongs to the outermost one."""
    if g.get("in_transaction"):
        yield
        return
    with current_app.extensions["giuria.writer"]:
        g.in_transaction = True
        try:
            yield
            db.session.commit()
        except BaseException:
            db.session.rollback()
            raise
        finally:
            g.in_transaction = False


def release_connection() -> None:
    """Give the connection back to the pool before slow work that does not need it."""
    db.session.commit()


def upsert(model: type[Base]) -> Any:
    """An INSERT that accepts `on_conflict_do_*` on the database in use."""
    from sqlalchemy.dialects import postgresql, sqlite

    return (sqlite if db.engine.name == "sqlite" else postgresql).insert(model)


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    """Upgrade the tables, under a lock, inside the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)
