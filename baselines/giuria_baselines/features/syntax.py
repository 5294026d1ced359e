"""Features from a spaCy pipeline that describe a post's syntax and leave out its words."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from giuria_baselines.extras import require_extra
from giuria_baselines.features.base import Stateless
from giuria_baselines.posts.frames import Posts, encodable, texts_of
from giuria_baselines.progress import tracked
from giuria_data_schema.errors import Message, excerpt, refuse

_BATCH = 250
_CHARACTERS = 5000
_CACHE_SIZE = 30_000
_MIN_POSTS = 3


class _Parse(NamedTuple):
    tags: str
    profile: dict[str, float]


def _summarise(doc: Any) -> _Parse:
    """A spaCy document's part-of-speech tags and its syntactic features by name."""
    tokens = [token for token in doc if not token.is_space]
    if not tokens:
        return _Parse("", {})
    tags = [token.pos_ or token.tag_ or "X" for token in tokens]
    counts = Counter(f"part of speech {tag}" for tag in tags)
    counts.update(f"relation {token.dep_}" for token in tokens if token.dep_)
    counts.update(feature for token in tokens for feature in token.morph)
    sentences = sum(1 for _ in doc.sents) if doc.has_annotation("SENT_START") else 1
    shape = {
        "tokens": len(tokens),
        "tokens a sentence": len(tokens) / sentences,
        "letters a token": sum(map(len, tokens)) / len(tokens),
        "depth of the tree": max(sum(1 for _ in token.ancestors) for token in tokens),
        "length of a dependency": sum(abs(token.i - token.head.i) for token in tokens) / len(tokens),
    }
    # Roots and logarithms keep one odd post from setting a feature's scale.
    profile = {name: (count / len(tokens)) ** 0.5 for name, count in counts.items()}
    return _Parse(" ".join(tags), profile | {name: float(np.log1p(value)) for name, value in shape.items()})


@lru_cache(maxsize=1)
def _pipeline(name: str) -> tuple[Any, dict[str, _Parse]]:
    """The loaded spaCy pipeline, and its cache of parses by text."""
    require_extra("syntax")
    import spacy

    try:
        # spacy.load would import any installed package by that name, and a model file may give the name.
        source = name if name in spacy.util.get_installed_models() else Path(name)
        return spacy.load(source, exclude=["ner", "lemmatizer"]), {}
    except (OSError, ValueError) as error:
        raise refuse(
            "no-pipeline",
            Message(
                "“%(name)s” is neither an installed spaCy pipeline nor a folder with one.", name=excerpt(name)
            ),
            Message("Install one with `python -m spacy download NAME`, or name one with --pipeline."),
        ) from error


def _parses(posts: Posts, name: str) -> list[_Parse]:
    """Each post's parse by the pipeline called `name`."""
    pipeline, known = _pipeline(name)
    texts = [encodable(text[:_CHARACTERS]) for text in texts_of(posts)]
    parses = {text: known[text] for text in texts if text in known}
    new = [text for text in dict.fromkeys(texts) if text not in parses]
    for start in tracked(range(0, len(new), _BATCH)):
        batch = new[start : start + _BATCH]
        parses.update(zip(batch, map(_summarise, pipeline.pipe(batch)), strict=True))
    known.update((text, parses[text]) for text in new[: _CACHE_SIZE - len(known)])
    return [parses[text] for text in texts]


class PosTags(Stateless):
    """Replaces each text by its part-of-speech tags, joined by spaces."""

    def __init__(self, pipeline: str):
        self.pipeline = pipeline

    def transform(self, posts: Posts) -> list[str]:
        return [parse.tags for parse in _parses(posts, self.pipeline)]

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(["tags"], object)


class SyntaxProfile(TransformerMixin, BaseEstimator):
    """The shares of parts of speech, dependency relations and morphology, and the shape of the tree."""

    def __init__(self, pipeline: str):
        self.pipeline = pipeline

    def fit(self, posts: Posts, y: object = None) -> Self:
        seen = Counter(name for parse in _parses(posts, self.pipeline) for name in parse.profile)
        self.names_ = sorted(name for name, count in seen.items() if count >= _MIN_POSTS)
        return self

    def transform(self, posts: Posts) -> np.ndarray:
        rows = [
            [parse.profile.get(name, 0) for name in self.names_] for parse in _parses(posts, self.pipeline)
        ]
        return np.array(rows, float).reshape(len(rows), len(self.names_))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(self.names_, object)
