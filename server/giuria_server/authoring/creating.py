"""Pages that create a task, check it, launch it and export it."""

import tempfile
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from flask_wtf.file import FileField, FileRequired
from wtforms import IntegerField, SelectField
from wtforms.validators import NumberRange, Optional

from giuria_data_schema.authoring import build_package
from giuria_data_schema.errors import Refusal
from giuria_data_schema.export import write_package
from giuria_data_schema.package import load_task
from giuria_data_schema.tables import read_table

from .. import signing
from ..audit.log import record
from ..database import now
from ..settings import settings
from ..storage import staged
from ..tasks import schedule
from ..tasks.campaign import Campaign
from ..web.access import Who, allow, current_user
from ..web.forms import line, options, reported, saved, submitted
from ..web.headers import download
from . import drafts
from .checking import findings
from .handouts import handouts

blueprint = Blueprint("creating", __name__)

_USUAL_NAMES = {
    "id_column": ("id", "anonymized_tweet_id", "tweet_id", "item"),
    "text_column": ("text", "anonymized_text", "tweet", "testo"),
    "label_column": ("label", "hs", "class", "gold"),
}


@cache
def zones(including: str = "UTC") -> list[str]:
    return sorted({including, "UTC", *(zone for zone in available_timezones() if "/" in zone)})


class PackageForm(FlaskForm):
    file = FileField(
        _l("Task package"), [FileRequired()], description=_l("A zip with task.yaml and its files.")
    )


class FilesForm(FlaskForm):
    train = FileField(_l("Training file"), description=_l("Ids, texts and labels. Participants get it."))
    test = FileField(_l("Test file"), [FileRequired()], description=_l("Ids and texts. Participants get it."))
    gold = FileField(
        _l("Gold file"), [FileRequired()], description=_l("The test items' ids and labels. It stays hidden.")
    )


class ColumnsForm(FlaskForm):
    title = line(_l("Title"))
    slug = line(_l("Short name"), 64, description=_l("For addresses and commands, such as haspeede4."))
    id_column = SelectField(_l("Column of the ids"))
    text_column = SelectField(_l("Column of the texts"))
    label_column = SelectField(_l("Column of the labels"))
    template = SelectField(
        _l("Template"),
        choices=options(
            {"blank": _l("Blank"), "haspeede3": "HaSpeeDe 3", "ihsc": "Italian Hate Speech Corpus"}
        ),
        description=_l("Blank makes one track. The others start from that campaign's tracks and labels."),
    )
    language = line(_l("Language of the texts"), 16, default="it", description=_l("A code such as it or en."))
    timezone = SelectField(_l("Time zone"), default="Europe/Rome")
    practice = IntegerField(
        _l("Share of the training data to cut for a practice phase, in per cent"),
        [Optional(), NumberRange(0, 50)],
        description=_l("A practice phase has a live leaderboard. Leave it empty for none."),
    )


def _to_check(campaign: Campaign) -> ResponseReturnValue:
    flash(_("The task is a draft that only its organisers can see."))
    return redirect(url_for(".check", slug=campaign.slug))


@blueprint.route("/new", methods=["GET", "POST"])
@allow(Who.CREATOR, body="package")
def new() -> ResponseReturnValue:
    package, guided, limits = (
        PackageForm(prefix="package"),
        FilesForm(prefix="files"),
        settings().package_limits,
    )
    if submitted(package):
        with reported(package), saved(package.data["file"]) as path:
            return _to_check(drafts.create(load_task(path, limits), current_user()))
    if submitted(guided):
        with reported(guided):
            held = {}
            for role in ("train", "test", "gold"):
                if upload := guided.data[role]:
                    with saved(upload) as path:
                        header = read_table(path, name=upload.filename, limits=limits).header
                        held[role] = {"file": staged().put(path), "header": header[:100]}
            return redirect(url_for(".columns", ticket=signing.sign(f"new-task-{current_user().id}", held)))
    return render_template("authoring/new.html", package=package, guided=guided)


@blueprint.route("/new/<ticket>", methods=["GET", "POST"])
@allow(Who.CREATOR)
def columns(ticket: str) -> ResponseReturnValue:
    held, form = signing.unsign(f"new-task-{current_user().id}", ticket, timedelta(days=1)), ColumnsForm()
    form.timezone.choices = options(zones())
    test, gold = held["test"]["header"], held["gold"]["header"]
    for name, header, fallback in (
        ("id_column", test, 0),
        ("text_column", test, -1),
        ("label_column", gold, -1),
    ):
        form[name].choices = options(header)
        usual = (column for column in header if column.lower() in _USUAL_NAMES[name])
        form[name].data = form[name].data or next(usual, header[fallback])
    if submitted(form):
        with reported(form), tempfile.TemporaryDirectory() as folder:
            given = {
                name: value for name, value in form.data.items() if name not in ("csrf_token", "practice")
            }
            sources = {"train": None} | {role: staged().path(file["file"]) for role, file in held.items()}
            share = (form.data["practice"] or 0) / 100
            package = build_package(Path(folder, "task"), practice_share=share, **sources, **given)  # type: ignore[arg-type]
            return _to_check(drafts.create(package, current_user()))
    return render_template("authoring/columns.html", form=form)


@blueprint.route("/tasks/<slug>/console/check", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def check(campaign: Campaign) -> ResponseReturnValue:
    form = FlaskForm()
    if submitted(form):
        with reported(form):
            drafts.require_unchanged(request.form.get("seen", ""), campaign)
            drafts.launch_acknowledged(campaign, current_user(), request.form.getlist("acknowledged"))
            flash(_("The task is launched."))
            return redirect(url_for("console.overview"))
    listed = []
    with suppress(Refusal):  # The findings name the file that cannot be read.
        listed = handouts(campaign, now())
    return render_template(
        "authoring/check.html",
        campaign=campaign,
        form=form,
        findings=findings(campaign),
        handouts=listed,
        opened=schedule.opened_splits(campaign, now()),
    )


@blueprint.get("/tasks/<slug>/console/package.zip")
@allow(Who.ORGANISER)
def export(campaign: Campaign) -> ResponseReturnValue:
    record(campaign.id, current_user(), "task.exported")
    out = tempfile.TemporaryFile()  # noqa: SIM115 (the reply closes it)
    write_package(campaign.package, out)
    out.seek(0)
    return download(out, f"{campaign.slug}_with_gold.zip")


@blueprint.post("/tasks/<slug>/console/delete")
@allow(Who.ORGANISER)
def discard(campaign: Campaign) -> ResponseReturnValue:
    drafts.discard(campaign, current_user())
    flash(_("The draft is deleted."))
    return redirect(url_for("tasks.index"))
