"""A task's public pages and its data."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from markupsafe import Markup

from giuria_data_schema.task.export import sample_run

from ..database import now
from ..errors import NotFound
from ..memory import remember
from ..teams import service as teams
from ..teams.membership import has_accepted_terms, team_of
from ..web.access import Who, allow, current_user, organises, viewer
from ..web.headers import download
from ..web.pages import language, site_url
from . import announcements, data, organisers, schedule
from .campaign import Campaign
from .listing import visible_tasks

blueprint = Blueprint("tasks", __name__)
blueprint.add_app_template_global(schedule.status, "phase_status")
blueprint.add_app_template_global(schedule.in_order, "phases_in_order")


@blueprint.app_template_global()
def page_text(campaign: Campaign, path: str) -> str:
    return remember(("page", campaign.id, path), campaign.files[path], lambda: campaign.package.text(path))


@blueprint.app_template_global()
def task_banner(campaign: Campaign, tab: str | int) -> Markup:
    """The task's title and tabs, which would otherwise be most of the cost of a cached board's page."""
    organiser = organises(campaign)

    def render() -> Markup:
        return Markup(render_template("tasks/banner.html", campaign=campaign, tab=tab, organiser=organiser))

    return remember(("banner", campaign.id, tab, organiser, language()), campaign.edition, render)


@blueprint.get("/")
@allow(Who.ANYONE)
def index() -> ResponseReturnValue:
    return render_template("tasks/index.html", tasks=visible_tasks(viewer()))


@blueprint.get("/tasks/<slug>")
@allow(Who.ANYONE)
def overview(campaign: Campaign) -> ResponseReturnValue:
    news, team = announcements.newest_first(campaign), team_of(campaign, viewer())
    return render_template("tasks/overview.html", campaign=campaign, news=news, team=team)


@blueprint.get("/tasks/<slug>/pages/<id:number>")
@allow(Who.ANYONE)
def page(campaign: Campaign, number: int) -> ResponseReturnValue:
    title, path = campaign.page(number)
    return render_template("tasks/page.html", campaign=campaign, title=title, path=path, number=number)


@blueprint.get("/tasks/<slug>/data")
@allow(Who.ANYONE)
def data_page(campaign: Campaign) -> ResponseReturnValue:
    user, splits = viewer(), schedule.opened_splits(campaign, now())
    return render_template(
        "tasks/data.html",
        campaign=campaign,
        team=team_of(campaign, user),
        accepted=user and has_accepted_terms(campaign, user),
        splits=splits,
        released=data.released_splits(campaign),
        commands=data.starter_commands(campaign, splits, site_url()),
    )


@blueprint.post("/tasks/<slug>/terms")
@allow(Who.MEMBER)
def accept_terms(campaign: Campaign) -> ResponseReturnValue:
    teams.accept_terms(campaign, current_user())
    return redirect(url_for(".data_page"))


@blueprint.get("/tasks/<slug>/data.zip")
@allow(Who.USER)
def data_archive(campaign: Campaign) -> ResponseReturnValue:
    return download(data.download_for(campaign, current_user()), f"{campaign.slug}.zip")


@blueprint.get("/tasks/<slug>/samples/<track>/<split>.csv")
@allow(Who.USER)
def sample(campaign: Campaign, track: str, split: str) -> ResponseReturnValue:
    campaign.require(track=track)
    data.require_access(campaign, current_user())
    if split not in campaign.spec.tracks[track].splits or split not in schedule.opened_splits(
        campaign, now()
    ):
        raise NotFound
    return download(sample_run(campaign.package, track, split), f"sample_{track}_{split}.csv")


@blueprint.route("/organise/<token>", methods=["GET", "POST"])
@allow(Who.USER)
def organiser_invitation(token: str) -> ResponseReturnValue:
    invited_to, inviter = organisers.read_invitation(token, current_user())
    if request.method == "POST":
        organisers.add(invited_to, inviter, current_user())
        flash(_("You now organise this task."))
        return redirect(url_for("console.overview", slug=invited_to.slug))
    return render_template("tasks/invitation.html", title=invited_to.spec.title, inviter=inviter)
