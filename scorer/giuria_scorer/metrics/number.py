"""The metrics of the kind `number`, whose answers are floats [item]."""

import numpy as np

from giuria_data_schema.errors import Message
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import ranks
from giuria_scorer.metrics.base import Metric, Statistics, item_means, mean
from giuria_scorer.metrics.label import LOSS

# Of numbers scaled to at most 1, a smaller sum of squared deviations for each item is rounding noise.
_LEAST_VARIANCE = 1e-13


def _standardised(numbers: np.ndarray) -> np.ndarray:
    """The numbers less their median, scaled to at most 1, so that sums of squares keep their precision."""
    halves = numbers / 2  # Their differences cannot overflow.
    centred = halves - np.sort(halves)[len(halves) // 2] if len(halves) else halves
    return centred / (np.abs(centred).max(initial=0) or 1)


def _moments(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    x, y = _standardised(gold), _standardised(run)
    return Statistics.from_columns(np.ones(len(x)), x, y, x * x, y * y, x * y)


def _pearson(totals: np.ndarray) -> np.ndarray:
    """The correlation [...] from totals of `_moments`, and 0 if either side is constant."""
    x, y, xx, yy, xy = totals[1:] / np.where(totals[0] > 0, totals[0], np.inf)
    gold_variance, run_variance = xx - x * x, yy - y * y
    varies = np.minimum(gold_variance, run_variance) > _LEAST_VARIANCE
    scale = np.sqrt(np.where(varies, gold_variance * run_variance, np.inf))
    return np.clip((xy - x * y) / scale, -1, 1) + 0.0  # Adding 0 turns -0 into 0.


def _varies(kind: Kind, numbers: Answers) -> bool:
    return bool((numbers != numbers[:1]).any())


def _constant_note(kind: Kind, run: Answers) -> list[Message]:
    if not _varies(kind, run):
        return [Message("The run gives every item the same number, so its correlation counts as 0.")]
    return []


METRICS = [
    Metric(
        "pearson",
        "Pearson's r",
        _moments,
        _pearson,
        bounds=(-1.0, 1.0),
        needs_every_class=False,
        is_defined=_varies,
        notes=_constant_note,
    ),
    Metric(
        "spearman",
        "Spearman's rho",
        weighted=lambda kind, gold, run: ranks.spearman(gold, run),
        bounds=(-1.0, 1.0),
        needs_every_class=False,
        is_defined=_varies,
        notes=_constant_note,
        slow=True,
    ),
    Metric("mae", "MAE", lambda kind, gold, run: item_means(np.abs(gold - run)), mean, **LOSS),
    Metric(
        "rmse",
        "RMSE",
        lambda kind, gold, run: item_means((gold - run) ** 2),
        lambda totals: np.sqrt(np.maximum(mean(totals), 0)),
        **LOSS,
    ),
]
"""The first is the default."""
