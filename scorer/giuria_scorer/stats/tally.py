"""A run beside its gold, with equal items merged. For labels, that is the confusion matrix.

Items with the same gold and run answers have the same statistics. So after one pass over the items, the
cost of a score or an interval no longer depends on their number, and their order cannot move it.
"""

from typing import NamedTuple

import numpy as np

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import Metric, Statistics
from giuria_scorer.metrics.base import Scorer

# Items are counted this many at a time, or the 64-bit keys would outweigh the answers themselves.
_BLOCK = 1 << 18


class Tally(NamedTuple):
    """The distinct pairs of a gold and a run answer, in ascending order.

    `gold`, `run` and `counts` are arrays [pair]. `counts` holds each pair's number of items.
    """

    kind: Kind
    distinct: Answers
    """The distinct answers, into which `gold` and `run` are indices."""
    gold: np.ndarray
    run: np.ndarray
    counts: np.ndarray

    def answers(self) -> tuple[Answers, Answers]:
        """The gold's and the run's answer in each pair."""
        return self.distinct[self.gold], self.distinct[self.run]

    def fitted(self, metric: Metric) -> Metric:
        """The metric for the tallied gold. It is the same for every run."""
        if metric.fit is None:
            return metric
        answers, position = np.unique(self.gold, return_inverse=True)
        return metric.fitted(self.kind, self.distinct[answers], np.bincount(position, self.counts))

    def statistics(self, metric: Metric) -> Statistics:
        """The statistics of a fitted, additive metric, with a row for each pair."""
        return metric.statistics(self.kind, *self.answers())

    def scorer(self, metric: Metric) -> Scorer:
        """The function from weights [pair, weighting] to a fitted metric's scores [weighting]."""
        return metric.scorer(self.kind, *self.answers())

    def score(self, metric: Metric) -> float:
        """The metric's value on all the tallied items."""
        return metric.score(self.kind, *self.answers(), self.counts)

    def perfect(self) -> "Tally":
        """The same pairs in the same order, with the gold's answer in place of the run's."""
        return self._replace(run=self.gold)

    def pair_of(self, gold: np.ndarray, run: np.ndarray) -> np.ndarray:
        """Each item's pair as [item], from indices [item] into `distinct`. The tally must hold the pairs."""
        size = len(self.distinct)
        own, keys = _keys(self.gold, self.run, size), _keys(gold, run, size)
        if size**2 > len(keys):
            return np.searchsorted(own, keys)
        lookup = np.zeros(size**2, np.intp)
        lookup[own] = np.arange(len(own))
        return lookup[keys]


def tally_run(gold: Gold, run: Answers) -> Tally:
    """The tally of the scored items, for a run that is aligned to the gold's items."""
    distinct, (gold_indices, run_indices) = scored_indices(gold, run)
    return tally_indices(gold.items.kind, distinct, gold_indices, run_indices)


def scored_indices(gold: Gold, *runs: Answers) -> tuple[Answers, list[np.ndarray]]:
    """The distinct answers, and the index among them of each scored answer: the gold's, then each run's."""
    for run in runs:
        if len(run) != len(gold.answers):
            raise ValueError(f"{len(run)} answers for {len(gold.answers)} items")
    scored = slice(None) if gold.scored.all() else gold.scored
    distinct, indices = gold.items.kind.factorise(*(answers[scored] for answers in (gold.answers, *runs)))
    return distinct, list(indices)


def tally_indices(kind: Kind, distinct: Answers, gold: np.ndarray, run: np.ndarray) -> Tally:
    """The tally of items whose answers are given as indices into `distinct`."""
    size = len(distinct)
    if size**2 > max(len(gold), 1024):
        keys, counts = np.unique(_keys(gold, run, size), return_counts=True)
    else:
        counts = np.zeros(size**2, np.int64)
        for start in range(0, len(gold), _BLOCK):
            block = slice(start, start + _BLOCK)
            counts += np.bincount(_keys(gold[block], run[block], size), minlength=size**2)
        keys = np.flatnonzero(counts)
        counts = counts[keys]
    return Tally(kind, distinct, keys // size, keys % size, counts)


def _keys(gold: np.ndarray, run: np.ndarray, size: int) -> np.ndarray:
    """One integer for each pair of indices below `size`, which sorts as the pair does."""
    return gold.astype(np.intp) * size + run
