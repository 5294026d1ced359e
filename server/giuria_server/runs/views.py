"""A participant's pages for sending runs and looking at them."""

from dataclasses import asdict
from datetime import datetime
from itertools import groupby

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from flask_wtf.file import FileRequired, MultipleFileField
from wtforms import SelectField

from .. import ratelimit, signing
from ..database import now
from ..results import analysis
from ..storage import files, staged
from ..tasks import schedule
from ..tasks.campaign import Campaign
from ..teams.membership import team_of
from ..web.access import Who, allow, current_team, current_user
from ..web.forms import (
    Checkboxes,
    answer_with,
    line,
    options,
    phase_options,
    reported,
    run_file,
    submitted,
    text,
    track_options,
)
from ..web.headers import download
from ..web.paging import page_of
from . import batch, changes
from .listing import shown, team_runs
from .quota import quotas
from .submission import Declaration, Upload

blueprint = Blueprint("runs", __name__, url_prefix="/tasks/<slug>")


class DeclarationForm(FlaskForm):
    description = text(
        _l("Description"), rows=2, description=_l("What the system does. It is shown with the score.")
    )
    external_data = line(
        _l("Other labelled data used"), 500, required=False, description=_l("Leave empty if none.")
    )
    pretrained = line(
        _l("Pretrained models and lexicons used"), 500, required=False, description=_l("Leave empty if none.")
    )

    def declaration(self) -> Declaration:
        return Declaration(self.data["description"], self.data["external_data"], self.data["pretrained"])


class UploadForm(DeclarationForm):
    files = MultipleFileField(
        _l("Run files"), [FileRequired()], description=_l("Choose or drop one file, several, or a zip.")
    )
    tracks = Checkboxes(
        _l("Tracks"), description=_l("With none ticked, each file's name, ids and columns decide.")
    )
    phase = SelectField(_l("Phase"), default="", validate_choice=False)


@blueprint.route("/submit", methods=["GET", "POST"])
@allow(Who.USER, body="run")
def submit(campaign: Campaign) -> ResponseReturnValue:
    user, form = current_user(), UploadForm()
    team = team_of(campaign, user)
    if team is None and user.id not in campaign.organisers:
        return redirect(url_for("teams.home"))
    form.tracks.choices = track_options(campaign)
    if team and submitted(form):
        with reported(form):
            ratelimit.UPLOAD.spend(user.id)
            phase, declaration = form.data["phase"] or None, form.declaration()
            sender = batch.entrant(campaign, user, team, phase=phase, declaration=declaration)
            uploads = batch.unpack_all([run_file(file) for file in form.data["files"]])
            verdicts = batch.enter_all(sender, uploads, form.data["tracks"], dry_run="check" in request.form)
            return _verdict_page(sender, verdicts)
    at, team_id = now(), team.id if team else 0
    left = quotas(campaign, team_id, at)
    taking = [phase for phase in schedule.in_order(campaign) if any(phase == name for _track, name in left)]
    form.phase.choices = options({"": _("The ids decide")}) + phase_options(campaign, taking)
    return render_template(
        "runs/submit.html",
        campaign=campaign,
        team=team,
        form=form,
        quotas=left,
        deadlines={phase: _deadline(campaign, team_id, phase) for phase in taking},
        ambiguous=len(taking) > 1,
        unofficial=[phase for phase in taking if schedule.is_settled(campaign, phase)],
        why_closed=None if taking else schedule.not_open(campaign, schedule.in_order(campaign), at),
    )


def _deadline(campaign: Campaign, team_id: int, phase: str) -> datetime | None:
    late = schedule.status(campaign, phase) == "closed"
    return (
        schedule.late_slot(campaign, team_id, None, phase, now()) if late else campaign.phases[phase].closes
    )


def _verdict_page(sender: batch.Entrant, verdicts: list[batch.Verdict]) -> ResponseReturnValue:
    """Each file's verdicts. Valid files that were not entered wait, so that one more click enters them."""
    by_file = [(upload, list(group)) for upload, group in groupby(verdicts, lambda verdict: verdict.upload)]
    waiting = {
        str(number): [upload.name, staged().put(upload.data)]
        for number, (upload, group) in enumerate(by_file)
        if any(verdict.outcome in ("valid", "undecided") for verdict in group)
    }
    held = {
        "team": sender.team.id,
        "phase": sender.phase,
        "said": asdict(sender.declaration),
        "files": waiting,
    }
    if all(verdict.outcome == "refused" for verdict in verdicts):
        answer_with(max((verdict.failure.status for verdict in verdicts if verdict.failure), default=422))
    return render_template(
        "runs/verdicts.html",
        campaign=sender.campaign,
        by_file=by_file,
        runs=batch.shown_runs(verdicts),
        ticket=signing.sign("staged-runs", held) if waiting else None,
    )


@blueprint.post("/submit/checked")
@allow(Who.MEMBER)
def submit_checked(campaign: Campaign) -> ResponseReturnValue:
    held, team = signing.unsign("staged-runs", request.form.get("ticket", "")), current_team()
    if held["team"] != team.id:
        raise signing.expired()
    ratelimit.UPLOAD.spend(current_user().id)
    sender = batch.entrant(
        campaign, current_user(), team, phase=held["phase"], declaration=Declaration(**held["said"])
    )
    verdicts = []
    for number, (name, digest) in held["files"].items():
        tracks = request.form.getlist(f"tracks-{number}")
        # A file with nothing ticked is offered again, not dropped.
        verdicts += batch.enter_all(sender, [Upload(name, staged().read(digest))], tracks, dry_run=not tracks)
    return _verdict_page(sender, verdicts)


@blueprint.get("/runs")
@allow(Who.USER)
def runs(campaign: Campaign) -> ResponseReturnValue:
    team = team_of(campaign, current_user())
    if team is None:
        return redirect(url_for("teams.home"))
    page = page_of(team_runs(team))
    return render_template("runs/runs.html", campaign=campaign, page=page, runs=shown(campaign, page.rows))


@blueprint.route("/runs/<key>", methods=["GET", "POST"])
@allow(Who.USER)
def run(campaign: Campaign, key: str) -> ResponseReturnValue:
    team, found = team_of(campaign, current_user()), changes.own_run(campaign, current_user(), key)
    form = DeclarationForm(obj=found)
    if submitted(form):
        with reported(form):
            changes.describe(campaign, current_user(), key, form.declaration())
            flash(_("Saved."))
            return redirect(url_for(".run", key=key))
    [item] = shown(campaign, [found])
    return render_template(
        "runs/run.html",
        campaign=campaign,
        team=team,
        item=item,
        form=form,
        report=analysis.report(campaign, item),
    )


@blueprint.get("/runs/<key>/file")
@allow(Who.USER)
def run_download(campaign: Campaign, key: str) -> ResponseReturnValue:
    found = changes.own_run(campaign, current_user(), key)
    return download(files().read(found.sha256), found.filename)


@blueprint.post("/runs/<key>/<any(withdraw, choose):action>")
@allow(Who.MEMBER)
def change(campaign: Campaign, key: str, action: str) -> ResponseReturnValue:
    if action == "choose":
        changes.choose(campaign, current_user(), key)
        flash(_("This run now counts."))
    elif changes.withdraw(campaign, current_user(), key).refunded:
        flash(_("The run is withdrawn, and its slot is free again."))
    else:
        flash(_("The run is withdrawn. Its score was shown, so its slot stays used."))
    return redirect(url_for(".runs"))
