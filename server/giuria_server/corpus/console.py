"""Console pages for corpus reports."""

from flask import Response, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from ..audit.log import record
from ..errors import NotFound
from ..storage import files
from ..tasks.task import Task
from ..web.access import Who, allow, current_user
from ..web.console import console_blueprint
from ..web.forms import reported, submitted
from ..web.headers import download
from ..web.paging import page_of
from . import service
from .forms import report_form
from .models import CorpusReport

blueprint = console_blueprint("corpus_console")

# A report's scripts are inline. The sandbox gives them an origin of their own, away from the site's session.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@blueprint.get("/corpus")
@allow(Who.ORGANISER)
def index(task: Task) -> ResponseReturnValue:
    page = page_of(service.of_task(task))
    return render_template(
        "corpus/index.html",
        task=task,
        page=page,
        failed_recipe=service.failed_recipe,
        private_notes=service.private_notes,
    )


@blueprint.route("/corpus/new/<any(task, table, baseline):source>", methods=["GET", "POST"])
@allow(Who.ORGANISER, body="package")
def new(task: Task, source: str) -> ResponseReturnValue:
    return _ask(task, source)


@blueprint.route("/corpus/<id:report_id>/again", methods=["GET", "POST"])
@allow(Who.ORGANISER, body="package")
def again(task: Task, report_id: int) -> ResponseReturnValue:
    report = service.find(task, report_id)
    earlier = service.failed_recipe(report)
    if earlier is None:
        raise NotFound
    return _ask(task, earlier.source, report)


def _ask(task: Task, source: str, failed: CorpusReport | None = None) -> ResponseReturnValue:
    form = report_form(source, service.failed_recipe(failed) if failed else None)
    possible = form.offer(task)
    if submitted(form):
        with reported(form):
            service.create(task, current_user(), form.recipe(), failed)
            return redirect(url_for(".index"))
    return render_template(
        "corpus/new.html", task=task, form=form, source=source, possible=possible, failed=failed
    )


@blueprint.get("/corpus/<id:report_id>")
@allow(Who.ORGANISER)
def view(task: Task, report_id: int) -> ResponseReturnValue:
    page = service.html(service.find(task, report_id))
    return Response(page, mimetype="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})


@blueprint.get("/corpus/<id:report_id>/report.html")
@allow(Who.ORGANISER)
def report_file(task: Task, report_id: int) -> ResponseReturnValue:
    page = service.html(service.find(task, report_id))
    record(task.id, current_user(), "corpus.downloaded", report=report_id)
    return download(page, f"{task.slug}_report_{report_id}.html")


@blueprint.get("/corpus/<id:report_id>/labelled.csv", defaults={"extension": "csv"})
@blueprint.get("/corpus/<id:report_id>/labelled.jsonl", defaults={"extension": "jsonl"})
@allow(Who.ORGANISER)
def labelled_file(task: Task, report_id: int, extension: str) -> ResponseReturnValue:
    report = service.find(task, report_id)
    digest = report.labelled if extension == "csv" else report.labelled_exact
    if digest is None:
        raise NotFound
    record(task.id, current_user(), "corpus.downloaded", report=report_id, sha256=digest)
    return download(files().open(digest), f"{task.slug}_model_labelled_{report_id}.{extension}")


@blueprint.post("/corpus/<id:report_id>/delete")
@allow(Who.ORGANISER)
def delete(task: Task, report_id: int) -> ResponseReturnValue:
    service.delete(service.find(task, report_id), current_user())
    flash(_("The report is deleted."))
    return redirect(url_for(".index"))
