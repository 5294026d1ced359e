"""The administrator's pages: people, tasks, and what happened outside any task."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import select

from ..audit.log import record
from ..console.audit import render_log
from ..database import db
from ..errors import NotFound
from ..organisers import service as organisers
from ..tasks.models import TaskRow
from ..tasks.task import task_by_id
from ..users import links
from ..users.models import User
from ..web import handover
from ..web.access import Who, allow, current_user
from ..web.pages import site_url
from ..web.paging import page_of
from . import service

blueprint = Blueprint("admin", __name__, url_prefix="/admin")


def _person(user_id: int) -> User:
    user = db.session.get(User, user_id)
    if user is None or user.email is None:
        raise NotFound
    return user


@blueprint.get("")
@allow(Who.ADMIN)
def people() -> ResponseReturnValue:
    matching = User.email.contains(request.args.get("q", "").strip().lower(), autoescape=True)
    query = select(User).where(matching).order_by(User.asked_to_create.desc(), User.email)
    tasks = db.session.execute(select(TaskRow.id, TaskRow.slug, TaskRow.title).order_by(TaskRow.slug)).all()
    return render_template("accounts/admin.html", page=page_of(query), tasks=tasks, made=handover.take())


@blueprint.post("/people/<id:user_id>/creator/<any(approve, revoke):decision>")
@allow(Who.ADMIN)
def decide_creator(user_id: int, decision: str) -> ResponseReturnValue:
    service.set_creator(current_user(), _person(user_id), decision == "approve")
    flash(_("Saved."))
    return redirect(url_for(".people"))


@blueprint.post("/people/<id:user_id>/password-link")
@allow(Who.ADMIN)
def password_link(user_id: int) -> ResponseReturnValue:
    person = _person(user_id)
    record(None, current_user(), "password.link", person=person)
    link = site_url() + links.new_path(person)
    return handover.redirect_with(url_for(".people"), person=person.email, link=link)


@blueprint.post("/tasks/<id:task_id>/organise")
@allow(Who.ADMIN)
def organise(task_id: int) -> ResponseReturnValue:
    task = task_by_id(task_id)
    organisers.add(task, current_user(), current_user())
    return redirect(url_for("console.overview", slug=task.slug))


@blueprint.get("/log")
@allow(Who.ADMIN)
def log() -> ResponseReturnValue:
    return render_log(None, "accounts/admin_log.html")
