"""Calibration: held-out scores to probabilities, and decision thresholds tuned for the track's metric.

Evidence is an array [posts x sources x classes] of uncalibrated scores, higher for a likelier class.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from giuria_baselines.models.decisions import Goal, best_shifts, better_gains, label_merit
from giuria_data_schema.errors import Message, refuse

_RIDGE = 0.25


class Blend:
    """A logistic regression on evidence [posts x sources x classes], with one weight for each source.

    So few parameters suit small training sets and any number of classes. No weight may be negative: held-out
    evidence that points away from the label is an artefact of holding out, and would not recur on new posts.
    """

    def __init__(self, evidence: np.ndarray, codes: np.ndarray, trusted: int = 1):
        posts, sources, classes = evidence.shape
        flat = evidence.transpose(0, 2, 1).reshape(-1, sources)
        truth = shares_of(codes, classes)
        prior = np.zeros(sources + classes)
        prior[:trusted] = 1  # with little data, believe the first sources as they stand

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (flat @ parameters[:sources]).reshape(posts, classes) + parameters[sources:]
            logs = log_softmax(logits, axis=1)
            error = np.exp(logs) - truth
            gradient = np.concatenate([error.ravel() @ flat, error.sum(axis=0)])
            away = parameters - prior
            return _RIDGE / 2 * away @ away - np.sum(logs * truth), gradient + _RIDGE * away

        bounds = [(0.01, None)] + [(0, None)] * (sources - 1) + [(None, None)] * classes
        best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds)
        self.weights, self.bias, self.loss = best.x[:sources], best.x[sources:], float(best.fun)

    def log_probabilities(self, evidence: np.ndarray) -> np.ndarray:
        """Log-probabilities [posts x classes]."""
        return log_softmax(np.einsum("psc,s->pc", evidence, self.weights) + self.bias, axis=1)


def shares_of(codes: np.ndarray, classes: int) -> np.ndarray:
    """Each post's share of each class [posts x classes]. Soft labels have that form already."""
    return np.eye(classes)[codes] if codes.ndim == 1 else codes


def count_rows(X: Any) -> int:
    """The number of posts in a list, a frame or a matrix."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def check_training(posts: Any, y: Any) -> None:
    """Refuse an empty training set, and raise for one with more or fewer answers than posts."""
    check_consistent_length(posts, y)
    if len(y) == 0:
        raise refuse("no-training-rows", Message("There are no labelled posts to train on."))


def encode_labels(posts: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each post's index into them.

    Soft labels are a frame with a column for each class. Their codes are the shares [posts x classes].
    """
    check_training(posts, y)
    if isinstance(y, pd.DataFrame):
        return np.array(list(y.columns)), y.to_numpy(float)
    return np.unique(np.asarray(list(y)), return_inverse=True)


class Calibrated(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities and thresholds are fitted on evidence held out in training.

    A subclass implements `_fit` and `_evidence`. `held_out_` has the training posts' out-of-fold
    log-probabilities [posts x classes].
    """

    metric: str | Goal
    gains_: np.ndarray | None = None
    """For ordered classes, what each prediction is worth [gold x predicted], if that beats the shifts."""

    def _fit(self, X: Any, codes: np.ndarray) -> np.ndarray:
        """Train, and return held-out evidence [posts x sources x classes]; NaN for a post never held out."""
        raise NotImplementedError

    def _evidence(self, X: Any) -> np.ndarray:
        """Evidence [posts x sources x classes] for new posts."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = encode_labels(X, y)
        self._calibrate(self._fit(X, codes), codes)
        return self

    def _calibrate(self, evidence: np.ndarray, codes: np.ndarray) -> None:
        held = ~np.isnan(evidence).any(axis=(1, 2))
        self.blend_ = Blend(evidence[held], codes[held])
        self.held_out_ = np.full((len(codes), len(self.classes_)), np.nan)
        self.held_out_[held] = self.blend_.log_probabilities(evidence[held])
        if codes.ndim == 1:
            self._tune(self.held_out_[held])
        else:
            self.shifts_ = np.zeros(len(self.classes_))

    def _targets(self, codes: np.ndarray) -> Any:
        """The labels that `fit` was given, to train a member on."""
        return self.classes_[codes] if codes.ndim == 1 else pd.DataFrame(codes, columns=self.classes_)

    def _order(self) -> np.ndarray | None:
        """Each class's position among the track's values, if they are ordered."""
        if not (isinstance(self.metric, Goal) and self.metric.kind.ordered):
            return None
        return np.array([self.metric.kind.values.index(label) for label in self.classes_])

    def _tune(self, logs: np.ndarray) -> None:
        """Set the decisions that maximise the expected metric under these log-probabilities."""
        truth = np.exp(logs)
        merit = label_merit(self.metric, [str(label) for label in self.classes_], truth.sum(axis=0))
        self.shifts_ = best_shifts(logs, truth, merit)
        if self._order() is not None:
            self.gains_ = better_gains(logs, self.shifts_, merit)

    def _calibrated_logs(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities [posts x classes], and the shifts to add before taking the largest."""
        return self.blend_.log_probabilities(evidence), self.shifts_

    def _predict_logs(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        if not count_rows(X):
            return np.empty((0, len(self.classes_))), self.shifts_
        return self._calibrated_logs(self._evidence(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._predict_logs(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self._decide(*self._predict_logs(X))

    def _decide(self, logs: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        scores = logs + shifts if self.gains_ is None else np.exp(logs) @ self.gains_
        return self.classes_[np.argmax(scores, axis=1)]


def final_estimator(model: Any) -> Any:
    """The classifier at the end of a pipeline, or the model itself."""
    return model[-1] if isinstance(model, Pipeline) else model
