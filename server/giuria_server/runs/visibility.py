"""Whether a team sees the score of one of its runs."""

from ..tasks.task import Task
from ..tasks.visibility import visibility
from .models import Run


def shows_score(task: Task, run: Run) -> bool:
    """Whether the team sees its run's score. It never does once the run's slot was returned."""
    return not run.refunded and visibility(task, run.phase).own_scores
