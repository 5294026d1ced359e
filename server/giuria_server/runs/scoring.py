"""From a run's labels to the rows that hold its score."""

import zlib
from typing import Any

import numpy as np

from giuria_data_schema.package import Task as Package
from giuria_scorer.intervals import interval
from giuria_scorer.metrics import confusion, metric_value
from giuria_scorer.ranking import sort_key

from ..database import db
from ..errors import Fault
from ..storage import StorageError
from .models import Predictions


def pack_codes(codes: np.ndarray) -> bytes:
    return zlib.compress(codes.astype("<i2").tobytes(), 1)


def unpack_codes(packed: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed), "<i2")


def codes_of(run_id: int) -> np.ndarray:
    return unpack_codes(db.session.get_one(Predictions, run_id).codes)


def measure(package: Package, track: str, phase: str, codes: np.ndarray) -> dict[str, Any]:
    """The columns of a Score."""
    try:
        gold, metric = (
            package.gold(track, package.spec.phases[phase].split),
            package.spec.tracks[track].metric,
        )
        labels = gold.items.labels
        counts = confusion(gold.codes, codes, len(labels))
        value = float(metric_value(metric, counts, labels))
        low, high = interval(counts, labels, metric)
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
