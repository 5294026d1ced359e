"""What a tagger knows of a token: its word, affixes and shape, and its neighbours'.

A feature is a 64-bit hash of its template and its value. Strings are hashed once for each distinct word, and
the rest is arithmetic on arrays [token].
"""

import re
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd

from giuria_baselines.posts.frames import encodable
from giuria_baselines.tagging.units import Tokens

_REPEATS = re.compile(r"(.)\1+")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class TokenFeatures:
    """Learns how often the training texts have each word in lower case, which tells names from words."""

    def fit(self, tokens: Tokens) -> Self:
        words = [word for word in tokens.words if word == word.lower()]
        counts = np.bincount(tokens.word[_is_lower(tokens)], minlength=len(tokens.words))
        self.lower_words_, rows = np.unique(_hashes(words), return_inverse=True)
        self.lower_counts_ = np.bincount(rows, counts[counts > 0]).astype(np.int64)
        return self

    def keys(self, tokens: Tokens, *, training: bool = False) -> Iterator[np.ndarray]:
        """For each template, the tokens' features as uint64 [token].

        With `training`, these are the tokens given to `fit`, and none counts as its own occurrence.
        """
        for number, values in enumerate(self._values(tokens, training)):
            yield _joined(values, np.uint64(number))

    def _values(self, tokens: Tokens, training: bool) -> Iterator[np.ndarray]:
        def of_tokens(by_word: Sequence[str]) -> np.ndarray:
            return _hashes(by_word)[tokens.word]

        lower = [word.lower() for word in tokens.words]
        shapes = list(map(_shape, tokens.words))
        word, shape, case = of_tokens(lower), of_tokens(shapes), of_tokens([each[:2] for each in shapes])
        before, after = tokens.shifted(word, -1), tokens.shifted(word, 1)

        yield from (word, shape, before, after, tokens.shifted(word, -2), tokens.shifted(word, 2))
        yield from (of_tokens([each[-size:] for each in lower]) for size in (2, 3, 4))
        yield from (of_tokens([each[:size] for each in lower]) for size in (3, 4, 5))
        yield from (tokens.shifted(shape, -1), tokens.shifted(shape, 1))
        yield from (_joined(own, other) for own in (word, case) for other in (before, after))
        yield _joined(_joined(tokens.shifted(case, -1), case), tokens.shifted(case, 1))

        lengths = np.diff(tokens.bounds)[tokens.item]
        is_capital = np.array([each[:1] == "X" for each in shapes], bool)[tokens.word]
        yield _magnitude(lengths)
        yield _joined(case, 5 * np.bincount(tokens.item, is_capital)[tokens.item] // lengths)

        counts = np.append(self.lower_counts_, 0)[positions_in(self.lower_words_, word)]
        usual_case = _joined(case, _magnitude(np.minimum(counts - (_is_lower(tokens) & training), 32)))
        yield from (usual_case, tokens.shifted(usual_case, -1), tokens.shifted(usual_case, 1))


def positions_in(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position in the sorted array `known`, or `len(known)` if it is not there."""
    codes, distinct = pd.factorize(keys)
    positions = np.searchsorted(known, distinct)
    positions[np.append(known, np.uint64(0))[positions] != distinct] = len(known)
    return positions[codes]


def _hashes(strings: Sequence[str]) -> np.ndarray:
    """SipHash with pandas' fixed key, so a saved model finds its features again."""
    return pd.util.hash_array(np.array(list(map(encodable, strings)), object), categorize=False)


def _joined(one: np.ndarray, other: np.ndarray | np.uint64) -> np.ndarray:
    """A hash of each ordered pair."""
    mixed = one.astype(np.uint64) * _MULTIPLIER
    return (mixed ^ (mixed >> np.uint64(29))) + other.astype(np.uint64)


def _magnitude(counts: np.ndarray) -> np.ndarray:
    """0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on."""
    return np.frexp(counts)[1]


def _is_lower(tokens: Tokens) -> np.ndarray:
    return np.array([word == word.lower() for word in tokens.words], bool)[tokens.word]


def _shape(word: str) -> str:
    """Such as `Xxx` for “Torino”, and `#xxdd` for “#expo2015”."""
    signs = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word[:40])
    return _REPEATS.sub(r"\1\1", "".join(signs))[:8]
