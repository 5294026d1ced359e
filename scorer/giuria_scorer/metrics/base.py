"""The interface of a metric: additive statistics of each item, and a value from their totals.

A score, a slice, a resample and a jackknife differ only in the weights with which the items are added up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from giuria_data_schema.kinds import Answers, Kind

RANKING_DECIMALS = 12
# Up to this many cells, a dense matrix is quicker than importing SciPy for a sparse one.
_DENSE_CELLS = 100_000


class Statistics(NamedTuple):
    """A sparse matrix [item, statistic]: `values[i]` stands in the row `items[i]` and the column
    `columns[i]`.

    Values with the same coordinates add up.
    """

    items: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum over the items, as [statistic], for `weights` [item]."""
        return np.bincount(self.columns, self.values * weights[self.items], self.shape[1])

    def totals_by_group(self, weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """The weighted sums as [statistic, group]. `groups` [item] holds numbers from 0 to `count` - 1."""
        cells = self.columns * count + groups[self.items]
        totals = np.bincount(cells, self.values * weights[self.items], self.shape[1] * count)
        return totals.reshape(self.shape[1], count)

    def dense(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """The items from `start` to `stop`, as an array [statistic, item]."""
        stop = self.shape[0] if stop is None else min(stop, self.shape[0])
        kept = (start <= self.items) & (self.items < stop)
        matrix = np.zeros((self.shape[1], stop - start))
        np.add.at(matrix, (self.columns[kept], self.items[kept] - start), self.values[kept])
        return matrix

    def matrix(self) -> Any:
        """A matrix [statistic, item], dense or sparse: `matrix @ weights` adds up many weightings at once."""
        if self.shape[0] * self.shape[1] <= _DENSE_CELLS:
            return self.dense()
        from scipy import sparse

        return sparse.csr_array((self.values, (self.columns, self.items)), self.shape[::-1], np.float64)


@dataclass(frozen=True)
class Metric:
    """The declaration of a metric. Scores, intervals, tests, ranks and reports need nothing else."""

    name: str
    """As in task.yaml and `--metric`."""
    title: str
    """As in a table or on an axis."""
    statistics: Callable[[Kind, Answers, Answers], Statistics]
    """Takes the kind, the gold's answers and the run's. An item's row depends on that item alone."""
    value: Callable[[np.ndarray], np.ndarray]
    """Turns totals [statistic, ...] into values [...]. Scaling all totals must not change it."""
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    """The least and the greatest possible value."""
    needs_every_class: bool = True
    """Whether the value misleads on a slice that lacks a class."""
    per_class: bool = False
    """Whether it is asked for as NAME:CLASS. Then `value` gives [class, ...], and `title` has a `{}`."""

    @property
    def direction(self) -> int:
        """1 or -1: a score times this is higher when it is better."""
        return 1 if self.higher_is_better else -1

    def sort_key(self, score: float) -> float:
        """The key by which scores are ranked: higher is better, and scores equal at 12 decimals tie."""
        return round(float(self.direction * score), RANKING_DECIMALS)
