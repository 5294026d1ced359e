"""Reading the audit log and the site's own faults."""

from collections.abc import Sequence

from flask import render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import lazy_gettext as _l
from sqlalchemy import select

from giuria_data_schema.tables.writing import csv_text

from ..audit.models import Entry, Incident
from ..database import db
from ..tasks.task import Task
from ..users.models import User
from ..web.access import Who, allow
from ..web.console import console_blueprint
from ..web.headers import download
from ..web.paging import page_of

blueprint = console_blueprint("audit_console")

TOPICS = {
    "task": _l("Task"),
    "phase": _l("Phases"),
    "gold": _l("Gold"),
    "team": _l("Teams"),
    "grant": _l("Exceptions"),
    "run": _l("Runs"),
    "terms": _l("Terms accepted"),
    "data": _l("Downloads"),
    "judgments": _l("Judgments"),
    "corpus": _l("Corpus"),
}


def incidents(task_id: int | None) -> Sequence[Incident]:
    return db.session.scalars(
        select(Incident).filter_by(task_id=task_id).order_by(Incident.id.desc()).limit(20)
    ).all()


@blueprint.app_template_filter()
def person(user: User | None) -> str:
    return "" if user is None else user.email or f"#{user.id}"


@blueprint.app_template_filter()
def details(entry: Entry) -> str:
    facts = {"person": person(entry.person), **entry.details}
    return "; ".join(
        f"{name}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in facts.items()
        if value
    )


def render_log(task: Task | None, template: str) -> ResponseReturnValue:
    task_id = task.id if task else None
    entries = select(Entry).filter_by(task_id=task_id).order_by(Entry.id.desc())
    if (topic := request.args.get("topic")) in TOPICS:
        entries = entries.where(Entry.action.startswith(f"{topic}."))
    if request.args.get("format") == "csv":
        found = db.session.scalars(entries.execution_options(yield_per=2000))
        rows = ((entry.at.isoformat(), person(entry.actor), entry.action, details(entry)) for entry in found)
        return download(
            csv_text(("at", "who", "action", "details"), rows, spreadsheet_safe=True).encode(), "audit.csv"
        )
    return render_template(
        template, task=task, page=page_of(entries), topics=TOPICS, incidents=incidents(task_id)
    )


@blueprint.get("/log")
@allow(Who.ORGANISER)
def log(task: Task) -> ResponseReturnValue:
    return render_log(task, "audit/log.html")
