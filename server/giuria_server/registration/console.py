"""Console pages for teams."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from sqlalchemy import func, select
from wtforms import IntegerField, SelectField
from wtforms.validators import NumberRange, Optional

from ..runs.models import Run
from ..tasks.task import Task
from ..teams.membership import get_team, members
from ..teams.models import Team
from ..web import handover
from ..web.access import Who, allow, current_user
from ..web.console import console_blueprint
from ..web.forms import ReasonForm, line, options, phase_options, reported, submitted, track_options
from ..web.pages import local_target, site_url
from ..web.paging import page_of
from . import oversight

blueprint = console_blueprint("teams_console")


class GrantForm(FlaskForm):
    phase = SelectField(_l("Phase"))
    track = SelectField(_l("Track"))
    extra_runs = IntegerField(_l("Extra runs"), [Optional(), NumberRange(0, 1000)])
    until = line(
        _l("Late slot until"),
        required=False,
        description=_l("Such as 2027-05-19 23:59, in the task's time zone, or followed by a zone or AoE."),
    )
    reason = line(_l("Reason"), 500, description=_l("The team can read it."))


class FreeForm(FlaskForm):
    person = SelectField(_l("Person"), coerce=int)
    reason = line(_l("Reason"), 500)


@blueprint.get("/teams")
@allow(Who.ORGANISER)
def teams(task: Task) -> ResponseReturnValue:
    runs = select(func.count()).where(Run.team_id == Team.id).scalar_subquery()
    named = Team.name_key.contains(request.args.get("q", "").strip().casefold(), autoescape=True)
    query = select(Team, runs).filter_by(task_id=task.id).where(named)
    page = page_of(query.order_by(Team.status != "pending", Team.name_key))
    people = members(*(team for team, _runs in page.rows))
    return render_template("registration/console_list.html", task=task, page=page, people=people)


@blueprint.route("/teams/<id:team_id>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def team(task: Task, team_id: int) -> ResponseReturnValue:
    found, actor = get_team(task, team_id), current_user()
    people = members(found)
    grant = GrantForm(prefix="grant")
    free = FreeForm(prefix="free")
    disqualify = ReasonForm(prefix="disqualify")
    grant.phase.choices = phase_options(task, reversed(list(task.phases)))
    grant.track.choices = options({"": _("Every track")}) + track_options(task)
    free.person.choices = options(
        {member.user_id: member.user.email for member in people if member.user.email}
    )
    for form in (grant, free, disqualify):
        if not submitted(form):
            continue
        with reported(form):
            given = form.data
            if form is grant:
                oversight.grant(
                    task,
                    actor,
                    team_id,
                    phase=given["phase"],
                    track=given["track"] or None,
                    extra_runs=given["extra_runs"] or 0,
                    until=given["until"],
                    reason=given["reason"],
                )
            elif form is free:
                oversight.free_member(task, actor, given["person"], given["reason"])
            else:
                oversight.disqualify(task, actor, team_id, given["reason"])
            flash(_("Saved."))
            return redirect(url_for(".team", team_id=team_id))
    return render_template(
        "registration/console_team.html",
        task=task,
        team=found,
        people=people,
        grants=oversight.grants_of(found),
        made=handover.take(),
        forms={"grant": grant, "free": free, "disqualify": disqualify},
    )


@blueprint.post("/teams/<id:team_id>/<any(approve, reject, reinstate):decision>")
@allow(Who.ORGANISER)
def decide(task: Task, team_id: int, decision: str) -> ResponseReturnValue:
    if decision == "reinstate":
        oversight.disqualify(task, current_user(), team_id, None)
    else:
        oversight.decide(task, current_user(), team_id, approved=decision == "approve")
    return redirect(local_target(request.args.get("next", url_for(".team", team_id=team_id))))


@blueprint.post("/teams/<id:team_id>/grants/<id:grant_id>/revoke")
@allow(Who.ORGANISER)
def revoke_grant(task: Task, team_id: int, grant_id: int) -> ResponseReturnValue:
    oversight.revoke_grant(task, current_user(), team_id, grant_id)
    return redirect(url_for(".team", team_id=team_id))


@blueprint.post("/people/<id:user_id>/readmit")
@allow(Who.ORGANISER)
def readmit(task: Task, user_id: int) -> ResponseReturnValue:
    return redirect(url_for(".team", team_id=oversight.readmit(task, current_user(), user_id).id))


@blueprint.post("/people/<id:user_id>/password-link")
@allow(Who.ORGANISER)
def password_link(task: Task, user_id: int) -> ResponseReturnValue:
    member, path = oversight.new_password_link(task, current_user(), user_id)
    page = url_for(".team", team_id=member.team_id)
    return handover.redirect_with(page, person=member.user.email, link=site_url() + path)
