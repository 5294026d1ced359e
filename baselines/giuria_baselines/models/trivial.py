"""Classifiers that ignore what a text says, and that any system should beat."""

from hashlib import blake2b
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from giuria_baselines.models.calibration import encode_labels
from giuria_baselines.posts.frames import Posts, texts_of


class Majority(ClassifierMixin, BaseEstimator):
    """The commonest training label."""

    def fit(self, posts: Posts, y: Any) -> Self:
        self.classes_, codes = encode_labels(posts, y)
        self.code_ = int(np.bincount(codes).argmax())
        return self

    def predict(self, posts: Posts) -> np.ndarray:
        check_is_fitted(self)
        return self.classes_[np.full(len(posts), self.code_)]


class RandomLabel(ClassifierMixin, BaseEstimator):
    """Each training label equally often.

    The draw is a hash of the seed and the text, so it does not depend on the posts' order or batching.
    """

    def __init__(self, seed: int = 0):
        self.seed = seed

    def fit(self, posts: Posts, y: Any) -> Self:
        self.classes_, _ = encode_labels(posts, y)
        return self

    def predict(self, posts: Posts) -> np.ndarray:
        check_is_fitted(self)
        keys = (f"{self.seed} {text}".encode(errors="surrogatepass") for text in texts_of(posts))
        draws = np.array([int.from_bytes(blake2b(key, digest_size=4).digest()) for key in keys], np.int64)
        return self.classes_[draws % len(self.classes_)]
