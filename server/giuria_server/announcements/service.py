"""News of a task, on its page and by mail to its participants."""

from collections.abc import Sequence

from flask_babel import force_locale, gettext
from sqlalchemy import delete, select

from giuria_data_schema.errors import Message

from .. import mail
from ..audit.log import record
from ..database import db, transaction
from ..settings import settings
from ..tasks.models import Announcement
from ..tasks.task import Task
from ..teams.models import Membership
from ..users.models import User


def post(task: Task, actor: User | None, title: str, body: str) -> None:
    members = select(User).join(Membership).filter_by(task_id=task.id, left_at=None)
    with transaction():
        db.session.add(Announcement(task_id=task.id, title=title, body=body))
        record(task.id, actor, "announcement.posted", title=title)
        mail.send(
            db.session.scalars(members).all(),
            Message("%(task)s: %(title)s", task=task.spec.title, title=title),
            Message("%(body)s\n\n%(link)s", body=body, link=f"{settings().address()}/tasks/{task.slug}"),
            task_id=task.id,
        )


def announce(task: Task, actor: User | None, title: Message, body: Message) -> None:
    """Post one of the site's own sentences, in the task's language if the site speaks it, and in English."""
    titles, bodies = [], []
    # Teams from abroad enter tasks on Italian texts too.
    for language in ("it", "en") if task.spec.language.startswith("it") else ("en",):
        with force_locale(language):
            titles.append(title.render(gettext))
            bodies.append(body.render(gettext))
    post(task, actor, " / ".join(titles), "\n\n".join(bodies))


def remove(task: Task, actor: User, announcement_id: int) -> None:
    removal = delete(Announcement).filter_by(task_id=task.id, id=announcement_id)
    with transaction():
        if title := db.session.scalar(removal.returning(Announcement.title)):
            record(task.id, actor, "announcement.removed", title=title)


def newest_first(task: Task) -> Sequence[Announcement]:
    found = select(Announcement).filter_by(task_id=task.id).order_by(Announcement.id.desc())
    return db.session.scalars(found).all()
