"""Sources of evidence about a post beyond its text.

A source's evidence is [posts x classes]: how much likelier it makes each class, on a log scale, and exactly 0
for a post about which it knows nothing. `fit_evidence` gives the training posts' evidence without their own
labels, whose `codes` may be soft.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from giuria_baselines.features.base import Stateless
from giuria_baselines.features.scaling import Standardised
from giuria_baselines.models.calibration import shares_of
from giuria_baselines.models.linear import TunedLinear
from giuria_baselines.posts.frames import Posts, cells_of, keys_of


def _rows(posts: Posts, column: str, keys: Sequence[str]) -> np.ndarray:
    """Where each post's key is in `keys`, or -1."""
    return pd.Index(list(keys), dtype=object).get_indexer(pd.Index(keys_of(posts, column), dtype=object))


class Neighbours(BaseEstimator):
    """The smoothed label rates of the other training posts that share a post's value in `column`.

    Given `authors`, the neighbours are instead the posts of other authors: those that `links` joins to the
    post's author, or those in the same one of `communities`.
    """

    def __init__(
        self,
        column: str,
        authors: Sequence[str] | None = None,
        *,
        links: sparse.spmatrix | None = None,
        communities: np.ndarray | None = None,
        smoothing: float = 10,
    ):
        self.column = column
        self.authors = authors
        self.links = links
        self.communities = communities
        self.smoothing = smoothing

    def fit_evidence(self, posts: Posts, codes: np.ndarray, classes: int) -> np.ndarray:
        self.keys_ = list(self.authors or filter(None, dict.fromkeys(keys_of(posts, self.column))))
        rows = _rows(posts, self.column, self.keys_)
        shares = shares_of(codes, classes)
        own, self.prior_ = shares * (rows >= 0)[:, None], shares.mean(axis=0)
        self.counts_ = np.zeros((len(self.keys_) + 1, classes))  # the last row, for unknown keys, stays 0
        counts = self.counts_[:-1]
        np.add.at(self.counts_, rows, own)
        if self.links is not None:
            counts[:] = self.links @ counts
        elif self.communities is not None:
            pooled = np.zeros((self.communities.max() + 2, classes))
            np.add.at(pooled, self.communities, counts)
            counts[:] = (pooled[self.communities] - counts) * (self.communities >= 0)[:, None]
        else:
            return self._weigh(self.counts_[rows] - own)
        return self._weigh(self.counts_[rows])

    def evidence(self, posts: Posts) -> np.ndarray:
        return self._weigh(self.counts_[_rows(posts, self.column, self.keys_)])

    def _weigh(self, counts: np.ndarray) -> np.ndarray:
        """The smoothed log-ratio of the neighbours' label counts [posts x classes] to the prior."""
        seen = counts.sum(axis=1, keepdims=True)
        return np.log((counts / self.prior_ + self.smoothing) / (seen + self.smoothing))


class LinearSource(BaseEstimator):
    """A linear model's evidence from some features, for the posts that have any of them."""

    def __init__(self, features: Any, *, seed: int = 0):
        self.features = features
        self.seed = seed

    def fit_evidence(self, posts: Posts, codes: np.ndarray, classes: int) -> np.ndarray:
        self.features_ = clone(self.features)
        X = self.features_.fit_transform(posts)
        self.scaler_ = None if sparse.issparse(X) else Standardised().fit(X)
        known, X = self._prepare(X)
        evidence = np.zeros((len(codes), classes))
        self.model_ = None
        if (counts := shares_of(codes[known], classes).sum(axis=0)).all():
            labels = codes[known] if codes.ndim == 1 else pd.DataFrame(codes[known])
            self.model_ = TunedLinear(costs=(0.01, 0.1), enough=len(codes), seed=self.seed).fit(X, labels)
            self.prior_ = np.log(counts / known.sum())
            evidence[known] = self.model_.held_out_ - self.prior_
        self.classes_ = classes
        return evidence

    def evidence(self, posts: Posts) -> np.ndarray:
        evidence = np.zeros((len(posts), self.classes_))
        if self.model_ is not None:
            known, X = self._prepare(self.features_.transform(posts))
            evidence[known] = self.model_.predict_log_proba(X) - self.prior_
        return evidence

    def _prepare(self, X: Any) -> tuple[np.ndarray, Any]:
        """A mask of the posts that have any feature, and their rows of `X`, scaled."""
        if self.scaler_ is None:
            known = X.getnnz(axis=1) > 0
            return known, X[known]
        known = np.nan_to_num(X).any(axis=1)
        return known, self.scaler_.transform(X[known])


class TextColumn(Stateless):
    """Selects a column of the posts, such as the author's biography, as the texts for the next step."""

    def __init__(self, name: str):
        self.name = name

    def transform(self, posts: Posts) -> list[str]:
        return cells_of(posts, self.name)


class AuthorFeatures(Stateless):
    """For each post, its author's row of `values`; NaN for an unknown author."""

    def __init__(self, column: str, authors: Sequence[str], values: np.ndarray):
        self.column = column
        self.authors = authors
        self.values = values

    def transform(self, posts: Posts) -> np.ndarray:
        rows = _rows(posts, self.column, self.authors)
        return np.where((rows >= 0)[:, None], self.values[rows], np.nan)
