"""Which runs count, and how they rank. Nothing here asks who is looking: that is `boards`."""

from functools import cache
from typing import TypedDict

from sqlalchemy import Select, func

from giuria_scorer.metrics import declared_metric
from giuria_scorer.stats.ranking import ranks

from ..runs.counting import ON_BOARD, counted, in_phase
from ..runs.models import Run, Score
from ..runs.scoring import intervals_by_key
from ..tasks.task import Task
from ..teams.models import Team


class Row(TypedDict):
    rank: int | None
    team: str
    run: str
    score: float
    interval: list[float]
    baseline: bool
    insider: bool
    affiliation: str
    description: str
    external_data: str
    pretrained: str
    sha256: str
    submitted_at: str
    arrival: int
    """The row's place on its board by order of upload, which times cannot tell for files sent together."""


@cache
def _board_query(rule: str) -> Select:
    columns = (
        *(
            Team.name,
            Team.affiliation,
            Team.insider,
            Run.baseline,
            Run.key,
            Score.value,
            Score.low,
            Score.high,
        ),
        *(Run.description, Run.external_data, Run.pretrained, Run.sha256, Run.submitted_at),
        func.row_number().over(order_by=Run.id),
    )
    return counted(rule, ON_BOARD, *columns).order_by(Score.sort_key.desc(), Run.id)


def standings(task: Task, track: str, phase: str, gold_version: int) -> list[Row]:
    """Best first; among equals, the earlier run."""
    query = _board_query(task.spec.phases[phase].counts)
    found = in_phase(query, task, phase, gold_version, track=track)
    computed = intervals_by_key(task, [row.key for row in found if row.low is None], gold_version)
    rows: list[Row] = [
        {
            "rank": None,
            "team": team or baseline,
            "run": key,
            "score": value,
            "interval": list(computed.get(key, (low, high))),
            "baseline": baseline is not None,
            "insider": bool(insider),
            "affiliation": home or "",
            "description": about,
            "external_data": data,
            "pretrained": models,
            "sha256": sha,
            "submitted_at": at.isoformat(timespec="seconds"),
            "arrival": nth,
        }
        for team, home, insider, baseline, key, value, low, high, about, data, models, sha, at, nth in found
    ]
    metric = declared_metric(task.spec.tracks[track].metric)
    ranked = [row for row in rows if not (row["baseline"] or row["insider"])]
    for row, rank in zip(ranked, ranks([row["score"] for row in ranked], metric), strict=True):
        row["rank"] = rank
    return rows
