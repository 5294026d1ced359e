"""A task's public pages and its data."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from giuria_data_schema.task.run_format import sample_path, sample_run

from ..announcements import service as announcements
from ..database import now
from ..errors import NotFound
from ..memory import remember
from ..registration import service as teams
from ..tasks import schedule
from ..tasks.task import Task
from ..teams.membership import has_accepted_terms, require_data_access, team_of
from ..web.access import Who, allow, current_user, organises, viewer
from ..web.headers import download
from ..web.pages import language, site_url
from . import data
from .listing import visible_tasks

blueprint = Blueprint("tasks", __name__)
blueprint.add_app_template_global(schedule.status, "phase_status")
blueprint.add_app_template_global(schedule.in_order, "phases_in_order")


@blueprint.app_template_global()
def page_text(task: Task, path: str) -> str:
    return remember(("page", task.id, path), task.files[path], lambda: task.package.text(path))


@blueprint.app_template_global()
def task_banner(task: Task, tab: str | int) -> Markup:
    """The task's title and tabs, which would otherwise be most of the cost of a cached board's page."""
    organiser = organises(task)

    def render() -> Markup:
        return Markup(render_template("tasks/banner.html", task=task, tab=tab, organiser=organiser))

    return remember(("banner", task.id, tab, organiser, language()), task.edition, render)


@blueprint.get("/")
@allow(Who.ANYONE)
def index() -> ResponseReturnValue:
    return render_template("task_pages/index.html", tasks=visible_tasks(viewer()))


@blueprint.get("/tasks/<slug>")
@allow(Who.ANYONE)
def overview(task: Task) -> ResponseReturnValue:
    news, team = announcements.newest_first(task), team_of(task, viewer())
    return render_template("task_pages/overview.html", task=task, news=news, team=team)


@blueprint.get("/tasks/<slug>/pages/<id:number>")
@allow(Who.ANYONE)
def page(task: Task, number: int) -> ResponseReturnValue:
    title, path = task.page(number)
    return render_template("task_pages/page.html", task=task, title=title, path=path, number=number)


@blueprint.get("/tasks/<slug>/data")
@allow(Who.ANYONE)
def data_page(task: Task) -> ResponseReturnValue:
    user, splits = viewer(), schedule.opened_splits(task, now())
    return render_template(
        "task_pages/data.html",
        task=task,
        team=team_of(task, user),
        accepted=user and has_accepted_terms(task, user),
        splits=splits,
        released=data.released_splits(task),
        commands=data.starter_commands(task, splits, site_url()),
    )


@blueprint.post("/tasks/<slug>/terms")
@allow(Who.MEMBER)
def accept_terms(task: Task) -> ResponseReturnValue:
    teams.accept_terms(task, current_user())
    return redirect(url_for(".data_page"))


@blueprint.get("/tasks/<slug>/data.zip")
@allow(Who.USER)
def data_archive(task: Task) -> ResponseReturnValue:
    return download(data.download_for(task, current_user()), f"{task.slug}.zip")


@blueprint.get("/tasks/<slug>/samples/<track>/<split>.csv")
@allow(Who.USER)
def sample(task: Task, track: str, split: str) -> ResponseReturnValue:
    task.require(track=track)
    require_data_access(task, current_user())
    if split not in task.spec.tracks[track].splits or split not in schedule.opened_splits(task, now()):
        raise NotFound
    name = sample_path(task.package, track, split).rpartition("/")[2]
    return download(sample_run(task.package, track, split), f"sample_{name}")
