"""Requesting, reading and deleting corpus reports."""

import gzip
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import Select, select

from giuria_baselines.requirements import corpus_label, fitting_baselines
from giuria_data_schema.errors import Message, refuse

from ..audit.log import record
from ..database import db, now, transaction
from ..errors import NotFound
from ..jobs.queue import enqueue
from ..tasks.ownership import row_of_task
from ..tasks.task import Task
from ..users.models import User
from .models import CorpusReport
from .recipe import Recipe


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
    if recipe.track:
        # A baseline's own answers are studied, whichever columns the posts have.
        corpus_label(task.spec, recipe.track, None if recipe.baseline else recipe.columns.get("label"))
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
