"""A task, its data and its teams."""

from flask import Response

from giuria_data_schema.errors import Message, refuse

from ..database import now
from ..results.visibility import sight
from ..runs.quota import quotas
from ..tasks import data, schedule
from ..tasks.campaign import Campaign
from ..teams import service as teams
from ..teams.models import Team
from ..web.access import Who, allow, current_team, current_user
from ..web.headers import download
from . import schemas
from .replies import binary, reply, task_blueprint

blueprint = task_blueprint("tasks")


def phase_info(campaign: Campaign, phase: str) -> schemas.PhaseInfo:
    rules, facts, allowed = campaign.spec.phases[phase], campaign.phases[phase], sight(campaign, phase)
    state = {
        "name": phase,
        "tracks": campaign.tracks_in(phase),
        "status": schedule.status(campaign, phase),
        "opens": facts.opens,
        "closes": facts.closes,
        "runs": rules.total_quota,
        "runs_per_day": rules.daily_quota,
        "publication": allowed.publication,
        "gold_released": allowed.gold,
    }
    return schemas.PhaseInfo.model_validate(dict(rules) | state)


def _team_info(campaign: Campaign, team: Team) -> schemas.TeamInfo:
    left = [
        schemas.QuotaInfo(track=track, phase=phase, left=quota.left, next_slot=quota.next_slot)
        for (track, phase), quota in quotas(campaign, team.id, now()).items()
    ]
    about = {field: getattr(team, field) for field in ("name", "affiliation", "status", "invitation")}
    return schemas.TeamInfo(id=str(team.id), quotas=left, **about)


@blueprint.get("")
@allow(Who.ANYONE)
@blueprint.output(schemas.TaskInfo)
def task(campaign: Campaign) -> Response:
    """The task's terms, tracks and phases."""
    spec = campaign.spec
    tracks = [
        schemas.TrackInfo.model_validate(dict(track, name=name, labels=spec.labels[track.label].values))
        for name, track in spec.tracks.items()
    ]
    phases = [phase_info(campaign, phase) for phase in schedule.in_order(campaign)]
    terms = spec.terms and campaign.package.text(spec.terms)
    return reply(
        schemas.TaskInfo(slug=spec.slug, title=spec.title, terms=terms, tracks=tracks, phases=phases)
    )


@blueprint.post("/teams")
@allow(Who.USER)
@blueprint.input(schemas.NewTeam, arg_name="given")
@blueprint.output(schemas.TeamInfo, status_code=201)
def create_team(campaign: Campaign, given: schemas.NewTeam) -> Response:
    """Register a team."""
    team = teams.create(
        campaign,
        current_user(),
        given.name,
        accepts_terms=given.accept_terms,
        affiliation=given.affiliation,
        description=given.description,
    )
    return reply(_team_info(campaign, team), 201)


@blueprint.post("/teams/join")
@allow(Who.USER)
@blueprint.input(schemas.Joining, arg_name="given")
@blueprint.output(schemas.TeamInfo)
def join_team(campaign: Campaign, given: schemas.Joining) -> Response:
    """Join a team with its invitation."""
    team = teams.join(campaign, current_user(), given.invitation, accepts_terms=given.accept_terms)
    return reply(_team_info(campaign, team))


@blueprint.get("/team")
@allow(Who.MEMBER)
@blueprint.output(schemas.TeamInfo)
def own_team(campaign: Campaign) -> Response:
    """The caller's team and its quotas."""
    return reply(_team_info(campaign, current_team()))


@blueprint.post("/terms")
@allow(Who.MEMBER)
@blueprint.input(schemas.Consent, arg_name="given")
@blueprint.output({}, status_code=204)
def accept_terms(campaign: Campaign, given: schemas.Consent) -> Response:
    """Accept the terms after they have changed."""
    if not given.accept_terms:
        raise refuse("terms", Message("You must accept the task's terms to take part."))
    teams.accept_terms(campaign, current_user())
    return Response(status=204)


@blueprint.get("/data")
@allow(Who.USER)
@blueprint.doc(responses=binary("The package without its hidden gold", "application/zip"))
def data_archive(campaign: Campaign) -> Response:
    """Download the data that is out so far, with a starter kit."""
    return download(data.download_for(campaign, current_user()), f"{campaign.slug}.zip")
