"""What can happen to a run after it is in: described, chosen, withdrawn or disqualified."""

from dataclasses import replace

from sqlalchemy import select, update

from giuria_data_schema.errors import Message

from ..accounts.models import User
from ..audit.log import record
from ..database import db, now
from ..errors import Conflict, Forbidden, NotFound
from ..results.visibility import sight
from ..tasks import schedule
from ..tasks.campaign import Campaign, locked
from ..teams.membership import require_standing, require_team, team_of
from ..teams.models import Team
from .declarations import Declaration, declare
from .models import Run


def find_run(campaign: Campaign, key: str) -> Run:
    found = select(Run).filter_by(task_id=campaign.id, key=key).execution_options(populate_existing=True)
    run = db.session.scalar(found)
    if run is None:
        raise NotFound(Message("There is no such run."))
    return run


def own_run(campaign: Campaign, user: User, key: str) -> Run:
    """Another team's run is answered exactly as one that does not exist."""
    team, run = team_of(campaign, user), find_run(campaign, key)
    if team is None or run.team_id != team.id:
        raise NotFound(Message("There is no such run."))
    return run


def is_changeable(campaign: Campaign, run: Run) -> bool:
    """Whether the team can withdraw or choose the run: until its deadline, and before any disclosure."""
    settled = schedule.is_settled(campaign, run.phase)
    if settled or run.team_id is None or run.withdrawn_at or run.disqualified is not None:
        return False
    return schedule.accepts(campaign, run.team_id, run.track, run.phase, now())


def _require_changeable(campaign: Campaign, team: Team, run: Run) -> None:
    require_standing(team)
    if run.withdrawn_at or run.disqualified is not None:
        raise Conflict("not-standing", Message("This run was withdrawn or disqualified."))
    if not is_changeable(campaign, run):
        raise Forbidden("closed", Message("The phase is closed, so its runs can no longer be changed."))


def withdraw(campaign: Campaign, user: User, key: str) -> Run:
    with locked(campaign) as campaign:
        run, team = own_run(campaign, user, key), require_team(campaign, user)
        if not run.withdrawn_at:
            _require_changeable(campaign, team, run)
            run.withdrawn_at, run.chosen = now(), False
            run.refunded = not sight(campaign, run.phase).own_scores
            record(campaign.id, user, "run.withdrawn", team=team.name, run=run.key)
    return run


def choose(campaign: Campaign, user: User, key: str) -> Run:
    with locked(campaign) as campaign:
        run, team = own_run(campaign, user, key), require_team(campaign, user)
        if campaign.spec.phases[run.phase].counts != "chosen":
            raise Conflict("no-choice", Message("In this phase, teams do not choose the run that counts."))
        _require_changeable(campaign, team, run)
        rivals = update(Run).filter_by(team_id=team.id, track=run.track, phase=run.phase, chosen=True)
        db.session.execute(rivals.values(chosen=False))
        run.chosen = True
        record(campaign.id, user, "run.chosen", team=team.name, run=run.key)
    return run


def describe(campaign: Campaign, user: User, key: str, **fields: str) -> Run:
    """Changes the given fields of the run's Declaration."""
    with locked(campaign) as campaign:
        run, team = own_run(campaign, user, key), require_team(campaign, user)
        declare(campaign, user, team, run, replace(Declaration.of(run), **fields))
    return run


def disqualify(campaign: Campaign, actor: User, key: str, reason: str | None) -> None:
    """Take one run off the board; without a reason, put it back."""
    with locked(campaign):
        find_run(campaign, key).disqualified = reason
        record(
            campaign.id,
            actor,
            "run.reinstated" if reason is None else "run.disqualified",
            run=key,
            reason=reason,
        )
