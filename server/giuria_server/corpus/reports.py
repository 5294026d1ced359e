"""Keeping corpus reports, and the job that makes them."""

import gzip
import tempfile
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Select, select, update

from giuria_baselines.requirements import fitting_baselines
from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.option_names import options_as_fields
from giuria_data_schema.progress import Progress

from ..accounts.models import User
from ..audit.log import record
from ..database import db, now, release_connection, transaction
from ..errors import NotFound
from ..jobs.models import Job
from ..jobs.queue import enqueue, handler
from ..storage import files
from ..tasks.ownership import row_of_task
from ..tasks.task import Task, task_by_id
from .models import CorpusReport
from .recipe import Recipe

_FIELDS = {
    "positive": Message("Positive label"),
    "text": Message("Column of the texts"),
    "label": Message("Column of the labels"),
    "time": Message("Column of the dates"),
    "dates": Message("How to read 01/02/2024"),
    "author": Message("Column of the authors"),
    "place": Message("Columns of the places"),
}
"""The form's label for each option of `giuria explore` that a refusal may name."""


def of_task(task: Task) -> Select:
    return select(CorpusReport).filter_by(task_id=task.id).order_by(CorpusReport.id.desc())


def find(task: Task, report_id: int) -> CorpusReport:
    return row_of_task(task.id, CorpusReport, report_id)


def html(report: CorpusReport) -> bytes:
    if report.page is None:
        raise NotFound(Message("This report has not been made yet."))
    return gzip.decompress(report.page)


def private_notes(report: CorpusReport) -> list[Message]:
    """What the job has to tell organisers alone, such as the places that it could not match."""
    return [Message(template, **values) for template, values in report.summary.get("notes", ())]


def failed_recipe(report: CorpusReport) -> Recipe | None:
    """What a failed report was to be made from, for as long as its uploads are sure to be still staged."""
    if report.job and report.job.state == "failed" and now() - report.created_at < timedelta(days=1):
        return Recipe(**report.job.payload["recipe"])
    return None


def create(task: Task, actor: User, recipe: Recipe, replacing: CorpusReport | None = None) -> None:
    if recipe.baseline and recipe.baseline not in fitting_baselines(task.package, recipe.track):
        cause = Message("The baseline “%(name)s” does not fit this track.", name=recipe.baseline)
        raise refuse("unfit-baseline", cause)
    with transaction():
        report = CorpusReport(task_id=task.id, title=recipe.title)
        if replacing:
            report.created_at = replacing.created_at  # Its uploads are that old.
            delete(replacing, actor)
        db.session.add(report)
        db.session.flush()
        report.job = enqueue("corpus", {"report": report.id, "recipe": asdict(recipe)}, task_id=task.id)
        record(
            task.id,
            actor,
            "corpus.requested",
            report=report.id,
            title=recipe.title,
            track=recipe.track,
            split=recipe.split,
            baseline=recipe.baseline,
            authors=recipe.authors,
        )


def delete(report: CorpusReport, actor: User) -> None:
    with transaction():
        if report.job and not report.job.pending:
            db.session.delete(report.job)
        db.session.delete(report)
        record(report.task_id, actor, "corpus.deleted", report=report.id, title=report.title)


@handler("corpus", lane="learning", attempts=2)
def _make(job: Job, progress: Progress) -> None:
    from .build import explore

    mine = CorpusReport.id == job.payload["report"]
    if db.session.scalar(select(CorpusReport.id).where(mine)) is None:
        return
    recipe, task = Recipe(**job.payload["recipe"]), task_by_id(job.task)
    release_connection()

    def store(**values: object) -> None:
        with transaction():
            db.session.execute(update(CorpusReport).where(mine).values(values))

    def keep(guarded: bytes, exact: bytes) -> None:
        store(labelled=files().put(guarded), labelled_exact=files().put(exact))

    with options_as_fields(_FIELDS), tempfile.TemporaryDirectory() as folder:
        exploration = explore(recipe, task.package, Path(folder), keep, progress)
    summary: dict[str, Any] = {
        "posts": exploration.views["posts"],
        "labelled_by": exploration.views["labelled_by"],
        "gold": bool(recipe.split),
        "authors": recipe.authors,
        "notes": [[note.template, note.values] for note in exploration.private_notes],
    }
    store(summary=summary, page=gzip.compress(exploration.to_html().encode(errors="replace"), 6))
