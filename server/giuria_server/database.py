"""The database: connections, column types and transactions."""

import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from flask import Flask, current_app, g
from flask_sqlalchemy_lite import SQLAlchemy
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase

from .settings import Settings

db = SQLAlchemy(session_options={"expire_on_commit": False})

_WAIT_SECONDS = 30
"""How long a request waits for a lock or a connection before it is told to try again."""

# A machine that vanishes closes no connection. By default PostgreSQL would keep its locks, and we would
# wait for its answers, for two hours.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


def now() -> datetime:
    """The present time, in UTC."""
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
    url = settings.database
    is_sqlite = url.get_backend_name() == "sqlite"
    # Bound values can be gold or password hashes, so errors must not repeat them.
    options: dict[str, Any] = {"hide_parameters": True, "pool_timeout": _WAIT_SECONDS}
    if is_sqlite:
        options |= {"connect_args": {"timeout": _WAIT_SECONDS}, "pool_size": 16, "max_overflow": -1}
        _create_sqlite(Path(url.database or ""))
    else:
        ours = {"connect_timeout": 5, "tcp_user_timeout": _WAIT_SECONDS * 1000, **_KEEPALIVES}
        options["connect_args"] = {name: value for name, value in ours.items() if name not in url.query}
        options |= {"pool_pre_ping": True, "pool_size": settings.database_connections, "max_overflow": 0}
    app.config["SQLALCHEMY_ENGINES"] = {"default": {"url": url, **options}}
    db.init_app(app)
    # The extension would start an event loop after every request, to close async sessions that we never open.
    app.teardown_appcontext_funcs = [
        end for end in app.teardown_appcontext_funcs if not iscoroutinefunction(end)
    ]
    # SQLite makes a waiting writer sleep and poll; queueing this process's threads is fairer and quicker.
    app.extensions["giuria.writer"] = threading.Lock() if is_sqlite else nullcontext()
    with app.app_context():
        sa.event.listen(db.engine, "connect", _prepare_sqlite if is_sqlite else _prepare_postgresql)


def _create_sqlite(path: Path) -> None:
    """Put an empty database in place, private and already in WAL mode, unless there is one.

    Changing the journal mode ignores the busy timeout, so processes that start together must not try it.
    """
    if path.exists():
        return
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
        with closing(sqlite3.connect(draft.name)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)


def _prepare_sqlite(connection: Any, _record: object) -> None:
    for pragma in (
        *("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"),
        "journal_size_limit=67108864",  # The log grows during a backup, and would never shrink again.
    ):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgresql(connection: Any, _record: object) -> None:
    # Set here, because connection poolers refuse such options when a connection starts.
    chosen = {f"tcp_{name}": value for name, value in _KEEPALIVES.items()}
    chosen |= {"lock_timeout": _WAIT_SECONDS * 1000, "tcp_user_timeout": _WAIT_SECONDS * 1000}
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in chosen.items()))
    connection.commit()


@contextmanager
def transaction() -> Iterator[None]:
    """Commit everything done inside the block, or nothing. A nested block joins the outermost one."""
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
    return (sqlite if db.engine.name == "sqlite" else postgresql).insert(model)
