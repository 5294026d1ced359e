"""The linear classifier under most baselines."""

import warnings
from collections.abc import Sequence
from math import ceil
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from giuria_baselines.models.calibration import Blend, Calibrated
from giuria_baselines.models.folds import stratified_folds
from giuria_baselines.progress import tracked

_SMOOTHING = 10  # pseudo-count of each feature, shared out among the classes


def _log_count_ratios(X: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """Each feature's largest absolute naive Bayes log-count ratio of one class to the rest.

    The ratios are scaled so that the rows of `X`, multiplied by them, keep an L2 norm of about 1.
    """
    lengths = np.diff(X.indptr)
    everywhere = np.bincount(X.indices, minlength=X.shape[1])
    ratios = np.zeros(X.shape[1])
    present = np.unique(codes[lengths > 0])
    if len(present) < 2:
        return ratios + 1
    for code in present[1:] if len(present) == 2 else present:
        inside = np.bincount(X.indices[np.repeat(codes == code, lengths)], minlength=X.shape[1])
        share = inside.sum() / X.nnz
        odds = (inside / share + _SMOOTHING) / ((everywhere - inside) / (1 - share) + _SMOOTHING)
        np.maximum(ratios, np.abs(np.log(odds)), out=ratios)
    return ratios / (np.linalg.norm(X.data * ratios[X.indices]) / np.sqrt(X.shape[0]) or 1)


class TunedLinear(Calibrated):
    """A linear SVM or logistic regression with balanced classes, its cost chosen by cross-validation.

    Costs are tried in rising order until the held-out loss stops falling, as the high ones are the slowest.
    On a large training set, only as many folds are run as hold out `enough` posts.
    `naive_bayes` scales sparse features by their log-count ratios, as in NBSVM.
    """

    def __init__(
        self,
        loss: Literal["svm", "logistic"] = "svm",
        costs: Sequence[float] = (0.03, 0.1, 0.3, 1.0),
        *,
        naive_bayes: bool = False,
        folds: int = 5,
        enough: int = 15_000,
        metric: str = "macro_f1",
        seed: int = 0,
    ):
        self.loss = loss
        self.costs = costs
        self.naive_bayes = naive_bayes
        self.folds = folds
        self.enough = enough
        self.metric = metric
        self.seed = seed

    def _fit(self, X: Any, codes: np.ndarray) -> np.ndarray:
        X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X, float)
        needed = ceil(self.folds * self.enough / len(codes))
        folds = stratified_folds(codes, self.folds, self.seed)[:needed]
        rows = np.concatenate([held for _, held in folds])
        best_loss, best = np.inf, np.empty((0, 0, 0))
        for cost in tracked(self.costs):
            evidence = np.full((len(codes), 1, len(self.classes_)), np.nan)
            for train, held in tracked(folds, 1):
                weights, bias = self._solve(X[train], codes[train], cost)
                evidence[held, 0] = X[held] @ weights + bias
            loss = Blend(evidence[rows], codes[rows]).loss
            if loss > best_loss * 0.998:
                break
            best_loss, best, self.cost_ = loss, evidence, cost
        self.weights_, self.bias_ = self._solve(X, codes, self.cost_)
        return best

    def _solve(self, X: Any, codes: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
        """Weights [features x classes] and biases, also where these rows lack some of the classes."""
        present = np.unique(codes)
        weights, bias = np.zeros((X.shape[1], len(self.classes_))), np.full(len(self.classes_), -1.0)
        if len(present) < 2 or X.shape[1] == 0:
            bias[present] = 0
            return weights, bias
        scale = np.ones(X.shape[1])
        if self.naive_bayes:
            scale = _log_count_ratios(X, codes)
            X = sparse.csr_matrix((X.data * scale[X.indices], X.indices, X.indptr), X.shape)
        if self.loss == "svm":
            model = LinearSVC(C=cost, class_weight="balanced", tol=0.01, random_state=self.seed)
        else:
            model = LogisticRegression(C=cost, class_weight="balanced", tol=0.001, max_iter=200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            model.fit(X, codes)
        sides = np.array([-0.5, 0.5]) if len(present) == 2 else 1
        weights[:, present], bias[present] = model.coef_.T * sides, model.intercept_ * sides
        return weights * scale[:, None], bias

    def _evidence(self, X: Any) -> np.ndarray:
        return np.asarray(X @ self.weights_ + self.bias_)[:, None]
