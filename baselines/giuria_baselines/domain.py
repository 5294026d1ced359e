"""Adapting a trained model to unlabelled posts on another topic, with another balance of classes.

Expectation maximisation finds the new balance if nothing else has changed. But a new topic moves all the
scores too, and without labels that looks just like a change of balance. So the more easily the new posts can
be told from the training posts, the further the estimate is pulled towards even classes, the choice that
costs least when it is wrong.
"""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.utils import resample

from giuria_baselines.decision import Calibrated, head_of
from giuria_baselines.linear import Standardised, TunedLinear
from giuria_baselines.posts import Posts, texts_of
from giuria_baselines.progress import step

_SAMPLE = 500
_FEWEST = 20  # posts; fewer say nothing of their domain
_ROUNDS = 200
_MOST_DOUBT = 0.75  # the pull when every new post can be told from the training posts


def estimated_balance(logs: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
    """The class shares among posts with these log-probabilities, by a model trained on other shares."""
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

    def __init__(self, model: Any, embeddings: Any, *, metric: str = "macro_f1", seed: int = 0):
        self.model = model
        self.embeddings = embeddings
        self.metric = metric
        self.seed = seed

    def _sample(self, posts: Posts) -> np.ndarray:
        size = min(_SAMPLE, len(posts))
        texts = resample(texts_of(posts), replace=False, n_samples=size, random_state=self.seed)
        return self.embeddings.transform(texts)

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        with step(0.95):
            self.model_ = clone(self.model).fit(posts, self.classes_[codes])
        self.sample_ = self._sample(posts)
        self.trained_on_ = np.bincount(codes) / len(codes)
        self.balance_, self.bias_ = self.trained_on_, np.zeros(len(self.classes_))
        return head_of(self.model_).held_out_[:, None]

    def adapt(self, posts: Posts) -> Self:
        """Set the thresholds for posts like these. No label is needed."""
        if len(posts) < _FEWEST:
            return self
        logs = self.blend_.log_probabilities(self._evidence(posts))
        both = np.vstack([self.sample_, self._sample(posts)])
        new = np.arange(len(both)) >= len(self.sample_)
        teller = TunedLinear("logistic", (1,), seed=self.seed).fit(Standardised().fit_transform(both), new)
        doubt = _MOST_DOUBT * max(0, 2 * roc_auc_score(new, teller.held_out_[:, 1]) - 1)
        self.balance_ = (1 - doubt) * estimated_balance(logs, self.trained_on_) + doubt / len(self.classes_)
        self.bias_ = _bias_towards(logs, self.balance_)
        self.shifts_ = self._shifts_for(log_softmax(logs + self.bias_, axis=1))
        return self

    def _evidence(self, posts: Posts) -> np.ndarray:
        return self.model_.predict_log_proba(posts)[:, None]

    def _verdict(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, shifts = super()._verdict(evidence)
        return log_softmax(logs + self.bias_, axis=1), shifts
