"""News of a task, on its page and by mail to its participants."""

from collections.abc import Sequence

from flask_babel import force_locale, gettext
from sqlalchemy import delete, select

from giuria_data_schema.errors import Message

from .. import mail
from ..accounts.models import User
from ..audit.log import record
from ..database import db, transaction
from ..settings import settings
from ..teams.models import Membership
from .campaign import Campaign
from .models import Announcement


def post(campaign: Campaign, actor: User | None, title: str, body: str) -> None:
    members = select(User).join(Membership).filter_by(task_id=campaign.id, left_at=None)
    with transaction():
        db.session.add(Announcement(task_id=campaign.id, title=title, body=body))
        record(campaign.id, actor, "announcement.posted", title=title)
        mail.send(
            db.session.scalars(members).all(),
            Message("%(task)s: %(title)s", task=campaign.spec.title, title=title),
            Message("%(body)s\n\n%(link)s", body=body, link=f"{settings().address()}/tasks/{campaign.slug}"),
            task_id=campaign.id,
        )


def announce(campaign: Campaign, actor: User | None, title: Message, body: Message) -> None:
    """Post one of the site's own sentences, in the task's language if the site speaks it, and in English."""
    titles, bodies = [], []
    # Teams from abroad enter tasks on Italian texts too.
    for language in ("it", "en") if campaign.spec.language.startswith("it") else ("en",):
        with force_locale(language):
            titles.append(title.render(gettext))
            bodies.append(body.render(gettext))
    post(campaign, actor, " / ".join(titles), "\n\n".join(bodies))


def remove(campaign: Campaign, actor: User, announcement_id: int) -> None:
    removal = delete(Announcement).filter_by(task_id=campaign.id, id=announcement_id)
    with transaction():
        if title := db.session.scalar(removal.returning(Announcement.title)):
            record(campaign.id, actor, "announcement.removed", title=title)


def newest_first(campaign: Campaign) -> Sequence[Announcement]:
    found = select(Announcement).filter_by(task_id=campaign.id).order_by(Announcement.id.desc())
    return db.session.scalars(found).all()
