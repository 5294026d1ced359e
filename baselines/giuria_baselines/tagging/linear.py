"""The linear tagger: three SVMs say of each token whether it is in a span, begins one, and of which type."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

from giuria_baselines.models.folds import grouped_folds
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_baselines.progress import step, tracked
from giuria_baselines.tagging.decisions import SpanRule, TokenScores, tuned_rule
from giuria_baselines.tagging.token_features import TokenFeatures, positions_in
from giuria_baselines.tagging.units import Tokens, covered, tokenise
from giuria_data_schema.kinds import Answers
from giuria_data_schema.kinds.sequences import SequenceKind
from giuria_scorer.metrics import default_metric, find_metric

_COST_INSIDE_SPANS = 0.1
"""Of the two SVMs that learn from the tokens inside spans alone."""
_NEVER = -10.0
"""The score of a class that the training tokens lack."""
_TEXTS_PER_BATCH = 2000


@dataclass(frozen=True)
class _Examples:
    """The training tokens' features [token, feature], and their targets [token]."""

    features: sparse.csr_matrix
    types: np.ndarray
    """-1 outside the spans."""
    begins: np.ndarray
    follows_span: np.ndarray
    weights: np.ndarray


class LinearTagger(BaseEstimator):
    """A tagger whose cost and `SpanRule` are those that score best on held-out training texts.

    Costs are tried in rising order until the metric stops improving. On a large training set, only as many
    folds are run as hold out `enough` tokens. Where training spans overlap, the later one is learned.
    """

    def __init__(
        self,
        kind: SequenceKind,
        metric: str | None = None,
        *,
        costs: Sequence[float] = (0.03, 0.1, 0.3),
        folds: int = 5,
        enough: int = 120_000,
        seed: int = 0,
    ):
        self.kind = kind
        self.metric = metric
        self.costs = costs
        self.folds = folds
        self.enough = enough
        self.seed = seed

    def fit(self, posts: Posts, answers: Answers) -> Self:
        texts = texts_of(posts)
        with step(0.1):
            tokens = tokenise(self.kind, texts)
            self.features_ = TokenFeatures().fit(tokens)
            keys, matrix = _feature_matrix(self.features_, tokens)
            examples = _examples(tokens, answers, matrix)
        with step(0.85):
            self.cost_, self.rule_ = self._tune(texts, answers, tokens, examples)
        weights, self.bias_ = self._solve(examples, np.ones(len(tokens), bool), self.cost_)
        used = np.flatnonzero(weights.any(axis=1))
        used = used[np.argsort(keys[used])]
        self.keys_ = keys[used]
        # The last row is that of every feature which training never saw.
        self.weights_ = np.vstack((weights[used], np.zeros(weights.shape[1]))).astype(np.float32)
        return self

    def predict(self, posts: Posts) -> Answers:
        check_is_fitted(self)
        texts = texts_of(posts)
        answers: list[tuple] = []
        for start in tracked(range(0, len(texts), _TEXTS_PER_BATCH)):
            tokens = tokenise(self.kind, texts[start : start + _TEXTS_PER_BATCH])
            scores = np.tile(self.bias_, (len(tokens), 1))
            for keys in self.features_.keys(tokens):
                scores += self.weights_[positions_in(self.keys_, keys)]
            answers.extend(tokens.answers_of(self.rule_.spans(_token_scores(tokens, scores))))
        return self.kind.pack(answers)

    def _tune(
        self, texts: Sequence[str], answers: Answers, tokens: Tokens, examples: _Examples
    ) -> tuple[float, SpanRule]:
        """The best cost and rule. Copies of a text stay in one fold."""
        folds = [held for _, held in grouped_folds(texts, self.folds, self.seed)]
        if len(folds) < 2 or not (examples.types >= 0).any():
            return self.costs[-1], SpanRule()
        folds = folds[: ceil(self.folds * self.enough / len(tokens))]
        items = np.concatenate(folds)
        held_out, gold = tokenise(self.kind, [texts[item] for item in items]), answers[items]
        metric = find_metric(self.metric or default_metric(self.kind), self.kind, gold)

        def quality(spans: np.ndarray) -> float:
            return metric.sort_key(metric.score(self.kind, gold, held_out.answers_of(spans)))

        best = -np.inf, self.costs[0], SpanRule()
        for cost in tracked(self.costs, 1):
            scores = []
            for held in tracked(folds, 0.6):
                is_held = np.isin(tokens.item, held)
                weights, bias = self._solve(examples, ~is_held, cost)
                scores.append(examples.features[is_held] @ weights + bias)
            value, rule = tuned_rule(_token_scores(held_out, np.vstack(scores)), quality)
            if value <= best[0]:
                break
            best = value, cost, rule
        return best[1:]

    def _solve(self, examples: _Examples, rows: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
        """Weights [feature, score] and biases [score] from these tokens, in the order of `TokenScores`."""
        is_in = examples.types >= 0
        inner = rows & is_in & examples.follows_span
        inside = self._svm(examples.features[rows], is_in[rows], 2, cost, examples.weights[rows])
        begins = self._svm(examples.features[inner], examples.begins[inner], 2, _COST_INSIDE_SPANS)
        types = self._svm(
            examples.features[rows & is_in],
            examples.types[rows & is_in],
            max(len(self.kind.values), 1),
            _COST_INSIDE_SPANS,
        )
        joined = np.column_stack((inside[:, 1], begins[:, 1], types))
        return joined[:-1], joined[-1]

    def _svm(
        self,
        X: sparse.csr_matrix,
        y: np.ndarray,
        classes: int,
        cost: float,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Weights [feature + 1, class], with the biases last, also where `y` lacks some of the classes."""
        present = np.unique(y).astype(int)
        found = np.zeros((X.shape[1] + 1, classes))
        found[-1], found[-1, present] = _NEVER, 1
        if len(present) > 1:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LinearSVC(C=cost, tol=0.1, dual=True, random_state=self.seed).fit(X, y, weights)
            sides = np.array([-1, 1]) if len(present) == 2 else 1
            found[:, present] = np.vstack((model.coef_.T, model.intercept_)) * sides
        return found


def _token_scores(tokens: Tokens, scores: np.ndarray) -> TokenScores:
    return TokenScores(tokens, scores[:, 0].copy(), scores[:, 1].copy(), scores[:, 2:])


def _feature_matrix(features: TokenFeatures, tokens: Tokens) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The features' keys [feature], and the matrix [token, feature] of ones."""
    keys: list[np.ndarray] = []
    columns = []
    for template in features.keys(tokens, training=True):
        codes, distinct = pd.factorize(template)
        columns.append((codes + sum(map(len, keys))).astype(np.int32))
        keys.append(distinct)
    indices = np.column_stack(columns).ravel()
    starts = np.arange(0, len(indices) + 1, len(columns))
    shape = len(tokens), sum(map(len, keys))
    return np.concatenate(keys), sparse.csr_matrix((np.ones(len(indices)), indices, starts), shape)


def _examples(tokens: Tokens, answers: Answers, features: sparse.csr_matrix) -> _Examples:
    spans = tokens.spans_of(answers)
    members, rows = covered(spans)
    types, begins = np.full(len(tokens), -1), np.zeros(len(tokens), bool)
    types[members], begins[spans[:, 0]] = spans[rows, 2], True
    is_in = types >= 0
    # A text that is marked from end to end says little about each of its words.
    marked = np.bincount(tokens.item, is_in)[tokens.item]
    weights = np.where(is_in, 2 / np.sqrt(np.maximum(marked, 1)), 1)
    return _Examples(features, types, begins, tokens.shifted(is_in, -1), weights)
