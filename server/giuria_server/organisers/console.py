"""The console page for co-organisers."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from ..database import db
from ..tasks.task import Task
from ..users.models import User
from ..web import handover
from ..web.access import Who, allow, current_user
from ..web.console import console_blueprint
from ..web.forms import EmailForm, reported, submitted
from ..web.pages import site_url
from . import service as organisers

blueprint = console_blueprint("organisers_console")


@blueprint.route("/organisers", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def people(task: Task) -> ResponseReturnValue:
    form = EmailForm()
    if submitted(form):
        with reported(form):
            link = site_url() + organisers.invite(task, current_user(), form.data["email"])
            return handover.redirect_with(url_for(".people"), person=form.data["email"], link=link)
    return render_template(
        "organisers/organisers.html",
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
