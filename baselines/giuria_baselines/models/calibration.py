"""Calibration: held-out scores to probabilities, and decision thresholds tuned for the track's metric.

Evidence is an array [posts x sources x classes] of uncalibrated scores, higher for a likelier class.
"""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.kinds import LabelKind
from giuria_scorer.metrics import declared_metric, find_metric, metric_names

_RIDGE = 0.25
_SHIFTS = np.arange(-40, 41) / 10


class Blend:
    """A logistic regression on evidence [posts x sources x classes], with one weight for each source.

    So few parameters suit small training sets and any number of classes. No weight may be negative: held-out
    evidence that points away from the label is an artefact of holding out, and would not recur on new posts.
    """

    def __init__(self, evidence: np.ndarray, codes: np.ndarray):
        posts, sources, classes = evidence.shape
        flat = evidence.transpose(0, 2, 1).reshape(-1, sources)
        truth = np.eye(classes)[codes]
        prior = np.zeros(sources + classes)
        prior[0] = 1  # with little data, believe the first source as it stands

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


def _confusions(truth: np.ndarray, label: int, rival: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """Confusion matrices [shifts x gold x predicted], one for each of `_SHIFTS` added to class `label`.

    `rival` is each post's best other class, and `lead` is the log-probability of `label` less that class's.
    """
    classes = truth.shape[1]
    leaving = np.zeros((len(_SHIFTS) + 1, classes, classes))
    np.add.at(leaving, (np.searchsorted(_SHIFTS, -lead, "right"), rival), truth)
    gone = leaving.cumsum(axis=0)
    counts = gone[-1] - gone[:-1]
    counts[:, label] += gone[:-1].sum(axis=1)
    return counts.transpose(0, 2, 1)


def best_shifts(logs: np.ndarray, truth: np.ndarray, metric: str, labels: list[str]) -> np.ndarray:
    """What to add to each class's log-probability so that the largest gives the best metric.

    `truth` is [posts x classes] and may be soft, which makes the choice far steadier than counting hits.
    """
    classes = len(labels)
    shifts = np.zeros(classes)
    kind = LabelKind(tuple(labels))
    if declared_metric(metric).per_class and metric not in metric_names(kind):
        return shifts  # The metric's class is missing from the training data.
    target = find_metric(metric, kind)
    statistics = target.statistics(kind, *np.divmod(np.arange(classes**2), classes)).matrix()
    for label in [1] if classes == 2 else [*range(classes)] * 2:
        others = logs + shifts
        others[:, label] = -np.inf
        rival, lead = others.argmax(axis=1), logs[:, label] - others.max(axis=1)
        # As whole numbers, soft counts add up exactly: a class that is never predicted has 0, not 1e-16.
        counts = np.rint(_confusions(truth, label, rival, lead) * 2**30).reshape(len(_SHIFTS), -1)
        values = target.direction * target.value(statistics @ counts.T)
        best = _SHIFTS[values >= np.max(values) - 1e-12]
        shifts[label] = best[np.abs(best).argmin()]
    return shifts


def encode_labels(posts: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each post's index into them."""
    check_consistent_length(posts, y)
    if len(y) == 0:
        raise refuse("no-training-rows", Message("There are no labelled posts to train on."))
    return np.unique(np.asarray(list(y)), return_inverse=True)


class Calibrated(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities and thresholds are fitted on evidence held out in training.

    A subclass implements `_fit` and `_evidence`. `held_out_` has the training posts' out-of-fold
    log-probabilities [posts x classes].
    """

    metric: str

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
        self.shifts_ = self._shifts_for(self.held_out_[held])

    def _shifts_for(self, logs: np.ndarray) -> np.ndarray:
        """The shift of each class that maximises the expected metric under these log-probabilities."""
        return best_shifts(logs, np.exp(logs), self.metric, [str(label) for label in self.classes_])

    def _calibrated_logs(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities [posts x classes], and the shifts to add before taking the largest."""
        return self.blend_.log_probabilities(evidence), self.shifts_

    def _predict_logs(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        if (X.shape[0] if hasattr(X, "shape") else len(X)) == 0:
            return np.empty((0, len(self.classes_))), self.shifts_
        return self._calibrated_logs(self._evidence(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._predict_logs(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        logs, shifts = self._predict_logs(X)
        return self.classes_[np.argmax(logs + shifts, axis=1)]


def final_estimator(model: Any) -> Any:
    """The classifier at the end of a pipeline, or the model itself."""
    return model[-1] if isinstance(model, Pipeline) else model
