"""Which runs count, and how they rank. Nothing here asks who is looking: that is `boards`."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from giuria_scorer.metrics import declared_metric
from giuria_scorer.stats.ranking import ranks

from ..database import db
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


_PREFERENCE: dict[str, tuple[Any, ...]] = {
    "best": (Score.sort_key.desc(), Run.id),
    "last": (Run.submitted_at.desc(), Run.id.desc()),
    "chosen": (Run.chosen.desc(), Run.submitted_at.desc(), Run.id.desc()),
}


ON_BOARD = (Run.task_id == bindparam("task")) & (Run.track == bindparam("track"))


def _scored(*columns: Any) -> Select:
    on_version = (Score.run_id == Run.id) & (Score.gold_version == bindparam("gold_version"))
    return select(*columns).select_from(Run).join(Score, on_version).outerjoin(Team, Team.id == Run.team_id)


def eligible(*columns: Any) -> Select:
    """The runs of a phase that could count, yet to be narrowed to a board or to teams. `in_phase` runs it."""
    return _scored(*columns).where(
        Run.phase == bindparam("phase"),
        Run.withdrawn_at.is_(None),
        Run.disqualified.is_(None),
        ~Run.after_disclosure,
        Run.team_id.is_(None) | ((Team.status == "approved") & Team.disqualified.is_(None)),
    )


def in_phase(query: Select, task: Task, phase: str, gold_version: int, **more: object) -> Sequence[Any]:
    values = {"task": task.id, "phase": phase, "gold_version": gold_version, **more}
    return db.session.connection().execute(query, values).all()


def _counted(rule: str, among: ColumnElement[bool], *columns: Any) -> Select:
    if rule == "all":
        return eligible(*columns).where(among)
    entrant = (Run.track, Run.team_id, Run.baseline)
    place = func.row_number().over(partition_by=entrant, order_by=_PREFERENCE[rule])
    placed = eligible(Run.id, place.label("place")).where(among).subquery()
    return _scored(*columns).join(placed, placed.c.id == Run.id).where(placed.c.place == 1)


# Statements are built once, since building these costs more than running them.
@cache
def _keys_query(rule: str) -> Select:
    # Naming the task too would make SQLite read all its runs instead of these teams'.
    return _counted(rule, Run.team_id.in_(bindparam("teams", expanding=True)), Run.key)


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
    return _counted(rule, ON_BOARD, *columns).order_by(Score.sort_key.desc(), Run.id)


def counted_keys(task: Task, phase: str, gold_version: int, teams: Collection[int]) -> set[str]:
    query = _keys_query(task.spec.phases[phase].counts)
    return {key for (key,) in in_phase(query, task, phase, gold_version, teams=list(teams))}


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
