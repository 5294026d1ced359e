"""How the runs that count are ranked. What a viewer may see of that is decided in `boards`."""

from functools import cache
from typing import TypedDict

from sqlalchemy import Select, func

from giuria_scorer.metrics import declared_metric
from giuria_scorer.stats.ranking import ranks

from ..runs.counting import ON_BOARD, counted, rows_in_phase
from ..runs.models import Run, Score
from ..runs.scoring import intervals_by_key
from ..tasks.task import Task
from ..teams.models import Team


class BoardRow(TypedDict):
    """One run on a board. `run` is its key, and `rank` is None for baselines and insiders."""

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
    team = (Team.name, Team.affiliation, Team.insider, Run.baseline)
    score = (Run.key, Score.value, Score.low, Score.high)
    about = (Run.description, Run.external_data, Run.pretrained, Run.sha256, Run.submitted_at)
    columns = (*team, *score, *about, func.row_number().over(order_by=Run.id))
    return counted(rule, ON_BOARD, *columns).order_by(Score.sort_key.desc(), Run.id)


def standings(task: Task, track: str, phase: str, gold_version: int) -> list[BoardRow]:
    """The board's rows on this version of the gold, best first. Among equal scores the earlier run leads."""
    query = _board_query(task.spec.phases[phase].counts)
    found = rows_in_phase(query, task, phase, gold_version, track=track)
    computed = intervals_by_key(task, [row.key for row in found if row.low is None], gold_version)
    rows: list[BoardRow] = []
    # Unpacking is several times quicker than reading a row's columns by name.
    for team, affiliation, insider, baseline, key, value, low, high, *about in found:
        description, external_data, pretrained, sha256, submitted_at, arrival = about
        rows.append(
            {
                "rank": None,
                "team": team or baseline,
                "run": key,
                "score": value,
                "interval": list(computed.get(key, (low, high))),
                "baseline": baseline is not None,
                "insider": bool(insider),
                "affiliation": affiliation or "",
                "description": description,
                "external_data": external_data,
                "pretrained": pretrained,
                "sha256": sha256,
                "submitted_at": submitted_at.isoformat(timespec="seconds"),
                "arrival": arrival,
            }
        )
    metric = declared_metric(task.spec.tracks[track].metric)
    ranked = [row for row in rows if not (row["baseline"] or row["insider"])]
    for row, rank in zip(ranked, ranks([row["score"] for row in ranked], metric), strict=True):
        row["rank"] = rank
    return rows
