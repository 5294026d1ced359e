"""The shared tokeniser. Each distinct piece of text is analysed once, however often it occurs."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from unicodedata import normalize

import numpy as np
from scipy import sparse

WORD = re.compile(r"\w\w+")  # scikit-learn's rule
TOKEN = re.compile(r"\w+|[^\w\s]")  # also single letters, punctuation and emoji


@dataclass(frozen=True)
class Sequences:
    """Texts as integers: text i is `symbols[offsets[i]:offsets[i + 1]]`, as indices into `vocabulary`."""

    vocabulary: list[str]
    symbols: np.ndarray
    offsets: np.ndarray

    def counts(self) -> sparse.csr_matrix:
        """Texts x vocabulary."""
        matrix = sparse.csr_matrix(
            (np.ones(len(self.symbols), np.int32), self.symbols, self.offsets),
            shape=(len(self.offsets) - 1, len(self.vocabulary)),
            copy=True,
        )
        matrix.sum_duplicates()
        return matrix


def _encode(texts: Iterable[str], split: Callable[[str], list[str]]) -> Sequences:
    numbers: dict[str, int] = defaultdict(count().__next__)
    number = numbers.__getitem__
    symbols, offsets = array("i"), array("q", [0])
    for text in texts:
        symbols.extend(map(number, split(text)))
        offsets.append(len(symbols))
    return Sequences(list(numbers), np.asarray(symbols), np.asarray(offsets))


def split_chunks(texts: Iterable[str]) -> Sequences:
    """The texts split at whitespace, in lower case and Unicode form NFC."""
    return _encode((normalize("NFC", text).lower() for text in texts), str.split)


def split_words(texts: Iterable[str], pattern: re.Pattern[str] = WORD) -> Sequences:
    """The matches of `pattern`, which must not span a space, in lower case."""
    chunks = split_chunks(texts)
    words = _encode(chunks.vocabulary, pattern.findall)
    lengths = np.diff(words.offsets)[chunks.symbols]
    starts = np.concatenate([[0], np.cumsum(lengths)])
    positions = np.repeat(words.offsets[chunks.symbols] - starts[:-1], lengths)
    positions += np.arange(len(positions))
    return Sequences(words.vocabulary, words.symbols[positions], starts[chunks.offsets])


def count_words(texts: Iterable[str]) -> tuple[list[str], sparse.csr_matrix]:
    """The words and counts that `CountVectorizer` finds, with the words in order of first appearance."""
    words = split_words(texts)
    return words.vocabulary, words.counts()
