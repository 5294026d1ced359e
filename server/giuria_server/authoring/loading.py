"""Putting a package on the site from the command line, where the same command may be run again."""

from sqlalchemy import select

from giuria_data_schema.errors import Message
from giuria_data_schema.task.package import TaskPackage

from ..audit.log import record
from ..audit.models import Entry
from ..database import db
from ..errors import Conflict, NotFound
from ..storage import digest_of
from ..tasks.history import save_content
from ..tasks.task import Task, content_key, find_task, reconfiguring, task_by_id
from ..users.models import User
from . import drafts
from .safeguards import runs_by_board

_CHANGES = ("task.edited", "gold.proposed")


def own_draft(package: TaskPackage, organiser: User | None) -> Task | None:
    """The organiser's draft that this package continues, or None if its short name is free.

    Refuses if the name is another task's, or if the package would undo work that was done on the site.
    """
    try:
        draft = find_task(package.spec.slug)
    except NotFound:
        return None
    # A draft has no organiser while the one who was named has yet to verify the address.
    is_theirs = not draft.organisers or (organiser is not None and organiser.id in draft.organisers)
    if draft.launched or not is_theirs:
        raise drafts.slug_taken(draft.slug)
    if _content_key(package) != draft.content_key and not _is_as_loaded(draft):
        cause = Message(
            "The draft “%(slug)s” differs from this package, and has been worked on in its console.",
            slug=draft.slug,
        )
        raise Conflict("slug-taken", cause, Message("Launch or delete it there, or choose another slug."))
    return draft


def load(package: TaskPackage, organiser: User) -> Task:
    """The package as a draft: a new one, or the organiser's own from an earlier load, brought up to date.

    A new draft has no organiser yet.
    """
    draft = own_draft(package, organiser)
    if draft and draft.content_key == _content_key(package):
        return draft
    if draft is None:
        draft = drafts.create(package, None)
    else:
        stored = drafts.store_files(package)
        with reconfiguring(draft) as current:
            if current.edition != draft.edition:
                raise drafts.changed_meanwhile()
            save_content(current, package.spec, stored, [])
    record(draft.id, None, "task.loaded")
    return task_by_id(draft.id)


def _content_key(package: TaskPackage) -> str:
    digests = {}
    for path in package.spec.paths():
        with package.file(path).open("rb") as stream:
            digests[path] = digest_of(stream)
    return content_key(package.spec.to_dict(), digests)


def _is_as_loaded(draft: Task) -> bool:
    """Whether the draft came from the command line, and has had no edit, correction or baseline since."""
    entries = select(Entry.action).where(
        Entry.task_id == draft.id, Entry.action.in_(("task.loaded", *_CHANGES))
    )
    last = db.session.scalar(entries.order_by(Entry.id.desc()).limit(1))
    return last == "task.loaded" and not runs_by_board(draft)
