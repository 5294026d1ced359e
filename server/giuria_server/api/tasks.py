"""A task, its data and its teams."""

from flask import Response

from giuria_data_schema.errors import Message, refuse
from giuria_scorer.metrics import declared_metric

from ..database import now
from ..registration import service as teams
from ..runs.quota import quotas
from ..task_pages import data
from ..tasks import schedule
from ..tasks.task import Task
from ..tasks.visibility import visibility
from ..teams.models import Team
from ..web.access import Who, allow, current_team, current_user
from ..web.headers import download
from . import schemas
from .replies import binary, reply, task_blueprint

blueprint = task_blueprint("tasks")


def phase_info(task: Task, phase: str) -> schemas.PhaseInfo:
    rules = task.spec.phases[phase]
    facts = task.phases[phase]
    allowed = visibility(task, phase)
    state = {
        "name": phase,
        "tracks": task.tracks_in(phase),
        "status": schedule.status(task, phase),
        "opens": facts.opens,
        "closes": facts.closes,
        "runs": rules.total_quota,
        "runs_per_day": rules.daily_quota,
        "publication": allowed.publication,
        "gold_released": allowed.gold,
    }
    return schemas.PhaseInfo.model_validate(dict(rules) | state)


def _track_info(task: Task, name: str) -> schemas.TrackInfo:
    track, kind = task.spec.tracks[name], task.spec.kind_of(name)
    higher = declared_metric(track.metric).higher_is_better
    return schemas.TrackInfo.model_validate(
        dict(track, name=name, kind=kind.name, labels=kind.values, higher_is_better=higher)
    )


def _team_info(task: Task, team: Team) -> schemas.TeamInfo:
    left = [
        schemas.QuotaInfo(track=track, phase=phase, left=quota.left, next_slot=quota.next_slot)
        for (track, phase), quota in quotas(task, team.id, now()).items()
    ]
    about = {field: getattr(team, field) for field in ("name", "affiliation", "status", "invitation")}
    return schemas.TeamInfo(id=str(team.id), quotas=left, **about)


@blueprint.get("")
@allow(Who.ANYONE)
@blueprint.output(schemas.TaskInfo)
def task(task: Task) -> Response:
    """The task's terms, tracks and phases."""
    spec = task.spec
    tracks = [_track_info(task, name) for name in spec.tracks]
    phases = [phase_info(task, phase) for phase in schedule.in_order(task)]
    terms = spec.terms and task.package.text(spec.terms)
    return reply(
        schemas.TaskInfo(slug=spec.slug, title=spec.title, terms=terms, tracks=tracks, phases=phases)
    )


@blueprint.post("/teams")
@allow(Who.USER)
@blueprint.input(schemas.NewTeam, arg_name="given")
@blueprint.output(schemas.TeamInfo, status_code=201)
def create_team(task: Task, given: schemas.NewTeam) -> Response:
    """Register a team."""
    team = teams.create(
        task,
        current_user(),
        given.name,
        accepts_terms=given.accept_terms,
        affiliation=given.affiliation,
        description=given.description,
    )
    return reply(_team_info(task, team), 201)


@blueprint.post("/teams/join")
@allow(Who.USER)
@blueprint.input(schemas.Joining, arg_name="given")
@blueprint.output(schemas.TeamInfo)
def join_team(task: Task, given: schemas.Joining) -> Response:
    """Join a team with its invitation."""
    team = teams.join(task, current_user(), given.invitation, accepts_terms=given.accept_terms)
    return reply(_team_info(task, team))


@blueprint.get("/team")
@allow(Who.MEMBER)
@blueprint.output(schemas.TeamInfo)
def own_team(task: Task) -> Response:
    """The caller's team and its quotas."""
    return reply(_team_info(task, current_team()))


@blueprint.post("/terms")
@allow(Who.MEMBER)
@blueprint.input(schemas.Consent, arg_name="given")
@blueprint.output({}, status_code=204)
def accept_terms(task: Task, given: schemas.Consent) -> Response:
    """Accept the terms after they have changed."""
    if not given.accept_terms:
        raise refuse("terms", Message("You must accept the task's terms to take part."))
    teams.accept_terms(task, current_user())
    return Response(status=204)


@blueprint.get("/data")
@allow(Who.USER)
@blueprint.doc(responses=binary("The package without its hidden gold", "application/zip"))
def data_archive(task: Task) -> Response:
    """Download the data that is out so far, with a starter kit."""
    return download(data.download_for(task, current_user()), f"{task.slug}.zip")
