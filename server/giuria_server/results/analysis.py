"""What a team can learn about one of its runs: classes, slices, errors, and a test against another run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message
from giuria_data_schema.gold import Gold
from giuria_data_schema.package import Task as Package
from giuria_scorer.comparison import compare_codes
from giuria_scorer.scoring import Score, score_codes, score_counts

from ..database import release_connection
from ..errors import Forbidden, NotFound
from ..gold.versions import package_at
from ..jobs.models import Job
from ..jobs.queue import Progress, enqueue, handler, latest
from ..memory import remember
from ..runs.changes import find_run
from ..runs.listing import ShownRun
from ..runs.models import Run
from ..runs.scoring import codes_of
from ..tasks.campaign import Campaign, campaign_by_id
from .boards import board
from .standings import Row
from .visibility import sight


@dataclass(frozen=True)
class Mistake:
    id: str
    text: str
    gold: str
    predicted: str


def _gold(package: Package, run: Run) -> Gold:
    return package.gold(run.track, package.spec.phases[run.phase].split)


def report(campaign: Campaign, item: ShownRun, *, organiser: bool = False) -> Score | None:
    """The run's classes and confusion matrix, with its slices once the gold is out."""
    run, allowed = item.run, sight(campaign, item.run.phase, organiser=organiser)
    if item.score is None or not allowed.own_classes:
        return None
    track = campaign.spec.tracks[run.track]
    score = score_counts(item.score.confusion, campaign.spec.labels[track.label].values, track.metric)
    if not allowed.gold:
        return score
    gold = _gold(package_at(campaign, item.score.gold_version), run)
    return replace(score, slices=score_codes(gold, codes_of(run.id), track.metric, list(gold.columns)).slices)


def _released(campaign: Campaign, item: ShownRun) -> int:
    """The version of the gold to look at, if the team may."""
    if item.run.refunded:
        cause = Message("This run was withdrawn and its slot was returned, so its results are never shown.")
        raise Forbidden("slot-returned", cause)
    if item.score is None or not sight(campaign, item.run.phase).gold:
        raise Forbidden("gold-hidden", Message("This needs the gold, which has not been released."))
    return item.score.gold_version


def mistakes(campaign: Campaign, item: ShownRun, rows: slice) -> tuple[int, list[Mistake]]:
    """How many items the run got wrong, and some of them."""
    run, package = item.run, package_at(campaign, _released(campaign, item))
    gold, predicted, split = _gold(package, run), codes_of(run.id), package.spec.phases[run.phase].split
    wrong = np.flatnonzero((gold.codes >= 0) & (gold.codes != predicted))

    def read_texts() -> Sequence[str]:
        table, column = campaign.package.item_table(run.track, split), campaign.spec.columns.text
        return table.column(column) if table.find(column) else [""] * len(table)

    texts = remember(("texts", campaign.id, run.track, split), campaign.content_key, read_texts)
    ids, labels = gold.items.ids, gold.items.labels
    found = [
        Mistake(ids[at], texts[at], labels[gold.codes[at]], labels[predicted[at]])
        for at in wrong[rows].tolist()
    ]
    return len(wrong), found


def rivals(campaign: Campaign, run: Run) -> list[Row]:
    """The runs that anyone can see on the boards of the run's track and items."""
    rules = campaign.spec.phases
    phases = (phase for phase in rules if rules[phase].split == rules[run.phase].split)
    return [row for phase in phases for row in board(campaign, run.track, phase).rows]


def duel(campaign: Campaign, item: ShownRun, rival: str) -> Job:
    """The job that tests the run against a published one. It is queued when first asked for."""
    run, version = item.run, _released(campaign, item)
    if not any(row["run"] == rival for row in rivals(campaign, run)):
        raise NotFound(Message("There is no such run."))
    # Runs made from the released gold could read a rival's labels out of the overlap, item by item.
    overlap = bool(item.official and item.counts)
    payload = {"runs": [run.key, rival], "gold_version": version, "overlap": overlap}
    subject = f"{run.key} · {rival} · {version}"
    return latest(campaign.id, "duel", subject) or enqueue(
        "duel", payload, task_id=campaign.id, subject=subject
    )


@handler("duel", lane="results")
def _test(job: Job, progress: Progress) -> dict[str, Any]:
    campaign = campaign_by_id(job.task)
    own, rival = (find_run(campaign, key) for key in job.payload["runs"])
    gold = _gold(package_at(campaign, job.payload["gold_version"]), own)
    codes = {"own": codes_of(own.id), "rival": codes_of(rival.id)}
    release_connection()
    pair = compare_codes(gold, codes, campaign.spec.tracks[own.track].metric, progress=progress).pair(
        "own", "rival"
    )
    # Only counts leave this function: a rival's labels stay with its team.
    mine, theirs = ((labels == gold.codes)[gold.codes >= 0] for labels in codes.values())
    neither, only_rival, only_own, both = np.bincount(2 * mine + theirs, minlength=4).tolist()
    counts = {"both": both, "only_own": only_own, "only_rival": only_rival, "neither": neither}
    return {
        "difference": pair.difference,
        "p": pair.p,
        "differs": pair.differs,
        **(counts if job.payload["overlap"] else {}),
    }
