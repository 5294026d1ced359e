"""What a team can learn about one of its runs: classes, slices, errors, and a test against another run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message
from giuria_data_schema.progress import Progress
from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.reports.score import Score, score_answers

from ..database import release_connection
from ..errors import Forbidden, NotFound
from ..gold.versions import package_at
from ..jobs.models import Job
from ..jobs.queue import enqueue, handler, latest
from ..memory import remember
from ..runs.changes import find_run
from ..runs.listing import ShownRun
from ..runs.models import Run
from ..runs.scoring import phase_gold, stored_answers
from ..tasks.task import Task, task_by_id
from .boards import board
from .standings import Row
from .visibility import visibility


@dataclass(frozen=True)
class Mistake:
    id: str
    text: str
    gold: str
    predicted: str


def report(task: Task, item: ShownRun, *, organiser: bool = False) -> Score | None:
    """The run's classes and confusion matrix, with its slices once the gold is out."""
    run, allowed = item.run, visibility(task, item.run.phase, organiser=organiser)
    if item.score is None or not allowed.own_classes:
        return None
    package = package_at(task, item.score.gold_version)
    gold, metric = phase_gold(package, run.track, run.phase), task.spec.tracks[run.track].metric
    return score_answers(
        gold, stored_answers(package, run), metric, list(gold.columns) if allowed.gold else []
    )


def _released(task: Task, item: ShownRun) -> int:
    """The version of the gold to look at, if the team may."""
    if item.run.refunded:
        cause = Message("This run was withdrawn and its slot was returned, so its results are never shown.")
        raise Forbidden("slot-returned", cause)
    if item.score is None or not visibility(task, item.run.phase).gold:
        raise Forbidden("gold-hidden", Message("This needs the gold, which has not been released."))
    return item.score.gold_version


def mistakes(task: Task, item: ShownRun, rows: slice) -> tuple[int, list[Mistake]]:
    """How many items the run got wrong, and some of them."""
    run, package = item.run, package_at(task, _released(task, item))
    gold, answers = phase_gold(package, run.track, run.phase), stored_answers(package, run)
    split, wrong = (
        package.spec.phases[run.phase].split,
        np.flatnonzero(gold.scored & (gold.answers != answers)),
    )

    def read_texts() -> Sequence[str]:
        table, column = task.package.item_table(run.track, split), task.spec.columns.text
        return table.column(column) if table.find(column) else [""] * len(table)

    texts = remember(("texts", task.id, run.track, split), task.content_key, read_texts)
    shown, cells = wrong[rows], gold.items.kind.cells
    found = [
        Mistake(gold.items.ids[at], texts[at], right, given)
        for at, right, given in zip(
            shown.tolist(), cells(gold.answers[shown]), cells(answers[shown]), strict=True
        )
    ]
    return len(wrong), found


def rivals(task: Task, run: Run) -> list[Row]:
    """The runs that anyone can see on the boards of the run's track and items."""
    rules = task.spec.phases
    phases = (phase for phase in rules if rules[phase].split == rules[run.phase].split)
    return [row for phase in phases for row in board(task, run.track, phase).rows]


def head_to_head(task: Task, item: ShownRun, rival: str) -> Job:
    """The job that tests the run against a published one. It is queued when first asked for."""
    run, version = item.run, _released(task, item)
    if not any(row["run"] == rival for row in rivals(task, run)):
        raise NotFound(Message("There is no such run."))
    # Runs made from the released gold could read a rival's labels out of the overlap, item by item.
    overlap = bool(item.official and item.counts)
    payload = {"runs": [run.key, rival], "gold_version": version, "overlap": overlap}
    subject = f"{run.key} · {rival} · {version}"
    return latest(task.id, "duel", subject) or enqueue("duel", payload, task_id=task.id, subject=subject)


@handler("duel", lane="results")
def _test(job: Job, progress: Progress) -> dict[str, Any]:
    task = task_by_id(job.task)
    own, rival = (find_run(task, key) for key in job.payload["runs"])
    package = package_at(task, job.payload["gold_version"])
    gold, metric = phase_gold(package, own.track, own.phase), task.spec.tracks[own.track].metric
    runs = {"own": stored_answers(package, own), "rival": stored_answers(package, rival)}
    release_connection()
    pair = compare_answers(gold, runs, metric, progress=progress).pair("own", "rival")
    # Only counts leave this function: a rival's labels stay with its team.
    mine, theirs = ((answers == gold.answers)[gold.scored] for answers in runs.values())
    neither, only_rival, only_own, both = np.bincount(2 * mine + theirs, minlength=4).tolist()
    counts = {"both": both, "only_own": only_own, "only_rival": only_rival, "neither": neither}
    return {
        "difference": pair.difference,
        "p": pair.p,
        "differs": pair.differs,
        **(counts if job.payload["overlap"] else {}),
    }
