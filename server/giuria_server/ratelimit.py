"""Rate limits, counted in the database so that they hold across workers and machines."""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import sqlalchemy as sa
from flask import current_app
from sqlalchemy.orm import Mapped, mapped_column

from giuria_data_schema.errors import Message

from .database import Base, db, now, transaction, upsert
from .errors import Throttled
from .settings import settings


class RateWindow(Base):
    __tablename__ = "rate_window"

    key: Mapped[str] = mapped_column(primary_key=True)
    hits: Mapped[int]
    ends_at: Mapped[datetime]


@cache
def _count_statement(_database: str) -> sa.Executable:
    """The statement that counts an attempt, in a new window if the last one is over."""
    start = upsert(RateWindow)
    over = RateWindow.ends_at <= sa.bindparam("now")
    hits = sa.case((over, 1), else_=RateWindow.hits + 1)
    ends_at = sa.case((over, start.excluded.ends_at), else_=RateWindow.ends_at)
    counted = start.on_conflict_do_update(index_elements=["key"], set_={"hits": hits, "ends_at": ends_at})
    return counted.returning(RateWindow.hits, RateWindow.ends_at)


@dataclass(frozen=True)
class Rate:
    """At most `most` attempts in each `period`, counted for each caller."""

    name: str
    most: int
    period: timedelta

    def _key(self, who: tuple[object, ...]) -> str:
        # Keyed, so that the table holds no address of a person or a machine.
        secret = current_app.config["SECRET_KEY"].encode()
        return hmac.new(secret, ascii((self.name, *who)).encode(), "sha256").hexdigest()[:32]

    def spend(self, *who: object) -> None:
        """Count one attempt by the caller that `who` identifies. Raises Throttled if it is over the limit."""
        if not settings().rate_limits:
            return
        moment = now()
        given = {"key": self._key(who), "hits": 1, "ends_at": moment + self.period, "now": moment}
        with transaction():
            hits, ends_at = db.session.connection().execute(_count_statement(db.engine.name), given).one()
        if hits > self.most:
            wait = int((ends_at - moment).total_seconds()) + 1
            raise Throttled(
                "rate-limit",
                Message("There were too many attempts in a short time."),
                Message("Try again in %(seconds)s seconds.", seconds=wait),
                retry_at=ends_at,
            )

    def forget(self, *who: object) -> None:
        """Reset the caller's count."""
        with transaction():
            db.session.execute(sa.delete(RateWindow).where(RateWindow.key == self._key(who)))


# Counted by account and machine together, so that a rival cannot lock a team out on deadline night.
SIGN_IN = Rate("sign-in", 10, timedelta(minutes=5))
ACCOUNT_ACTIONS = Rate("account-actions", 100, timedelta(minutes=5))
RESET_MAIL = Rate("reset-mail", 5, timedelta(hours=1))
UPLOAD = Rate("upload", 120, timedelta(minutes=1))
"""Counts runs: each file of a request or a zip, once for every track that it enters."""


def sweep() -> None:
    with transaction():
        db.session.execute(sa.delete(RateWindow).where(RateWindow.ends_at < now()))
