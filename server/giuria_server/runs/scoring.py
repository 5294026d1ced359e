"""From a run's answers to the rows that hold its score."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, select

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.kinds import Answers
from giuria_data_schema.task.package import TaskPackage
from giuria_scorer.metrics import find_metric
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.tally import tally_run

from ..database import db, transaction
from ..errors import Fault
from ..storage import StorageError
from ..tasks.gold_versions import package_at
from ..tasks.models import GoldVersion
from ..tasks.task import Task
from .models import Predictions, Run, Score

_SCORES_AT_ONCE = 50
_PREDICTIONS = select(Predictions.run_id, Predictions.codes).where(
    Predictions.run_id.in_(bindparam("runs", expanding=True))
)


def phase_gold(package: TaskPackage, track: str, phase: str) -> Gold:
    return package.gold(track, package.spec.phases[phase].split)


def stored_answers(package: TaskPackage, run: Run) -> Answers:
    """The run's answers, in the order of its items."""
    return package.spec.kind_of(run.track).from_bytes(db.session.get_one(Predictions, run.id).codes)


def score_columns(
    package: TaskPackage, track: str, phase: str, answers: Answers, *, blind: bool = False
) -> dict[str, Any]:
    """Score the answers, and return the `value`, `sort_key`, `low` and `high` of a Score row.

    With `blind` the interval is None, because the time that it takes depends on the score.
    """
    try:
        gold = phase_gold(package, track, phase)
        metric = find_metric(package.spec.tracks[track].metric, gold.items.kind)
        tally = tally_run(gold, answers)
        value = tally.score(metric)
        low, high = (None, None) if blind else interval(tally, metric)
    except StorageError:
        raise
    except Exception as error:
        raise Fault("A valid run could not be scored.") from error
    return {"value": value, "sort_key": metric.sort_key(value), "low": low, "high": high}


def complete_intervals(task: Task, scores: Sequence[tuple[Run, Score]]) -> list[tuple[float, float]]:
    """The interval of each run's score. Those that an upload left out are computed and stored now."""
    lacking = [run.id for run, score in scores if score.low is None or score.high is None]
    stored = dict(db.session.execute(_PREDICTIONS, {"runs": lacking}).all()) if lacking else {}

    def bounds(run: Run, score: Score) -> tuple[float, float]:
        if score.low is not None and score.high is not None:
            return score.low, score.high
        package = package_at(task, score.gold_version)
        answers = package.spec.kind_of(run.track).from_bytes(stored[run.id])
        measured = score_columns(package, run.track, run.phase, answers)
        return measured["low"], measured["high"]

    found = [bounds(run, score) for run, score in scores]
    if lacking:
        with transaction():
            for (_, score), (low, high) in zip(scores, found, strict=True):
                score.low, score.high = low, high
    return found


def intervals_by_key(task: Task, keys: Sequence[str], gold_version: int) -> dict[str, tuple[float, float]]:
    """The intervals of the runs with these keys, on a version of the gold."""
    found: dict[str, tuple[float, float]] = {}
    # In parts, so that an interrupted request keeps what it has computed.
    for start in range(0, len(keys), _SCORES_AT_ONCE):
        wanted = Run.key.in_(keys[start : start + _SCORES_AT_ONCE]), Score.gold_version == gold_version
        scores = [
            (run, score) for run, score in db.session.execute(select(Run, Score).join(Score).where(*wanted))
        ]
        found.update(zip([run.key for run, _ in scores], complete_intervals(task, scores), strict=True))
    return found


def scores_by_version(run: Run) -> Sequence[Row]:
    """The run's (version number, score) on each applied version of the gold. For organisers only."""
    scores = select(GoldVersion.number, Score.value).join(Score).where(Score.run_id == run.id)
    return db.session.execute(
        scores.where(GoldVersion.number.is_not(None)).order_by(GoldVersion.number)
    ).all()
