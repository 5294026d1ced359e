"""Who organises a task. People join by accepting an invitation, since a typed address proves nothing."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from giuria_data_schema.errors import Message

from .. import mail, signing
from ..audit.log import record
from ..database import db, now
from ..errors import Conflict, Forbidden, NotFound
from ..settings import settings
from ..tasks.models import Organiser
from ..tasks.task import Task, reconfiguring, task_by_id
from ..teams.membership import mark_insider
from ..users.models import PendingRole, User
from ..users.service import find_user, normal_email

_INVITATION_LIFE = timedelta(days=7)


def people(task: Task) -> Sequence[User]:
    return db.session.scalars(select(User).where(User.id.in_(task.organisers)).order_by(User.id)).all()


def pending(task: Task) -> Sequence[User]:
    """Those who were named on the server, and become organisers once they verify their address."""
    named = select(User).join(PendingRole).where(PendingRole.task_id == task.id)
    return db.session.scalars(named.order_by(User.id)).all()


def _drop_pending(task: Task, person: User) -> bool:
    """Returns whether the person was waiting for the role."""
    dropped = delete(PendingRole).filter_by(task_id=task.id, user_id=person.id).returning(PendingRole.id)
    return bool(db.session.scalars(dropped).all())


def add(task: Task, actor: User | None, person: User) -> None:
    with reconfiguring(task):
        db.session.merge(Organiser(task_id=task.id, user_id=person.id, removed_at=None))
        mark_insider(task.id, person)
        _drop_pending(task, person)
        record(task.id, actor, "organiser.added", person=person)


def remove(task: Task, actor: User, person: User) -> None:
    with reconfiguring(task) as task:
        if _drop_pending(task, person):
            record(task.id, actor, "organiser.removed", person=person)
            return
        if person.id not in task.organisers:
            raise NotFound
        if len(task.organisers) == 1:
            raise Conflict(
                "last-organiser",
                Message("“%(task)s” would be left without an organiser.", task=task.spec.title),
                Message("Add a co-organiser first, or delete the task if it is a draft."),
            )
        db.session.get_one(Organiser, (task.id, person.id)).removed_at = now()
        record(task.id, actor, "organiser.removed", person=person)


def invite(task: Task, actor: User, address: str) -> str:
    """The path at which the owner of the address can accept. It is also mailed if they have an account."""
    token = signing.sign("organiser", [task.id, actor.id, normal_email(address), now().isoformat()])
    path, person = f"/organise/{token}", find_user(address)
    record(task.id, actor, "organiser.invited", person=person)
    mail.send(
        [person] if person else [],
        Message("You are invited to organise %(task)s", task=task.spec.title),
        Message("Accept within a week on this page:\n\n%(link)s", link=settings().address() + path),
        task_id=task.id,
    )
    return path


def read_invitation(token: str, user: User) -> tuple[Task, User]:
    """The invitation's task and the organiser who sent it. Refuses if it is expired or someone else's."""
    task_id, inviter_id, address, sent = signing.unsign("organiser", token, _INVITATION_LIFE)
    task = task_by_id(task_id)
    role = db.session.get(Organiser, (task_id, user.id))
    removed_since = role and role.removed_at and role.removed_at > datetime.fromisoformat(sent)
    if inviter_id not in task.organisers or removed_since:
        raise signing.expired()
    if user.email != address:
        cause = Message("This invitation is for %(address)s.", address=address)
        raise Forbidden("other-account", cause, Message("Sign in or sign up with that address."))
    return task, db.session.get_one(User, inviter_id)
