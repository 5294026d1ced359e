"""Which runs count, and how they rank. Nothing here asks who is looking: that is `boards`."""

from collections.abc import Collection
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Select, func, select

from giuria_scorer.ranking import ranks

from ..database import db
from ..runs.models import Run, Score
from ..tasks.campaign import Campaign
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


_PREFERENCE: dict[str, tuple[Any, ...]] = {
    "best": (Score.sort_key.desc(), Run.id),
    "last": (Run.submitted_at.desc(), Run.id.desc()),
    "chosen": (Run.chosen.desc(), Run.submitted_at.desc(), Run.id.desc()),
}


def _scored(gold_version: int, *columns: Any) -> Select:
    on_version = (Score.run_id == Run.id) & (Score.gold_version == gold_version)
    return select(*columns).select_from(Run).join(Score, on_version).outerjoin(Team, Team.id == Run.team_id)


def eligible(campaign: Campaign, phase: str, gold_version: int, *columns: Any) -> Select:
    """The runs of the phase that could count."""
    return _scored(gold_version, *columns).where(
        Run.task_id == campaign.id,
        Run.phase == phase,
        Run.withdrawn_at.is_(None),
        Run.disqualified.is_(None),
        ~Run.after_disclosure,
        Run.team_id.is_(None) | ((Team.status == "approved") & Team.disqualified.is_(None)),
    )


def _counted(
    campaign: Campaign, phase: str, gold_version: int, among: ColumnElement[bool], *columns: Any
) -> Select:
    rule = campaign.spec.phases[phase].counts
    if rule == "all":
        return eligible(campaign, phase, gold_version, *columns).where(among)
    place = func.row_number().over(
        partition_by=(Run.track, Run.team_id, Run.baseline), order_by=_PREFERENCE[rule]
    )
    placed = eligible(campaign, phase, gold_version, Run.id, place.label("place")).where(among).subquery()
    return _scored(gold_version, *columns).join(placed, placed.c.id == Run.id).where(placed.c.place == 1)


def counted_keys(campaign: Campaign, phase: str, gold_version: int, teams: Collection[int]) -> set[str]:
    return set(db.session.scalars(_counted(campaign, phase, gold_version, Run.team_id.in_(teams), Run.key)))


def standings(campaign: Campaign, track: str, phase: str, gold_version: int) -> list[Row]:
    """Best first; among equals, the earlier run."""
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
    )
    query = _counted(campaign, phase, gold_version, Run.track == track, *columns)
    found = db.session.connection().execute(query.order_by(Score.sort_key.desc(), Run.id)).all()
    rows: list[Row] = [
        {
            "rank": None,
            "team": team or baseline,
            "run": key,
            "score": value,
            "interval": [low, high],
            "baseline": baseline is not None,
            "insider": bool(insider),
            "affiliation": home or "",
            "description": about,
            "external_data": data,
            "pretrained": models,
            "sha256": sha256,
            "submitted_at": at.isoformat(timespec="seconds"),
        }
        for team, home, insider, baseline, key, value, low, high, about, data, models, sha256, at in found
    ]
    ranked = [row for row in rows if not (row["baseline"] or row["insider"])]
    for row, rank in zip(ranked, ranks([row["score"] for row in ranked]), strict=True):
        row["rank"] = rank
    return rows
