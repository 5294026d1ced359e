"""Removing stored files that nothing refers to, while uploads and backups go on.

A file is first marked as unused, and removed only if it is still marked and unused a day later. That is time
enough for an upload to commit its row, and for a backup to copy the files of its snapshot. Storing the same
bytes again deletes the mark, and the mark's row is locked during the removal, so the two cannot overlap.
"""

from datetime import timedelta

import sqlalchemy as sa

from ..database import Base, db, now, release_connection, transaction, upsert
from ..logs import log
from ..settings import settings
from . import files, open_area
from .models import UnusedFile
from .references import referenced_digests

GRACE = timedelta(days=1)


def remove_unused_files() -> None:
    if not _is_only_site():
        return
    stored = set(files().digests())
    unused = stored - referenced_digests(db.session.connection(), Base.metadata.tables.values())
    marked = set(db.session.scalars(sa.select(UnusedFile.digest)))
    with transaction():
        for digest in marked - unused:
            db.session.execute(sa.delete(UnusedFile).filter_by(digest=digest))
        if new := [{"digest": digest} for digest in unused - marked]:
            db.session.execute(upsert(UnusedFile).on_conflict_do_nothing(), new)
    is_due = UnusedFile.since < now() - GRACE
    for digest in db.session.scalars(sa.select(UnusedFile.digest).where(is_due)).all():
        with transaction():
            unmark = sa.delete(UnusedFile).filter_by(digest=digest).where(is_due)
            if db.session.scalar(unmark.returning(UnusedFile.digest)):
                files().remove(digest)
    release_connection()


def _is_only_site() -> bool:
    """Whether no other database has used this storage. To a wrong database, every file looks unused.

    Each site signs in under `sites/` with its database's address and the time of its first account.
    """
    founded = db.session.scalar(sa.select(sa.func.min(Base.metadata.tables["account"].c.created_at)))
    if founded is None:
        return False
    url, register = settings().database, open_area(settings(), "sites")
    own = register.put(f"{url.host or ''} {url.port or ''} {url.database} {founded.isoformat()}\n".encode())
    if others := [digest for digest in register.digests() if digest != own]:
        log.warning("unused files are kept, since other sites have used this storage", sites=others)
    return not others
