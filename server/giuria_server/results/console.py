"""Console pages for the running boards and for ending a phase."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from markupsafe import Markup

from ..console.frame import console_blueprint
from ..database import now
from ..errors import NotFound
from ..gold.versions import gold_was_corrected
from ..jobs.queue import unfinished
from ..storage import files
from ..tasks import schedule
from ..tasks.campaign import Campaign
from ..web.access import Who, allow, current_user
from ..web.headers import download
from ..web.pages import language
from . import boards, publishing

blueprint = console_blueprint("results_console")


@blueprint.get("/phases/<phase>")
@allow(Who.ORGANISER)
def phase_page(campaign: Campaign, phase: str) -> ResponseReturnValue:
    campaign.require(phase=phase)
    track = request.args.get("track") or campaign.tracks_in(phase)[0]
    board = boards.board(campaign, track, phase, organiser=True)
    if request.args.get("format") == "csv":
        return download(board.as_csv(), f"{campaign.slug}_{track}_{phase}_provisional.csv")

    def render() -> Markup:
        return Markup(render_template("results/table.html", campaign=campaign, board=board, console=True))

    return render_template(
        "results/console_phase.html",
        campaign=campaign,
        phase=phase,
        track=track,
        table=board.cached(("console", language()), render),
        publications=publishing.publications(campaign, phase),
        corrected=gold_was_corrected(campaign, phase),
        entangled=publishing.entangled(campaign, phase),
        late_until=schedule.last_late_slot(campaign, phase, now()),
        jobs=unfinished(campaign.id, "publication"),
    )


@blueprint.post("/phases/<phase>/<any(close, preview, publish, release):step>")
@allow(Who.ORGANISER)
def take_step(campaign: Campaign, phase: str, step: str) -> ResponseReturnValue:
    actor = current_user()
    if step == "close":
        publishing.close(campaign, actor, phase)
        flash(_("The phase is closed."))
    elif step == "preview":
        publishing.show_own_results(campaign, actor, phase)
        flash(_("Each team can now see its own results."))
    elif step == "publish":
        number = publishing.publish(campaign, actor, phase, request.form.get("note", "").strip()[:500])[
            0
        ].number
        if number == campaign.phases[phase].publication:
            flash(_("Nothing has changed, so ranking no. %(number)s stands.", number=number))
        else:
            flash(_("Ranking no. %(number)s is published.", number=number))
    else:
        publishing.release_gold(campaign, actor, phase)
        flash(_("The gold is released."))
    return redirect(url_for(".phase_page", phase=phase))


@blueprint.get("/phases/<phase>/packs/<id:number>.zip")
@allow(Who.ORGANISER)
def pack(campaign: Campaign, phase: str, number: int) -> ResponseReturnValue:
    found = next((one for one in publishing.publications(campaign, phase) if one.number == number), None)
    if found is None or found.pack is None:
        raise NotFound
    return download(files().path(found.pack), f"{campaign.slug}_{phase}_results_{number}.zip")
