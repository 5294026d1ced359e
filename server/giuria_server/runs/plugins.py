"""Whether a task's plug-in metrics are still those that scored its runs, and scoring the runs again."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, select, update

from giuria_data_schema.errors import Refusal
from giuria_data_schema.progress import Progress
from giuria_scorer.metrics import find_metric, plugin_records

from ..audit.log import record
from ..database import db
from ..errors import Fault
from ..jobs.queue import enqueue, latest
from ..tasks.gold_versions import proposal
from ..tasks.plugins import plugins_of
from ..tasks.task import Task, change_task, locked, reconfiguring
from ..users.models import User
from .models import Predictions, Run, Score
from .scoring import score_columns


@dataclass(frozen=True)
class VersionChange:
    title: str
    stored: str
    installed: str


def failures(task: Task) -> list[Refusal]:
    """Why each of the task's metrics that cannot be loaded cannot."""
    found = {}
    for name, track in task.spec.tracks.items():
        for metric in (track.metric, *track.also):
            try:
                find_metric(metric, task.spec.kind_of(name))
            except Refusal as refusal:
                found[str(refusal)] = refusal
    return list(found.values())


def version_changes(task: Task) -> list[VersionChange]:
    """The plug-ins that are installed in another version than the one with which the task started."""
    stored = {one["name"]: one["version"] for one in task.plugins}
    return [
        VersionChange(one["title"], stored[one["name"]], one["version"])
        for one in plugins_of(task.spec)
        if stored.get(one["name"], one["version"]) != one["version"]
    ]


def request_rescoring(task: Task, actor: User) -> None:
    with locked(task):
        earlier = latest(task.id, "plugins")
        if version_changes(task) and not (earlier and earlier.pending):
            enqueue("plugins", {"actor": actor.id}, task_id=task.id)


def rescore(task: Task, actor: User | None, progress: Progress) -> None:
    """Replace, in one step, the present scores of the tracks that use plug-ins. Publications keep theirs."""
    tracks = [name for name, one in task.spec.tracks.items() if plugin_records([one.metric, *one.also])]
    runs = select(Run.id, Run.track, Run.phase).where(Run.task_id == task.id, Run.track.in_(tracks))
    found = db.session.execute(runs).all()
    scores: list[dict[str, Any]] = []
    for run_id, track, phase in found:
        codes = db.session.scalars(select(Predictions.codes).filter_by(run_id=run_id)).one()
        columns = score_columns(task.package, track, phase, task.spec.kind_of(track).from_bytes(codes))
        scores.append({"run_id": run_id, "gold_version": task.gold_version, **columns})
        progress(len(scores), len(found))
    with reconfiguring(task) as current:
        if current.edition != task.edition:
            raise Fault("The task changed while its runs were being scored.")  # The job starts again.
        if scores:
            db.session.execute(update(Score), scores)
        if proposed := proposal(current):  # Its preview scores the runs that lack a score.
            db.session.execute(delete(Score).filter_by(gold_version=proposed.id))
        installed = {one["name"]: one for one in plugins_of(current.spec)}
        change_task(current, plugins=[installed.get(one["name"], one) for one in current.plugins])
        record(task.id, actor, "runs.rescored", plugins=[one["version"] for one in installed.values()])
