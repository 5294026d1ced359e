from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from ..database import Base, now
from ..jobs.models import Job


class CorpusReport(Base):
    __tablename__ = "corpus_report"
    # A deleted report's id must not come back while its job may still be running.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("task.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    title: Mapped[str]
    job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id", ondelete="SET NULL"))
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What the list of reports says of it; empty until the job has made it."""
    page: Mapped[bytes | None] = mapped_column(deferred=True)
    """The HTML, compressed. It lives in the row, so that deleting the report erases it at once."""
    labelled: Mapped[str | None]
    """The hash of the posts that a baseline labelled, as guarded CSV. The file stays while this row does."""
    labelled_exact: Mapped[str | None]
    """The hash of the same posts as JSON Lines."""

    job: Mapped[Job | None] = relationship(lazy="joined")
