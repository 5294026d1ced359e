"""Features from whatever columns a task gives about its posts and authors."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from giuria_baselines.posts.dates import likely_order, times_or_nan
from giuria_baselines.posts.frames import Posts, cells_of

_SAMPLE = 200
_CATEGORIES = 20


def _numbers(cells: Sequence[str]) -> np.ndarray:
    numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def kind_of(cells: Sequence[str]) -> str:
    """What a column holds: "number", "date", "prose" or "category"."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell.strip() not in ("", "0")]
    sample = distinct[:_SAMPLE]
    if not sample or np.isfinite(_numbers(sample)).mean() > 0.8:
        return "number"
    if np.isfinite(times_or_nan(sample[:10], likely_order(sample))).mean() >= 0.8:
        return "date"
    wordy = np.mean([len(cell.split()) for cell in sample]) >= 3
    return "prose" if wordy and len(distinct) > _CATEGORIES else "category"


class Metadata(TransformerMixin, BaseEstimator):
    """Numbers on a log scale, dates as ages, common categories, and the hour and weekday of `time`.

    What a post lacks is NaN.
    """

    def __init__(self, columns: Sequence[str] = (), time: str | None = None):
        self.columns = columns
        self.time = time

    def fit(self, posts: Posts, y: object = None) -> Self:
        cells = {column: cells_of(posts, column) for column in self.columns}
        self.kinds_ = {column: kind_of(cells[column]) for column in cells}
        dates = [column for column, kind in self.kinds_.items() if kind == "date"]
        self.order_ = likely_order(
            [cell for column in (self.time, *dates) for cell in cells_of(posts, column)]
        )
        self.latest_ = {
            column: float(np.nanmax([0, *times_or_nan(cells[column], self.order_)])) for column in dates
        }
        self.categories_ = {
            column: [
                value
                for value, _ in Counter(filter(None, map(str.lower, cells[column]))).most_common(_CATEGORIES)
            ]
            for column, kind in self.kinds_.items()
            if kind in ("category", "prose")
        }
        return self

    def _features(self, posts: Posts) -> dict[str, np.ndarray]:
        features = {}
        if self.time:
            days = times_or_nan(cells_of(posts, self.time), self.order_)
            for name, period in (("hour", 1), ("weekday", 7)):
                features[f"{name} (sine)"] = np.sin(2 * np.pi * days / period)
                features[f"{name} (cosine)"] = np.cos(2 * np.pi * days / period)
        for column, kind in self.kinds_.items():
            cells = cells_of(posts, column)
            if kind == "number":
                features[column] = np.arcsinh(_numbers(cells))
            elif kind == "date":
                features[column] = np.arcsinh(self.latest_[column] - times_or_nan(cells, self.order_))
            else:
                values = np.array([cell.lower() for cell in cells], object)
                for value in self.categories_[column]:
                    features[f"{column}={value}"] = np.where(values == "", np.nan, values == value)
        return features

    def transform(self, posts: Posts) -> np.ndarray:
        return np.column_stack([np.empty((len(posts), 0)), *self._features(posts).values()])

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(list(self._features([])), object)
