from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from ..database import Base, now
from ..jobs.models import Job
from ..users.models import new_key


class JudgmentSet(Base):
    """One file of judgments, and how to read it."""

    __tablename__ = "judgment_set"
    # A deleted set's id must not come back while its job may still be running.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("task.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    settings: Mapped[dict[str, Any]]
    """The fields of `reading.Reading`."""
    revision: Mapped[str] = mapped_column(default=new_key)
    """Changes with the settings and with each decision."""
    job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id", ondelete="SET NULL"))
    agreement: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    """What the job measured; empty until it has."""

    job: Mapped[Job | None] = relationship(lazy="joined")


class Decision(Base):
    """An organiser's label for one layer of one item. The audit log says whose, and what it replaced."""

    __tablename__ = "decision"

    id: Mapped[int] = mapped_column(primary_key=True)
    set_id: Mapped[int] = mapped_column(ForeignKey("judgment_set.id", ondelete="CASCADE"), index=True)
    item: Mapped[str]
    layer: Mapped[str]
    label: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now)
