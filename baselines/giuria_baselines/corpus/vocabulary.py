"""A corpus's words: how frequent, how tied to the positive class, and which go together."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from giuria_baselines.corpus.disclosure import SMALLEST_GROUP
from giuria_baselines.corpus.function_words import function_words
from giuria_baselines.corpus.reading import Corpus
from giuria_baselines.features.tokens import WORD, count_words
from giuria_baselines.posts.columns import find_column
from giuria_data_schema.errors import Message, Refusal, refuse
from giuria_data_schema.tables.reading import Source, read_table
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name

RARE = 15  # a word needs more occurrences than this to have a weirdness
FREQUENT_WORDS = 1000
RANKED_WORDS = 40
NEIGHBOURS = 12
LONGEST_WORD = 60
CHUNK = 50_000
FEWEST_POSTS = 3  # that must have a word for it to be published, where the authors are not known
# An account (@name, u/name), an e-mail address from its @ on, or a number as long as a telephone's.
PERSONAL = re.compile(r"@\w[\w.-]*|/(?<=\b[uU]/)[\w-]+|\d(?:[ .-]?\d){8,}")
_MAILBOX = re.compile(r"[\w.+-]*$")


@dataclass(frozen=True)
class Vocabulary:
    """`counts` is posts x words. `unlisted` marks the words that are counted but never shown."""

    words: list[str]
    counts: sparse.csr_matrix
    unlisted: np.ndarray

    def occurrences(self, posts: np.ndarray) -> np.ndarray:
        return np.asarray(self.counts[posts].sum(axis=0, dtype=np.int64)).ravel()

    def posts_with(self, posts: np.ndarray) -> np.ndarray:
        return self.counts[posts].getnnz(axis=0)

    def publishable(self, corpus: Corpus) -> "Vocabulary":
        """A copy that also unlists the words of a few authors, which may be a name or a street."""
        if corpus.authors:
            rare = (corpus.authorship.T.tocsr() @ self.counts).getnnz(axis=0) < SMALLEST_GROUP
        else:
            rare = self.counts.getnnz(axis=0) < FEWEST_POSTS
        return replace(self, unlisted=self.unlisted | rare)


def _personal_words(text: str) -> list[str]:
    """The words inside the text's account names, e-mail addresses and telephone numbers, in lower case."""
    pieces = []
    for found in PERSONAL.finditer(text):
        start, piece = found.start(), found[0]
        if piece[0] == "@" and text[start - 1 : start].isalnum():
            piece = _MAILBOX.findall(text[max(0, start - LONGEST_WORD) : start])[0] + piece
        pieces.append(piece)
    return WORD.findall(" ".join(pieces).lower())


def count_vocabulary(texts: Sequence[str], done: Callable[[int], None] = lambda posts: None) -> Vocabulary:
    """Count the words of each text. Those that are mostly part of something `PERSONAL` are unlisted."""
    # Chunks bound the tokeniser's memory, and let progress show.
    numbers: dict[str, int] = {}
    mentions: Counter[str] = Counter()
    parts = []
    for start in range(0, len(texts), CHUNK):
        chunk = texts[start : start + CHUNK]
        words, counts = count_words(chunk)
        renumbered = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
        parts.append((counts.data, renumbered[counts.indices], counts.indptr))
        mentions.update(_personal_words("\n".join(chunk)))
        done(start + len(chunk))
    blocks = [sparse.csr_matrix(part, shape=(len(part[2]) - 1, len(numbers))) for part in parts]
    matrix = sparse.vstack(blocks, format="csr")
    mentioned = np.fromiter((mentions.get(word, 0) for word in numbers), np.int64, len(numbers))
    lengths = np.fromiter(map(len, numbers), np.int64, len(numbers))
    return Vocabulary(
        list(numbers), matrix, (2 * mentioned > matrix.getnnz(axis=0)) | (lengths > LONGEST_WORD)
    )


def read_reference(source: Source, *, name: str | None = None) -> Counter[str]:
    """A reference corpus's word counts, from a table of texts or from one with the columns word and count."""
    table = read_table(source, name=name)
    word = find_name(["word", "token", "term", "parola"], table.header)
    frequency = find_name(["count", "frequency", "freq", "frequenza"], table.header)
    text = find_column(table, "text")
    if word and frequency and not text:
        texts, times = table.column(word), _read_counts(table, frequency)
    else:
        if not text and len(table.header) == 1:
            table = table.headless(["text"])
        texts, times = table.column(text or "text"), np.ones(len(table), np.int64)
    counts: Counter[str] = Counter()
    if len(table):
        # A list is cut into words as the posts are, or its punctuation would swell the total.
        vocabulary = count_vocabulary(texts)
        counts.update(dict(zip(vocabulary.words, (vocabulary.counts.T @ times).tolist(), strict=True)))
    if not counts.total():
        raise refuse("empty-reference", Message("The reference corpus has no words."), source=table.name)
    return counts


def _read_counts(table: Table, column: str) -> np.ndarray:
    cells = table.column(column)
    digits = [cell.removesuffix(".0") for cell in cells]
    if bad := [row for row, cell in enumerate(digits) if not cell.isdecimal() or len(cell) > 15]:
        cause, fix = Message("A count is not a whole number."), Message("Write it in digits alone.")
        raise Refusal(table.problem("bad-count", cause, fix, np.array(bad), cells), source=table.name)
    counts = np.array(list(map(int, digits)), np.int64)
    if len(counts) > 1 and find_name(["total", "totale"], next(table.take([len(table) - 1]).rows())):
        counts[-1] *= counts[-1] != counts[:-1].sum()  # a spreadsheet's sum, and not the word
    return counts


def weirdness(inside: np.ndarray, inside_total: int, outside: np.ndarray, outside_total: int) -> np.ndarray:
    """Relative frequency in the positive class over that outside it, with one added to both counts."""
    if not inside_total or not outside_total:
        return np.full(len(inside), np.nan)
    return ((inside + 1) / inside_total) / ((outside + 1) / outside_total)


def quarters_of(days: np.ndarray) -> np.ndarray:
    """Each day's quarter, counted from the first of 1970, or -1 for NaT."""
    return np.where(np.isnat(days), -1, days.astype("datetime64[M]").astype(np.int64) // 3)


class WordViews:
    """The report's views of words. Unlisted words count in the totals and nowhere else."""

    def __init__(self, vocabulary: Vocabulary, positive: np.ndarray, reference: Counter[str] | None):
        self.vocabulary, self.positive = vocabulary, positive
        self.names = np.array(vocabulary.words, object)
        self.reference = None
        if reference is not None:
            self.reference = np.array([reference[word] for word in self.names], np.int64), reference.total()
        self.count, self.weirdness = self._weigh(np.ones(len(positive), bool))
        self.function = function_words(vocabulary.words, self.count)
        self.posts, self.positive_posts = vocabulary.counts.getnnz(axis=0), vocabulary.posts_with(positive)
        self.frequent = self._ranked(~vocabulary.unlisted, self.posts, FREQUENT_WORDS)
        self.weirdest = self._ranked(~np.isnan(self.weirdness), self.weirdness, 5 * RANKED_WORDS)

    def words(self) -> list[dict[str, Any]]:
        """The most frequent words and all that have a weirdness, those in most posts first."""
        listed = (self.count > RARE) & ~self.vocabulary.unlisted
        listed[self.frequent] = True
        return [
            {
                "word": self.names[word],
                "posts": int(self.posts[word]),
                "count": int(self.count[word]),
                "positive_share": float(self.positive_posts[word] / self.posts[word]),
                "weirdness": None if np.isnan(self.weirdness[word]) else float(self.weirdness[word]),
                "function_word": bool(self.function[word]),
            }
            for word in self._ranked(listed, self.posts, len(listed))
        ]

    def quarters(self, days: np.ndarray) -> list[dict[str, Any]]:
        """Each quarter's weirdest words, counted in that quarter's posts alone."""
        dated = ~np.isnat(days)
        quarters = quarters_of(days)
        views = []
        for quarter in np.unique(quarters[dated]).tolist():
            posts = dated & (quarters == quarter)
            counts, values = self._weigh(posts)
            words = [
                {"word": self.names[word], "count": int(counts[word]), "weirdness": float(values[word])}
                for word in self._ranked(~np.isnan(values), values, RANKED_WORDS)
            ]
            name = f"{1970 + quarter // 4} Q{quarter % 4 + 1}"
            views.append({"quarter": name, "posts": int(posts.sum()), "words": words})
        return views

    def networks(self) -> dict[str, dict[str, list[Any]]]:
        """For each frequent or weird word, the words that share most posts with it, and their own links.

        A link is two positions in `neighbours` and the posts that those two share.
        """
        chosen = np.array(list(dict.fromkeys([*self.frequent, *self.weirdest])), int)
        chosen = chosen[~self.function[chosen]]
        present = (self.vocabulary.counts[:, chosen] > 0).astype(np.int32)
        shared = (present.T @ present).toarray()
        np.fill_diagonal(shared, 0)
        first, second = np.triu_indices(NEIGHBOURS, 1)
        networks = {}
        for word, row in zip(self.names[chosen], shared, strict=True):
            near = np.argsort(-row, kind="stable")[:NEIGHBOURS]
            near = near[row[near] > 0]
            a, b = first[second < len(near)], second[second < len(near)]
            links = np.column_stack([a, b, shared[near[a], near[b]]])
            links = links[np.argsort(-links[:, 2], kind="stable")[:NEIGHBOURS]]
            networks[word] = {
                "neighbours": [[self.names[chosen[other]], int(row[other])] for other in near],
                "links": links[links[:, 2] > 0].tolist(),
            }
        return networks

    def _weigh(self, posts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = self.vocabulary.occurrences(posts & self.positive)
        others = self.vocabulary.occurrences(posts & ~self.positive)
        values = weirdness(inside, inside.sum(), *(self.reference or (others, others.sum())))
        values[(inside + others <= RARE) | self.vocabulary.unlisted] = np.nan
        return inside + others, values

    def _ranked(self, among: np.ndarray, values: np.ndarray, most: int) -> list[int]:
        """The words with the highest values; equals go alphabetically, whatever the order of rows."""
        words = np.flatnonzero(among)
        if len(words) > most:
            words = words[values[words] >= np.partition(values[words], -most)[-most]]
        ranked = sorted(zip((-values[words]).tolist(), self.names[words], words.tolist(), strict=True))
        return [word for _, _, word in ranked[:most]]
