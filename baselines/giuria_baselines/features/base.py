"""The base class of features that need no training."""

from typing import Self

from sklearn.base import BaseEstimator, TransformerMixin

from giuria_baselines.posts.frames import Posts


class Stateless(TransformerMixin, BaseEstimator):
    """A feature that learns nothing from the training posts."""

    def fit(self, posts: Posts, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True
