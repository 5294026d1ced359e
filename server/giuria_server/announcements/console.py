"""The console page for announcements."""

from flask import flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm

from ..tasks.task import Task
from ..web.access import Who, allow, current_user
from ..web.console import console_blueprint
from ..web.forms import line, submitted, text
from . import service as announcements

blueprint = console_blueprint("announcements_console")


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
    return render_template("announcements/announcements.html", task=task, form=form, news=posted)


@blueprint.post("/announcements/<id:announcement_id>/remove")
@allow(Who.ORGANISER)
def remove_announcement(task: Task, announcement_id: int) -> ResponseReturnValue:
    announcements.remove(task, current_user(), announcement_id)
    return redirect(url_for(".news"))
