"""Taggers that generalise nothing, and that any system should beat."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from giuria_baselines.posts.frames import Posts, texts_of
from giuria_baselines.tagging.units import Tokens, tokenise
from giuria_data_schema.kinds import Answers
from giuria_data_schema.kinds.sequences import SequenceKind


class NoSpans(BaseEstimator):
    """Marks nothing: `[]` for spans, and O on every token for tags."""

    def __init__(self, kind: SequenceKind):
        self.kind = kind

    def fit(self, posts: Posts, answers: Answers) -> Self:
        return self

    def predict(self, posts: Posts) -> Answers:
        return self.kind.pack(map(self.kind.empty, texts_of(posts)))


class MemoryTagger(BaseEstimator):
    """Marks each sequence of tokens that was a whole span in training, with its commonest type there.

    Spelling and letter case must match. Texts are read from the left, and the longest match wins.
    """

    def __init__(self, kind: SequenceKind):
        self.kind = kind

    def fit(self, posts: Posts, answers: Answers) -> Self:
        tokens = tokenise(self.kind, texts_of(posts))
        words = _spelled(tokens)
        seen = Counter((words[first:after], type) for first, after, type in tokens.spans_of(answers).tolist())
        self.types_ = {phrase: type for (phrase, type), _ in reversed(seen.most_common())}
        lengths = defaultdict(set)
        for phrase in self.types_:
            lengths[phrase[0]].add(len(phrase))
        self.lengths_ = {word: sorted(found, reverse=True) for word, found in lengths.items()}
        return self

    def predict(self, posts: Posts) -> Answers:
        check_is_fitted(self)
        tokens = tokenise(self.kind, texts_of(posts))
        words = _spelled(tokens)
        spans = [span for text in pairwise(tokens.bounds.tolist()) for span in self._matches(words, *text)]
        return tokens.answers_of(np.array(spans, np.int64).reshape(-1, 3))

    def _matches(self, words: tuple[str, ...], first: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """The remembered spans among the tokens from `first` to `stop`."""
        while first < stop:
            ends = (first + length for length in self.lengths_.get(words[first], ()))
            after = next((end for end in ends if end <= stop and words[first:end] in self.types_), None)
            if after:
                yield first, after, self.types_[words[first:after]]
            first = after or first + 1


def _spelled(tokens: Tokens) -> tuple[str, ...]:
    return tuple(map(tokens.words.__getitem__, tokens.word.tolist()))
