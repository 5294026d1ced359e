"""The job that trains a baseline and puts its run on the boards."""

from typing import Any

from giuria_baselines.catalog import BASELINES
from giuria_data_schema.progress import Progress

from ..database import db, release_connection
from ..jobs.models import Job
from ..tasks.task import task_by_id
from ..users.models import User
from .baselines import add
from .submission import Upload


def train_baseline(job: Job, progress: Progress) -> dict[str, Any] | None:
    """Train the baseline that the job names, and add its run on the split to the boards."""
    from giuria_baselines.training import run_baseline  # Slow to import; web workers never need it.

    name, track, split = (job.payload[key] for key in ("name", "track", "split"))
    task = task_by_id(job.required_task_id)
    actor = db.session.get(User, job.payload["actor"])
    task.require(track=track)
    release_connection()
    upload = Upload(f"{name}.csv", run_baseline(name, task.package, track, split, progress=progress))
    add(task, actor, track, name, upload, BASELINES[name].summary, split=split)
    return None
