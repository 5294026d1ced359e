"""Estimators that ignore what a text says, and that any system should beat."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from giuria_baselines.models.calibration import check_training, encode_labels
from giuria_baselines.models.decisions import Goal, tuning_rows
from giuria_baselines.models.per_kind import (
    MOST_COMBINATIONS,
    allowed_combinations,
    answers_of,
    commonest,
    targets_of,
)
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_data_schema.kinds import Answers, Kind, LabelKind


class Majority(ClassifierMixin, BaseEstimator):
    """The commonest training label."""

    def fit(self, posts: Posts, y: Any) -> Self:
        self.classes_, codes = encode_labels(posts, y)
        self.code_ = int(np.bincount(codes).argmax())
        return self

    def predict(self, posts: Posts) -> np.ndarray:
        check_is_fitted(self)
        return self.classes_[np.full(len(posts), self.code_)]


def _sets(kind: Kind, answers: Answers) -> Answers:
    """The commonest set, and for each k the set of the k commonest values."""
    ranks = np.argsort(np.argsort(-answers.sum(axis=0), kind="stable"))
    return np.concatenate([commonest(kind, answers)[:1], ranks < np.arange(len(ranks) + 1)[:, None]])


def _distributions(kind: Kind, answers: Answers) -> Answers:
    """The mean distribution, the commonest, and certainty of each value."""
    return np.vstack([answers.mean(axis=0), commonest(kind, answers)[:1], np.eye(answers.shape[1])])


def _numbers(kind: Kind, answers: Answers) -> Answers:
    """The mean and the median."""
    return np.clip([answers.mean(), np.median(answers)], answers.min(), answers.max())


_CONSTANTS: dict[str, Callable[[Any, Answers], Answers]] = {
    "label": commonest,
    "set": _sets,
    "distribution": _distributions,
    "number": _numbers,
    "joint": lambda kind, answers: allowed_combinations(kind, answers)[:MOST_COMBINATIONS],
}
"""By kind, the answers worth trying for every post. Of those that score alike, the first is taken."""


class BestConstant(BaseEstimator):
    """One answer for every post: that of a few typical ones which scores best on the training posts."""

    def __init__(self, goal: Goal):
        self.goal = goal

    def fit(self, posts: Posts, y: Any) -> Self:
        check_training(posts, y)
        kind = self.goal.kind
        answers = answers_of(kind, y)
        candidates, gold = _CONSTANTS[kind.name](kind, answers), answers[tuning_rows(len(answers))]
        merit = self.goal.merit(gold)
        merits = [merit(candidates[np.full(len(gold), row)]) for row in range(len(candidates))]
        targets = targets_of(kind, candidates)
        self.answer_ = targets[[np.argmax(np.round(merits, 12))]]
        if isinstance(kind, LabelKind):
            self.classes_ = np.sort(targets)
        return self

    def predict(self, posts: Posts) -> np.ndarray:
        check_is_fitted(self)
        return np.repeat(self.answer_, len(posts), axis=0)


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
