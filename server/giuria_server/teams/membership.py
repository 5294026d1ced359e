"""Who is in which team, and whether that team may take part."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from giuria_data_schema.errors import Message

from ..database import db
from ..errors import Forbidden
from ..tasks.models import Organiser
from ..tasks.ownership import row_of_task
from ..tasks.task import Task
from ..users.models import User
from .models import Acceptance, Membership, Team

_TEAM_OF = (
    select(Team)
    .join(Membership)
    .where(Membership.task_id == bindparam("task"), Membership.user_id == bindparam("user"))
    .where(Membership.left_at.is_(None))
    .execution_options(populate_existing=True)
)


def team_of(task: Task, user: User | None) -> Team | None:
    """The team that the user is now a member of, read afresh from the database."""
    return db.session.scalar(_TEAM_OF, {"task": task.id, "user": user.id}) if user else None


def require_team(task: Task, user: User) -> Team:
    team = team_of(task, user)
    if team is None:
        cause = Message("You are not in a team for this task.")
        raise Forbidden("no-team", cause, Message("Create one, or open a teammate's invitation link."))
    return team


def get_team(task: Task, team_id: int) -> Team:
    return row_of_task(task.id, Team, team_id)


def members(*teams: Team) -> Sequence[Membership]:
    """Present and past members."""
    found = select(Membership).where(Membership.team_id.in_([team.id for team in teams]))
    return db.session.scalars(found.order_by(Membership.user_id)).all()


def is_insider(task_id: int, user: User) -> bool:
    """Whether the person has or ever had access to the task's gold."""
    return db.session.get(Organiser, (task_id, user.id)) is not None


def mark_insider(task_id: int, user: User) -> None:
    """Mark the person's team in the task, if they have one, as having had access to the gold."""
    their_team = select(Membership.team_id).filter_by(task_id=task_id, user_id=user.id)
    db.session.execute(update(Team).where(Team.id.in_(their_team)).values(insider=True))


def require_good_standing(team: Team) -> None:
    """Refuse a team that is pending, rejected or disqualified."""
    if team.status == "pending":
        raise Forbidden("not-approved", Message("Your team is waiting for the organisers' approval."))
    if team.status == "rejected":
        raise Forbidden("not-approved", Message("The organisers have not admitted your team."))
    if team.disqualified is not None:
        raise Forbidden(
            "disqualified", Message("Your team is disqualified: %(reason)s", reason=team.disqualified)
        )


def terms_digest(task: Task) -> str:
    """The hash of the task's terms, or an empty string if it has none."""
    return task.files[task.spec.terms] if task.spec.terms else ""


def has_accepted_terms(task: Task, user: User) -> bool:
    terms = terms_digest(task)
    return not terms or db.session.get(Acceptance, (task.id, user.id, terms)) is not None


def require_data_access(task: Task, user: User) -> None:
    """Refuse anyone but organisers, and members of admitted teams who have accepted the present terms."""
    if user.id in task.organisers:
        return
    require_good_standing(require_team(task, user))
    if not has_accepted_terms(task, user):
        cause = Message("The terms have changed since you accepted them.")
        raise Forbidden("terms", cause, Message("Accept them on the task's Data page."))
