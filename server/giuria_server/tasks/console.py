"""Console pages for announcements and co-organisers."""

from flask import flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm

from ..accounts import handover
from ..accounts.models import User
from ..accounts.views import EmailForm
from ..console.frame import console_blueprint
from ..database import db
from ..web.access import Who, allow, current_user
from ..web.forms import line, reported, submitted, text
from ..web.pages import site_url
from . import announcements, organisers
from .task import Task

blueprint = console_blueprint("tasks_console")


class AnnouncementForm(FlaskForm):
    title = line(_l("Title"))
    body = text(_l("Text"), 20_000, required=True, rows=6, description=_l("In Markdown."))


@blueprint.route("/announcements", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def news(task: Task) -> ResponseReturnValue:
    form = AnnouncementForm()
    if submitted(form):
        announcements.post(task, current_user(), form.data["title"], form.data["body"])
        flash(_("The announcement is posted."))
        return redirect(url_for(".news"))
    posted = announcements.newest_first(task)
    return render_template("tasks/announcements.html", task=task, form=form, news=posted)


@blueprint.post("/announcements/<id:announcement_id>/remove")
@allow(Who.ORGANISER)
def remove_announcement(task: Task, announcement_id: int) -> ResponseReturnValue:
    announcements.remove(task, current_user(), announcement_id)
    return redirect(url_for(".news"))


@blueprint.route("/organisers", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def people(task: Task) -> ResponseReturnValue:
    form = EmailForm()
    if submitted(form):
        with reported(form):
            link = site_url() + organisers.invite(task, current_user(), form.data["email"])
            return handover.redirect_with(url_for(".people"), person=form.data["email"], link=link)
    return render_template(
        "tasks/organisers.html",
        task=task,
        form=form,
        made=handover.take(),
        people=organisers.people(task),
        pending=organisers.pending(task),
    )


@blueprint.post("/organisers/<id:user_id>/remove")
@allow(Who.ORGANISER)
def remove_organiser(task: Task, user_id: int) -> ResponseReturnValue:
    organisers.remove(task, current_user(), db.get_or_abort(User, user_id))
    return redirect(url_for("tasks.index" if user_id == current_user().id else ".people"))
