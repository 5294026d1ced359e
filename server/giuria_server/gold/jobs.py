"""The job that scores every run on a proposed gold."""

from giuria_data_schema.progress import Progress

from ..jobs.models import Job
from ..tasks.gold_versions import proposal
from ..tasks.task import task_by_id
from .service import checked_package, rescore


def rescore_proposal(job: Job, progress: Progress) -> None:
    """Score every run on the proposed gold, unless the proposal was discarded or replaced meanwhile."""
    task = task_by_id(job.required_task_id)
    version = proposal(task)
    if version and version.id == job.payload["version"]:
        rescore(task, version, checked_package(task, version.change)[0], progress)
