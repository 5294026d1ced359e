"""Adapting a trained model to unlabelled posts on another topic, with other class priors.

Expectation maximisation estimates the new priors if nothing else has changed. But a new topic moves all the
scores too, which without labels looks just like a change of priors. So the better a domain classifier
separates the new posts from the training posts, the more the estimate is shrunk towards uniform priors, the
choice that costs least when it is wrong.
"""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.utils import resample

from giuria_baselines.features.scaling import Standardised
from giuria_baselines.models.calibration import Calibrated, final_estimator
from giuria_baselines.models.decisions import Goal
from giuria_baselines.models.linear import TunedLinear
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_baselines.progress import step

_SAMPLE = 500
_MIN_POSTS = 20  # posts; fewer say nothing of their domain
_ROUNDS = 200
_MAX_SHRINKAGE = 0.75  # when the domain classifier is perfect


def estimated_balance(logs: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
    """The class priors of posts with log-probabilities `logs`, from a model with the priors `trained_on`."""
    balance = trained_on
    for _ in range(_ROUNDS):
        expected = softmax(logs + np.log(balance / trained_on), axis=1).sum(axis=0)
        balance = (expected + trained_on) / (len(logs) + 1)
    return balance


def _bias_towards(logs: np.ndarray, balance: np.ndarray) -> np.ndarray:
    """What to add to the log-probabilities so that the mean probabilities are `balance`."""
    bias = np.zeros(len(balance))
    for _ in range(_ROUNDS):
        bias += np.log(balance / softmax(logs + bias, axis=1).mean(axis=0))
    return bias


class CrossDomain(Calibrated):
    """Predicts as `model` does, until `adapt` shows it the new domain. `embeddings` measure the distance."""

    def __init__(self, model: Any, embeddings: Any, *, metric: str | Goal = "macro_f1", seed: int = 0):
        self.model = model
        self.embeddings = embeddings
        self.metric = metric
        self.seed = seed

    def _sample(self, posts: Posts) -> np.ndarray:
        """The embeddings of a random sample of the posts."""
        size = min(_SAMPLE, len(posts))
        texts = resample(texts_of(posts), replace=False, n_samples=size, random_state=self.seed)
        return self.embeddings.transform(texts)

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        with step(0.95):
            self.model_ = clone(self.model).fit(posts, self.classes_[codes])
        self.sample_ = self._sample(posts)
        self.trained_on_ = np.bincount(codes) / len(codes)
        self.balance_, self.bias_ = self.trained_on_, np.zeros(len(self.classes_))
        return final_estimator(self.model_).held_out_[:, None]

    def adapt(self, posts: Posts) -> Self:
        """Set the thresholds for posts like these. No label is needed."""
        if len(posts) < _MIN_POSTS:
            return self
        logs = self.blend_.log_probabilities(self._evidence(posts))
        shrinkage = _MAX_SHRINKAGE * self._domain_distance(posts)
        self.balance_ = (1 - shrinkage) * estimated_balance(logs, self.trained_on_) + shrinkage / len(
            self.classes_
        )
        self.bias_ = _bias_towards(logs, self.balance_)
        self._tune(log_softmax(logs + self.bias_, axis=1))
        return self

    def _domain_distance(self, posts: Posts) -> float:
        """From 0, if a classifier cannot separate these posts from the training posts, to 1: 2 AUC - 1."""
        both = np.vstack([self.sample_, self._sample(posts)])
        new = np.arange(len(both)) >= len(self.sample_)
        domain_classifier = TunedLinear("logistic", (1,), seed=self.seed)
        domain_classifier.fit(Standardised().fit_transform(both), new)
        return max(0, 2 * roc_auc_score(new, domain_classifier.held_out_[:, 1]) - 1)

    def _evidence(self, posts: Posts) -> np.ndarray:
        return self.model_.predict_log_proba(posts)[:, None]

    def _calibrated_logs(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, shifts = super()._calibrated_logs(evidence)
        return log_softmax(logs + self.bias_, axis=1), shifts
