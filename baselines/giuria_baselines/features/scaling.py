"""Scaling dense features for the linear classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class Standardised(TransformerMixin, BaseEstimator):
    """Centres each feature and gives all the same variance, so that a row's L2 norm is about 1.

    TF-IDF rows have that norm too, so the same costs suit both. A missing value becomes the mean.
    """

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        values = np.ma.masked_invalid(X)
        spread = np.ma.filled(values.std(axis=0), 0)
        self.mean_ = np.ma.filled(values.mean(axis=0), 0)
        self.scale_ = np.where(spread > 1e-6, spread * np.sqrt(X.shape[1]), np.inf)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num((X - self.mean_) / self.scale_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.asarray(input_features, object)
