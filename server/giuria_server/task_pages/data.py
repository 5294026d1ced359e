"""The data that participants download, with its starter kit."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock
from flask import render_template
from sqlalchemy import select

from giuria_data_schema.task.export import sample_runs, write_participant_package
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.task.run_format import sample_path

from ..audit.log import record
from ..database import db, now, release_connection
from ..settings import settings
from ..storage import atomic_file
from ..tasks.gold_versions import with_gold_of
from ..tasks.models import TaskRow
from ..tasks.schedule import opened_splits, status
from ..tasks.task import Task
from ..tasks.visibility import visibility
from ..teams.membership import require_data_access
from ..users.models import User


def released_splits(task: Task) -> dict[str, int]:
    """Each released split, with the version of the gold behind the scores that are shown for it."""
    phases = (phase for phase, facts in task.phases.items() if facts.released)
    return {task.spec.phases[phase].split: visibility(task, phase).gold_version for phase in phases}


def starter_commands(task: Task, splits: Collection[str], site: str) -> str:
    """Commands for the first track whose items are out, in the latest split that takes runs, if any."""
    tracks = task.spec.tracks
    ready = [
        (name, split) for split in reversed(list(splits)) for name in tracks if split in tracks[name].splits
    ]
    open_splits = {rules.split for name, rules in task.spec.phases.items() if status(task, name) == "open"}
    ready.sort(key=lambda place: place[1] not in open_splits)
    track, split = ready[0] if ready else (None, None)
    baseline = "svm" if track and tracks[track].train else None
    sample = sample_path(task.package, track, split) if track and split else None
    return render_template(
        "task_pages/commands.txt",
        slug=task.slug,
        track=track,
        split=split,
        baseline=baseline,
        sample=sample,
        site=site,
    ).strip()


def _downloads() -> Path:
    return settings().home / "cache" / "downloads"


def sweep_downloads() -> None:
    """Remove this machine's cached downloads of tasks that no longer exist."""
    folders = list(_downloads().glob("[0-9]*"))  # Listed first, so that a task made meanwhile is known.
    existing = set(map(str, db.session.scalars(select(TaskRow.id))))
    for folder in folders:
        if folder.name not in existing:
            shutil.rmtree(folder, ignore_errors=True)


def download_for(task: Task, user: User) -> Path:
    """The zip that the user may have now. Organisers get the same one, to see what participants do."""
    require_data_access(task, user)
    splits, released = opened_splits(task, now()), released_splits(task)
    site = settings().address()
    key = hashlib.sha256(repr((task.content_key, splits, released, site)).encode()).hexdigest()
    path = _downloads() / str(task.id) / f"{key}.zip"
    if not path.exists():
        package = with_gold_of(task, released)
        release_connection()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Every team asks at once when a phase opens, and one of them builds it.
        with FileLock(path.with_name(".lock")):
            if not path.exists():
                _write_archive(task, package, path, splits, released)
    record(task.id, user, "data.downloaded", splits=splits, gold=list(released))
    return path


def _write_archive(
    task: Task, package: TaskPackage, path: Path, splits: list[str], released: Collection[str]
) -> None:
    kit = sample_runs(task.package, splits)
    commands = starter_commands(task, splits, settings().address())
    kit["STARTER.md"] = render_template("task_pages/starter.txt", task=task, commands=commands).encode()
    # The previous zip stays, since a request may be about to open it.
    for outdated in sorted(path.parent.glob("[!.]*.zip"), key=lambda file: file.stat().st_mtime)[:-1]:
        outdated.unlink()
    with atomic_file(path) as out:
        write_participant_package(package, out, splits=splits, released=released, extra=kit)
