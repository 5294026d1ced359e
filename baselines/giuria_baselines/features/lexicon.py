"""Lemmas, and counts of a lexicon's categories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from simplemma import lemmatize
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from giuria_baselines.features.base import Stateless
from giuria_baselines.features.ngrams import Trie
from giuria_baselines.features.tokens import TOKEN, split_words
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.tables.reading import Source, read_table


def primary_language(language: str) -> str:
    """`it` for `it-IT`."""
    return re.split("[-_]", language.lower())[0]


def has_lemmas(language: str) -> bool:
    return primary_language(language) in SUPPORTED_LANGUAGES


def lemmas_of(words: Sequence[str], language: str) -> list[str]:
    """Each word's lemma in lower case; the word itself in a language that simplemma lacks."""
    if not has_lemmas(language):
        return list(words)
    code = primary_language(language)
    return [lemmatize(word, lang=code).lower() if word.isalpha() else word for word in words]


class Lemmas(Stateless):
    """Texts to the same texts with each word lemmatised."""

    def __init__(self, language: str = "it"):
        self.language = language

    def transform(self, posts: Posts) -> list[str]:
        words = split_words(texts_of(posts), TOKEN)
        lemmas = np.array(lemmas_of(words.vocabulary, self.language), object)[words.symbols]
        return [" ".join(lemmas[start:end]) for start, end in pairwise(words.offsets)]

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(["lemmas"], object)


@dataclass(frozen=True)
class Lexicon:
    """Words and phrases; `entries[i]` is in the category `categories[codes[i]]`."""

    categories: tuple[str, ...]
    entries: list[str]
    codes: np.ndarray

    def counts(self, texts: Sequence[str], language: str) -> sparse.csr_matrix:
        """Texts x categories: how often each category's entries occur, inflected or not."""
        words = split_words([*self.entries, *texts], TOKEN)
        symbols = pd.factorize(np.array(lemmas_of(words.vocabulary, language), object))[0][words.symbols]
        size = len(self.entries)
        lengths, boundary = np.diff(words.offsets[: size + 1]), words.offsets[size]
        trie = Trie(1, int(lengths.max()))
        parts = trie.count(symbols[:boundary], words.offsets[: size + 1])
        # Columns run from short n-grams to long ones, so an entry's last column is the whole of it.
        whole = np.maximum.reduceat(parts.indices, parts.indptr[:-1])
        members = sparse.csr_matrix(
            (np.ones(size, bool), (whole, self.codes)), shape=(parts.shape[1], len(self.categories))
        )
        found = trie.count(symbols[boundary:], words.offsets[size:] - boundary)
        return (found @ members).astype(np.int64)


def read_lexicon(source: Source) -> Lexicon:
    """Read a HurtLex file, or any table with the columns `lemma` and `category`."""
    table = read_table(source, expected=("lemma", "category"))
    rows = zip(table.column("lemma"), table.column("category"), strict=True)
    pairs = sorted({(lemma.strip().lower(), category.strip()) for lemma, category in rows})
    pairs = [(lemma, category) for lemma, category in pairs if lemma and category]
    if not pairs:
        raise refuse(
            "empty-lexicon", Message("The lexicon has no row with a lemma and a category."), source=table.name
        )
    categories, codes = np.unique([category for _, category in pairs], return_inverse=True)
    return Lexicon(tuple(categories.tolist()), [lemma for lemma, _ in pairs], codes)


class LexiconCounts(Stateless):
    """The logarithm of each category's count."""

    def __init__(self, lexicon: Lexicon, language: str = "it"):
        self.lexicon = lexicon
        self.language = language

    def transform(self, posts: Posts) -> np.ndarray:
        return np.log1p(self.lexicon.counts(texts_of(posts), self.language).toarray())

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(self.lexicon.categories, object)
