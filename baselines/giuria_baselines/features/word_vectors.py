"""Word vectors, read from a word2vec or fastText file or learned from the training posts."""

import gzip
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from giuria_baselines.extras import require_extra
from giuria_baselines.features.tokens import TOKEN, Sequences, split_words
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_data_schema.errors import Message, excerpt, refuse

COMMONEST = 100_000  # of a file's words, kept in the model beside those of the training posts
_READ = 500_000
_DIMENSIONS = 100
_FASTTEXT = (793712314).to_bytes(4, "little")


@lru_cache(maxsize=1)
def _read_vectors(path: Path, version: float) -> Any:
    """gensim's vectors from a word2vec, GloVe or fastText file. `version` only keys the cache."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    with path.open("rb") as raw:
        try:
            zipped = path.suffix == ".gz"
            with gzip.open(raw) if zipped else raw as file:
                first, second = file.readline(1 << 16), file.readline(1 << 16)
            if first.startswith(_FASTTEXT):
                return load_facebook_vectors(str(path))
            if len(first.split()) < 2:
                raise ValueError("the first line is neither the sizes nor a word with its vector")
            header = len(first.split()) == 2
            numbers = second.partition(b" ")[2].strip()
            binary = header and not (numbers and set(numbers) <= set(b"0123456789+-.eE "))
            return KeyedVectors.load_word2vec_format(
                str(path), binary=binary, no_header=not header, limit=_READ, unicode_errors="replace"
            )
        except Exception as error:  # gensim has no error class of its own
            raise refuse(
                "bad-vectors",
                Message(
                    "These are not word vectors that can be read: %(error)s", error=excerpt(str(error), 200)
                ),
                Message("Give a word2vec file, as text or binary, or a fastText .vec or .bin file."),
                source=path.name,
            ) from error


class WordVectors(TransformerMixin, BaseEstimator):
    """Turns each post into the mean of its words' vectors. Without a `path`, learns them by skip-gram."""

    def __init__(self, path: Path | None = None, *, seed: int = 0):
        self.path = path
        self.seed = seed

    def fit(self, posts: Posts, y: object = None) -> Self:
        require_extra("neural")
        self.__dict__.pop("_numbers", None)
        words = split_words(texts_of(posts), TOKEN)
        found = self._from_file(Path(self.path), words.vocabulary) if self.path else self._learn(words)
        self.words_ = list(found)
        width = len(next(iter(found.values()), [0]))
        # Row 0 is for unknown words.
        self.vectors_ = np.nan_to_num(np.array([np.zeros(width), *found.values()], np.float32))
        return self

    def _from_file(self, path: Path, vocabulary: Sequence[str]) -> dict[str, np.ndarray]:
        """Vectors by lower-case word: the file's commonest, and those of `vocabulary`."""
        vectors, wanted = _read_vectors(path.resolve(), path.stat().st_mtime), set(vocabulary)
        found: dict[str, np.ndarray] = {}
        for rank, word in enumerate(vectors.index_to_key):
            if word and (rank < COMMONEST or word.lower() in wanted):
                found.setdefault(word.lower(), vectors.vectors[rank])  # of Roma and roma, the commoner
        # fastText composes a vector for any word from its letters.
        return found | {word: vectors[word] for word in vocabulary if word not in found and word in vectors}

    def _learn(self, words: Sequences) -> dict[str, np.ndarray]:
        """Skip-gram vectors of the words that occur at least twice."""
        from gensim.models import Word2Vec

        if not len(words.symbols) or np.bincount(words.symbols).max() < 2:
            return {}
        tokens = np.array(words.vocabulary, object)[words.symbols].tolist()
        sentences = [tokens[start:end] for start, end in pairwise(words.offsets)]
        # A small corpus needs more passes. More than one worker would make the result depend on timing.
        passes = int(np.clip(2_000_000 // len(tokens), 3, 30))
        model = Word2Vec(
            sentences, vector_size=_DIMENSIONS, sg=1, min_count=2, epochs=passes, workers=1, seed=self.seed
        )
        return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words_, 1)}

    def rows(self, posts: Posts) -> Sequences:
        """The posts as rows of `vectors_`."""
        words = split_words(texts_of(posts), TOKEN)
        numbers = np.array([self._numbers.get(word, 0) for word in words.vocabulary], np.int32)
        return Sequences(["", *self.words_], numbers[words.symbols], words.offsets)

    def transform(self, posts: Posts) -> np.ndarray:
        counts = self.rows(posts).counts()[:, 1:].astype(np.float32)
        return counts @ self.vectors_[1:] / np.maximum(np.asarray(counts.sum(axis=1)), 1)
