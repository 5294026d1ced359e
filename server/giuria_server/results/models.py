from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from ..database import Base, now


class Publication(Base):
    """A phase's rankings, frozen. Nothing in it changes, apart from what its job adds once."""

    __tablename__ = "publication"
    __table_args__ = (UniqueConstraint("task_id", "phase", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("task.id", ondelete="CASCADE"))
    phase: Mapped[str]
    number: Mapped[int]
    gold_version: Mapped[int] = mapped_column(ForeignKey("gold_version.id"))
    published_at: Mapped[datetime] = mapped_column(default=now)
    note: Mapped[str]
    pack: Mapped[str | None]
    """The stored results pack, once the job has made it."""
    tests: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """For each track, the stored comparison and its figures."""
    teams: Mapped[list[Any]] = mapped_column(deferred=True)
    boards: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    """For each track, its rows."""
