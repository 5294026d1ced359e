"""A run's score on each of several groups of items."""

import numpy as np

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.kinds import Answers
from giuria_scorer.metrics import Metric, MetricFailure
from giuria_scorer.stats.tally import scored_indices, tally_indices


def group_scores(
    gold: Gold, run: Answers, metric: Metric, groups: np.ndarray, count: int
) -> list[float | None]:
    """The score of each group, as if its items were the whole test set.

    `groups` [item] holds a number from 0 to `count` - 1 for every item of the gold. A group's score is None
    if it has no scored items, or if the metric is undefined on them, as AUC is on one class.
    """
    distinct, (gold_indices, run_indices) = scored_indices(gold, run)
    groups = groups[gold.scored]
    members = np.split(
        np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups, minlength=count))[:-1]
    )

    def score(rows: np.ndarray) -> float | None:
        if not metric.is_defined(gold.items.kind, distinct[gold_indices[rows]]):
            return None
        try:
            return tally_indices(gold.items.kind, distinct, gold_indices[rows], run_indices[rows]).score(
                metric
            )
        except MetricFailure:
            return None

    return [score(rows) if len(rows) else None for rows in members[:count]]
