"""From a run's labels to the rows that hold its score."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import select

from giuria_data_schema.package import Task as Package
from giuria_scorer.intervals import interval
from giuria_scorer.metrics import confusion, metric_value
from giuria_scorer.ranking import sort_key

from ..database import db, transaction
from ..errors import Fault
from ..storage import StorageError
from ..tasks.campaign import Campaign
from .models import Predictions, Run, Score

_SCORES_AT_ONCE = 50


def pack_codes(codes: np.ndarray) -> bytes:
    return zlib.compress(codes.astype("<i2").tobytes(), 1)


def unpack_codes(packed: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed), "<i2")


def codes_of(run_id: int) -> np.ndarray:
    return unpack_codes(db.session.get_one(Predictions, run_id).codes)


def measure(
    package: Package, track: str, phase: str, codes: np.ndarray, *, blind: bool = False
) -> dict[str, Any]:
    """The columns of a Score.

    With `blind` the interval is left out, because the time that it takes depends on the score.
    """
    try:
        gold, metric = (
            package.gold(track, package.spec.phases[phase].split),
            package.spec.tracks[track].metric,
        )
        labels = gold.items.labels
        counts = confusion(gold.codes, codes, len(labels))
        value = float(metric_value(metric, counts, labels))
        low, high = (None, None) if blind else interval(counts, labels, metric)
    except StorageError:
        raise
    except Exception as error:
        raise Fault("A valid run could not be scored.") from error
    return {
        "value": value,
        "sort_key": sort_key(value),
        "low": low,
        "high": high,
        "confusion": counts.tolist(),
    }


def complete_intervals(campaign: Campaign, track: str, scores: Sequence[Score]) -> list[tuple[float, float]]:
    """The interval of each of a track's scores. Those that an upload left out are computed and stored now."""
    rules = campaign.spec.tracks[track]
    labels = campaign.spec.labels[rules.label].values
    found = [
        interval(np.array(score.confusion), labels, rules.metric)
        if score.low is None or score.high is None
        else (score.low, score.high)
        for score in scores
    ]
    if any(score.low is None for score in scores):
        with transaction():
            for score, bounds in zip(scores, found, strict=True):
                score.low, score.high = bounds
    return found


def intervals_by_key(
    campaign: Campaign, track: str, keys: Sequence[str], gold_version: int
) -> dict[str, tuple[float, float]]:
    """The intervals of the track's runs with these keys, on a version of the gold."""
    found: dict[str, tuple[float, float]] = {}
    # In parts, since a confusion matrix can be large.
    for start in range(0, len(keys), _SCORES_AT_ONCE):
        wanted = Run.key.in_(keys[start : start + _SCORES_AT_ONCE]), Score.gold_version == gold_version
        scores = dict(db.session.execute(select(Run.key, Score).join(Score).where(*wanted)).all())
        found.update(zip(scores, complete_intervals(campaign, track, list(scores.values())), strict=True))
    return found
