from datetime import datetime

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from ..database import Base, db, now, transaction


class UnusedFile(Base):
    """A stored file that no row referred to when it was last looked at, and that is due to be removed."""

    __tablename__ = "unused_file"

    digest: Mapped[str] = mapped_column(primary_key=True)
    since: Mapped[datetime] = mapped_column(default=now)


_IS_UNUSED = select(UnusedFile.digest).where(UnusedFile.digest == bindparam("digest"))


def cancel_removal(digest: str) -> None:
    """Called before a file is written. If the file is being removed just now, this waits until it is gone."""
    if db.session.connection().scalar(_IS_UNUSED, {"digest": digest}):
        with transaction():
            db.session.execute(delete(UnusedFile).filter_by(digest=digest))
