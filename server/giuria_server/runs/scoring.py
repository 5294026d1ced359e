"""From a run's labels to the rows that hold its score."""

import zlib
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


def interval_of(campaign: Campaign, track: str, score: Score) -> tuple[float, float]:
    """The score's interval, which is computed and stored now if the upload left it out."""
    if score.low is None or score.high is None:
        rules = campaign.spec.tracks[track]
        bounds = interval(np.array(score.confusion), campaign.spec.labels[rules.label].values, rules.metric)
        with transaction():
            score.low, score.high = bounds
        return bounds
    return score.low, score.high


def interval_by_key(campaign: Campaign, track: str, key: str, gold_version: int) -> tuple[float, float]:
    found = select(Score).join(Run).where(Run.key == key, Score.gold_version == gold_version)
    return interval_of(campaign, track, db.session.scalars(found).one())
