"""Baselines on the boards: uploaded by an organiser, or trained by a job."""

from collections.abc import Sequence

from sqlalchemy import select, update

from giuria_baselines.requirements import fitting_baselines
from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.runs.splits import read_task_run

from ..audit.log import record
from ..database import db, now
from ..errors import NotFound
from ..jobs.queue import enqueue, latest
from ..storage import files
from ..tasks.task import Task, locked
from ..users.models import User
from .changes import find_run
from .models import Run
from .scoring import score_columns
from .submission import Upload, store_run


def scored_splits(task: Task, track: str) -> list[str]:
    return list(dict.fromkeys(task.spec.phases[phase].split for phase in task.phases_of(track)))


def add(
    task: Task,
    actor: User | None,
    track: str,
    name: str,
    upload: Upload,
    description: str = "",
    *,
    split: str | None = None,
) -> None:
    """Put a run on the board of each phase whose items it covers, in place of any baseline of that name."""
    task.require(track=track)
    rules = task.spec.phases
    splits = [scored for scored in scored_splits(task, track) if split in (None, scored)]
    if not splits:
        raise refuse("no-phase", Message("This track has no phase."))
    split, answers = read_task_run(upload.table(task), task.package, track, splits, name=upload.name)
    scores = {
        phase: score_columns(task.package, track, phase, answers)
        for phase in rules
        if rules[phase].split == split
    }
    files().put(upload.data)
    with locked(task) as current:
        if current.edition == task.edition:
            for phase, score in scores.items():
                earlier = update(Run).filter_by(task_id=task.id, track=track, phase=phase, baseline=name)
                db.session.execute(earlier.filter_by(withdrawn_at=None).values(withdrawn_at=now()))
                facts = {"baseline": name, "description": description, "submitted_at": now()}
                run = store_run(current, actor, track, phase, upload, answers, score, **facts)
                record(task.id, actor, "baseline.added", baseline=name, track=track, phase=phase, run=run.key)
            return
    add(current, actor, track, name, upload, description, split=split)


def remove(task: Task, actor: User, key: str) -> None:
    with locked(task):
        run = find_run(task, key)
        if run.baseline is None:
            raise NotFound
        run.withdrawn_at = now()
        record(task.id, actor, "baseline.removed", baseline=run.baseline, run=key)


def on_boards(task: Task) -> Sequence[Run]:
    """The task's baselines that have not been removed or replaced."""
    found = select(Run).filter_by(task_id=task.id, team_id=None, withdrawn_at=None)
    return db.session.scalars(found.order_by(Run.track, Run.phase, Run.baseline)).all()


def train(task: Task, actor: User, track: str, name: str) -> None:
    """Queue a baseline for every split of the track that a phase scores."""
    task.require(track=track)
    if name not in fitting_baselines(task.package, track):
        raise refuse("unfit-baseline", Message("The baseline “%(name)s” does not fit this track.", name=name))
    with locked(task):
        for split in scored_splits(task, track):
            subject = f"{name} · {track} · {split}"
            if not ((earlier := latest(task.id, "baseline", subject)) and earlier.pending):
                payload = {"name": name, "track": track, "split": split, "actor": actor.id}
                enqueue("baseline", payload, task_id=task.id, subject=subject)
