from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from ..database import Base, now


class GoldVersion(Base):
    """One state of all the task's gold. Each run has one score for each version."""

    __tablename__ = "gold_version"
    # A discarded proposal's id must not come back while its job may still be writing scores.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("task.id", ondelete="CASCADE"), index=True)
    number: Mapped[int | None]
    """None while it is only proposed."""
    reason: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    change: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The gold file's `path`, its new hash as `file`, and the ids to `exclude`."""
    package: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    """The task's `spec` and `files` as they stood when a later version replaced this one."""
