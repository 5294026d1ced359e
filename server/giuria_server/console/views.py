"""The console's front page: where the task stands and what needs the organiser."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from ..audit.console import incidents
from ..database import db
from ..gold.versions import proposal
from ..jobs import queue
from ..runs.models import Run
from ..tasks.campaign import Campaign
from ..teams.models import Team
from ..web.access import Who, allow
from .frame import console_blueprint

blueprint = console_blueprint("console")


@blueprint.get("")
@allow(Who.ORGANISER)
def overview(campaign: Campaign) -> ResponseReturnValue:
    teams = select(Team.status, func.count()).filter_by(task_id=campaign.id).group_by(Team.status)
    runs = select(Run.phase, func.count(), func.count(Run.team_id.distinct())).filter_by(
        task_id=campaign.id, withdrawn_at=None
    )
    activity = db.session.execute(runs.where(Run.team_id.is_not(None)).group_by(Run.phase))
    return render_template(
        "console/overview.html",
        campaign=campaign,
        teams=dict(db.session.execute(teams).all()),
        activity={phase: (sent, senders) for phase, sent, senders in activity},
        jobs=queue.unfinished(campaign.id),
        incidents=incidents(campaign.id),
        proposal=proposal(campaign),
    )


@blueprint.post("/jobs/<id:job_id>/retry")
@allow(Who.ORGANISER)
def retry(campaign: Campaign, job_id: int) -> ResponseReturnValue:
    queue.retry(campaign.id, job_id)
    return redirect(url_for(".overview"))
