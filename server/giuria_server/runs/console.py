"""Console pages for submissions and baselines."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from flask_wtf.file import FileField, FileRequired
from sqlalchemy import select
from wtforms import SelectField

from giuria_baselines.catalog import BASELINES
from giuria_baselines.requirements import fitting_baselines

from ..console.frame import console_blueprint
from ..database import db
from ..gold.versions import scores_by_version
from ..jobs.queue import unfinished
from ..results import analysis
from ..storage import files
from ..tasks.campaign import Campaign
from ..teams.models import Team
from ..web.access import Who, allow, current_user
from ..web.forms import ReasonForm, line, options, reported, run_file, submitted, track_options
from ..web.headers import download
from ..web.paging import page_of
from . import baselines, changes
from .listing import shown
from .models import Run
from .submission import Upload

blueprint = console_blueprint("runs_console")


class BaselineForm(FlaskForm):
    name = line(_l("Name"), 80)
    track = SelectField(_l("Track"))
    file = FileField(_l("Run file"), [FileRequired()])
    split = SelectField(_l("Split"), default="")
    description = line(_l("Description"), 500, required=False)


@blueprint.get("/runs")
@allow(Who.ORGANISER)
def runs(campaign: Campaign) -> ResponseReturnValue:
    query = select(Run, Team.name).join(Team).where(Run.task_id == campaign.id).order_by(Run.id.desc())
    if team_id := request.args.get("team", type=int):
        query = query.where(Run.team_id == team_id % 2**31)
    page = page_of(query)
    items = shown(campaign, [run for run, _team in page.rows], organiser=True)
    rows = [(item, team) for item, (_run, team) in zip(items, page.rows, strict=True)]
    return render_template("runs/console_list.html", campaign=campaign, page=page, rows=rows)


@blueprint.route("/runs/<key>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def run(campaign: Campaign, key: str) -> ResponseReturnValue:
    found, form = changes.find_run(campaign, key), ReasonForm()
    if submitted(form):
        changes.disqualify(campaign, current_user(), key, form.data["reason"])
        return redirect(url_for(".run", key=key))
    [item] = shown(campaign, [found], organiser=True)
    return render_template(
        "runs/console_run.html",
        campaign=campaign,
        item=item,
        team=found.team_id and db.session.get(Team, found.team_id),
        form=form,
        report=analysis.report(campaign, item, organiser=True),
        history=scores_by_version(found),
    )


@blueprint.post("/runs/<key>/reinstate")
@allow(Who.ORGANISER)
def reinstate(campaign: Campaign, key: str) -> ResponseReturnValue:
    changes.disqualify(campaign, current_user(), key, None)
    return redirect(url_for(".run", key=key))


@blueprint.get("/runs/<key>/file")
@allow(Who.ORGANISER)
def run_download(campaign: Campaign, key: str) -> ResponseReturnValue:
    found = changes.find_run(campaign, key)
    return download(files().read(found.sha256), found.filename)


@blueprint.route("/baselines", methods=["GET", "POST"])
@allow(Who.ORGANISER, body="run")
def baseline_list(campaign: Campaign) -> ResponseReturnValue:
    form = BaselineForm()
    form.track.choices = track_options(campaign)
    splits = {rules.split: rules.split for rules in campaign.spec.phases.values()}
    form.split.choices = options({"": _("The ids decide"), **splits})
    if submitted(form):
        with reported(form):
            given = form.data
            upload = Upload(*run_file(given["file"]))
            baselines.add(
                campaign,
                current_user(),
                given["track"],
                given["name"],
                upload,
                given["description"],
                split=given["split"] or None,
            )
            flash(_("The baseline is on the board."))
            return redirect(url_for(".baseline_list"))
    return render_template(
        "runs/baselines.html",
        campaign=campaign,
        form=form,
        standing=shown(campaign, baselines.standing(campaign), organiser=True),
        fitting={track: fitting_baselines(campaign.package, track) for track in campaign.spec.tracks},
        catalogue=BASELINES,
        jobs=unfinished(campaign.id, "baseline"),
    )


@blueprint.post("/baselines/train")
@allow(Who.ORGANISER)
def train(campaign: Campaign) -> ResponseReturnValue:
    for choice in request.form.getlist("baseline"):
        track, _slash, name = choice.partition("/")
        baselines.train(campaign, current_user(), track, name)
    return redirect(url_for(".baseline_list"))


@blueprint.post("/baselines/<key>/remove")
@allow(Who.ORGANISER)
def remove_baseline(campaign: Campaign, key: str) -> ResponseReturnValue:
    baselines.remove(campaign, current_user(), key)
    return redirect(url_for(".baseline_list"))
