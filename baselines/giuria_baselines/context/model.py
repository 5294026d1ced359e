"""The text's score, stacked with what is known of a post, its author and the author's place in the graphs."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import make_pipeline

from giuria_baselines.context.description import Context
from giuria_baselines.context.metadata import Metadata
from giuria_baselines.context.sources import AuthorFeatures, LinearSource, Neighbours, TextColumn
from giuria_baselines.features.ngrams import Ngrams
from giuria_baselines.models.calibration import Calibrated, final_estimator
from giuria_baselines.models.decisions import Goal
from giuria_baselines.posts.frames import Posts
from giuria_baselines.progress import step, tracked


def context_sources(context: Context, seed: int = 0) -> dict[str, Any]:
    """An untrained source of evidence for each part of the context, by name."""
    author, graph = context.author, context.graph
    sources: dict[str, Any] = {f"group {group}": Neighbours(group) for group in context.groups}
    if context.metadata or context.time:
        sources["metadata"] = LinearSource(Metadata(context.metadata, context.time), seed=seed)
    for column in context.descriptions:
        words = make_pipeline(TextColumn(column), Ngrams("token", 1, 2, min_posts=2))
        sources[f"text of {column}"] = LinearSource(words, seed=seed)
    if author:
        sources["author"] = Neighbours(author)
    if author and graph:
        for kind, links in graph.links.items():
            sources[f"graph {kind}"] = Neighbours(author, graph.authors, links=links)
        sources["similar authors"] = Neighbours(author, graph.authors, links=graph.similar.sign())
        sources["communities"] = Neighbours(author, graph.authors, communities=graph.communities)
        for name, values in (("centrality", graph.centrality), ("embedding", graph.embedding)):
            sources[name] = LinearSource(AuthorFeatures(author, graph.authors, values), seed=seed)
    return sources


@dataclass(frozen=True)
class _Featurised:
    """Posts, and what a text model takes of them."""

    posts: Posts
    features: Any

    def __len__(self) -> int:
        return len(self.posts)


def _featurised(posts: Posts | _Featurised) -> _Featurised:
    return posts if isinstance(posts, _Featurised) else _Featurised(posts, posts)


class SharedFeatures(TransformerMixin, BaseEstimator):
    """Computes the features of texts once for several `ContextGraph`s, and passes the posts on with them."""

    def __init__(self, features: Any):
        self.features = features

    def fit(self, posts: Posts, y: object = None) -> Self:
        self.fit_transform(posts)
        return self

    def fit_transform(self, posts: Posts, y: object = None) -> _Featurised:
        self.features_ = clone(self.features)
        return _Featurised(posts, self.features_.fit_transform(posts))

    def transform(self, posts: Posts) -> _Featurised:
        return _Featurised(posts, self.features_.transform(posts))


class ContextGraph(Calibrated):
    """Blends a text model with named sources. A post that no source knows gets the text model's answer.

    After `SharedFeatures`, the text model takes those features in place of the posts.
    """

    def __init__(self, text: Any, sources: Mapping[str, Any], *, metric: str | Goal = "macro_f1"):
        self.text = text
        self.sources = sources
        self.metric = metric

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        given = _featurised(posts)
        with step(0.7):
            self.text_ = clone(self.text).fit(given.features, self._targets(codes))
        self.sources_ = {name: clone(source) for name, source in self.sources.items()}
        evidence = [final_estimator(self.text_).held_out_]
        for source in tracked(list(self.sources_.values())):
            evidence.append(source.fit_evidence(given.posts, codes, len(self.classes_)))
        self._training = np.stack(evidence, axis=1), codes
        return self._training[0]

    def _evidence(self, posts: Posts) -> np.ndarray:
        given = _featurised(posts)
        others = (source.evidence(given.posts) for source in self.sources_.values())
        return np.stack([self.text_.predict_log_proba(given.features), *others], axis=1)

    def _calibrated_logs(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.any(evidence[:, 1:], axis=(1, 2)).reshape(-1, 1)
        logs, shifts = super()._calibrated_logs(evidence)
        return np.where(known, logs, evidence[:, 0]), np.where(
            known, shifts, final_estimator(self.text_).shifts_
        )

    def predict_using(self, posts: Posts, subsets: Iterable[Collection[str]]) -> Iterator[np.ndarray]:
        """The labels that training with only each subset of the sources would give, just after `fit`."""
        (held_out, codes), evidence, reduced = self._training, self._evidence(posts), copy(self)
        for names in subsets:
            kept = [0, *(number for number, name in enumerate(self.sources_, 1) if name in names)]
            reduced._calibrate(held_out[:, kept], codes)
            yield reduced._decide(*reduced._calibrated_logs(evidence[:, kept]))
