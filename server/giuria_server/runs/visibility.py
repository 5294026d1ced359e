"""Whether a team sees the score of one of its runs."""

from ..tasks.task import Task
from ..tasks.visibility import visibility
from .models import Run


def shows_score(task: Task, run: Run) -> bool:
    """Whether a team sees its run's score. A run whose slot was returned would be one beyond the quota."""
    return not run.refunded and visibility(task, run.phase).own_scores
