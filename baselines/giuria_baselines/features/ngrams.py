"""Word and character n-grams: the features of scikit-learn's vectorisers, found with array operations."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize

from giuria_baselines.features.tokens import TOKEN, WORD, split_chunks, split_words
from giuria_baselines.posts.frames import Posts, texts_of

_BASE = 2_654_435_761  # above any symbol, and it spreads the keys well over a hash table


class Trie:
    """Numbers the n-grams of integer sequences.

    `levels[n - 1]` has one key for each n-gram: the number of its first n - 1 symbols, times `_BASE`, plus
    its last symbol. So no n-gram is ever built as a string. A trie learns from the first sequences it counts.
    """

    def __init__(self, shortest: int, longest: int):
        self.shortest = shortest
        self.longest = longest
        self.levels: list[np.ndarray] = []

    @cached_property
    def _lookups(self) -> list[pd.Index]:
        return [pd.Index(keys) for keys in self.levels]

    def count(self, symbols: np.ndarray, offsets: np.ndarray) -> sparse.csr_matrix:
        """Counts [sequences x n-grams]. Sequence i is `symbols[offsets[i]:offsets[i + 1]]`; -1 is unknown."""
        owners = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
        ends = np.append(symbols, -1).astype(np.int64)
        last = np.arange(len(symbols))  # where each n-gram under way ends
        numbers = np.zeros(len(symbols), np.int64)
        limit = offsets[1:][owners]
        rows, columns, width = [], [], 0
        learning = not self.levels
        for size in range(1, (self.longest if learning else len(self.levels)) + 1):
            alive = (last < limit) & (numbers >= 0) & (ends[last] >= 0)
            last, limit = last[alive], limit[alive]
            keys = numbers[alive] * _BASE + ends[last]
            if learning:
                numbers, level = pd.factorize(keys)
                self.levels.append(level)
            else:
                numbers = self._lookups[size - 1].get_indexer(pd.Index(keys, copy=False))
            if size >= self.shortest:
                rows.append(owners[last[numbers >= 0]])
                columns.append((numbers[numbers >= 0] + width).astype(np.int32))
                width += len(self.levels[size - 1])
            last = last + 1
        row, column = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_matrix((np.ones(len(row)), (row, column)), shape=(len(offsets) - 1, width))

    def spell(self, alphabet: Sequence[str] | None) -> list[str]:
        """The n-grams in column order, from words of `alphabet` or else from code points."""
        names: list[str] = []
        level = [""]
        for size, keys in enumerate(self.levels, 1):
            gap = " " if alphabet and size > 1 else ""
            level = [
                level[key // _BASE] + gap + (alphabet[key % _BASE] if alphabet else chr(key % _BASE))
                for key in keys.tolist()
            ]
            if size >= self.shortest:
                names += level
        return names


class Ngrams(TransformerMixin, BaseEstimator):
    """Sublinear TF-IDF of n-grams, or their presence if `binary`, for those in `min_posts` posts or more.

    A "word" is scikit-learn's, a "token" may also be one letter or sign, and "char" is its `char_wb`.
    """

    def __init__(
        self,
        unit: Literal["word", "token", "char"] = "word",
        shortest: int = 1,
        longest: int = 1,
        *,
        min_posts: int = 1,
        binary: bool = False,
    ):
        self.unit = unit
        self.shortest = shortest
        self.longest = longest
        self.min_posts = min_posts
        self.binary = binary

    def fit(self, posts: Posts, y: object = None) -> Self:
        self.fit_transform(posts)
        return self

    def fit_transform(self, posts: Posts, y: object = None) -> sparse.csr_matrix:
        self.trie_ = Trie(self.shortest, self.longest)
        self.kept_: np.ndarray | None = None
        self.words_: list[str] | None = None
        self.__dict__.pop("_word_numbers", None)
        counts = self._count(texts_of(posts))
        frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        if self.min_posts > 1:
            self.kept_ = np.flatnonzero(frequency >= self.min_posts)
            counts, frequency = counts[:, self.kept_], frequency[self.kept_]
        self.idf_ = np.log((1 + counts.shape[0]) / (1 + frequency)) + 1
        return self._weigh(counts)

    def transform(self, posts: Posts) -> sparse.csr_matrix:
        return self._weigh(self._count(texts_of(posts)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        names = np.array(self.trie_.spell(self.words_), dtype=object)
        return names if self.kept_ is None else names[self.kept_]

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words_ or ())}

    def _count(self, texts: list[str]) -> sparse.csr_matrix:
        """Counts [texts x kept n-grams]. During `fit`, this also learns the vocabulary."""
        if self.unit == "char":
            # No n-gram spans a space, so a text's counts are the sum of its chunks' counts.
            chunks = split_chunks(texts)
            padded = f" {'  '.join(chunks.vocabulary)} " if chunks.vocabulary else ""
            symbols = np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), np.int32)
            offsets = np.cumsum([0, *(len(chunk) + 2 for chunk in chunks.vocabulary)])
            return chunks.counts() @ self._keep(self.trie_.count(symbols, offsets))
        words = split_words(texts, WORD if self.unit == "word" else TOKEN)
        symbols = words.symbols
        if self.words_ is None:
            self.words_ = words.vocabulary
        else:
            known = self._word_numbers
            symbols = np.array([known.get(word, -1) for word in words.vocabulary], np.int32)[symbols]
        return self._keep(self.trie_.count(symbols, words.offsets))

    def _keep(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return counts if self.kept_ is None else counts[:, self.kept_]

    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """The counts as L2-normalised weights, changed in place."""
        if self.binary:
            counts.data[:] = 1
        else:
            np.log(counts.data, out=counts.data)
            counts.data += 1
            counts.data *= self.idf_[counts.indices]
        return normalize(counts, copy=False) if counts.nnz else counts
