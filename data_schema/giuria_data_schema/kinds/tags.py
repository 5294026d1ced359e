"""The kind `tags`: one IOB tag for each token of an item."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np

from ..errors import Message, quoted
from ..tables.cells import Column
from ..tables.conll import NO_TAG, conll_text
from .base import Answers
from .sequences import Answer, SequenceKind, Span, TypeIndex, Unreadable, json_texts, listed

MOST_TOKENS = 100_000
"""In one answer."""
UNKNOWN_TOKEN = "_"
"""Stands for each token of a gold that has tags alone."""
_TAG = re.compile(r"([BI])(?:-(.+))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[ESLU](-.+)?")
_TOKEN = re.compile(r"[^ \t\r\n\0]+")
_IN_TOKEN = bytes(byte not in b" \t\r\n\0" for byte in range(256))


def tokens(text: str) -> list[str]:
    """An item's tokens. Its text has spaces, tabs or line ends between them, or is a list of them."""
    if text.startswith(('["', "['")) and (entries := listed(text)):
        return list(map(str, entries))
    return text.split() if text.isprintable() else _TOKEN.findall(text)


def token_counts(texts: Column) -> np.ndarray:
    """The number of `tokens` in each text."""
    in_token = np.frombuffer(texts.data.translate(_IN_TOKEN), bool)
    last_bytes = np.flatnonzero(in_token[:-1] > in_token[1:])
    counts = np.diff(np.searchsorted(last_bytes, texts.starts))
    second_bytes = np.frombuffer(texts.data, np.uint8)[texts.starts[:-1] + 1]
    for row in np.flatnonzero((texts.first_bytes() == ord("[")) & (second_bytes != ord(" "))).tolist():
        counts[row] = len(tokens(texts[row]))
    return counts


class TagsKind(SequenceKind):
    """Each answer is a tuple with a code a token: 0 is O, 1 + 2t is B of the type t, and 2 + 2t is its I."""

    name = "tags"
    width = 1
    reads_conll = True

    @property
    def tags(self) -> tuple[str, ...]:
        """The name of each code."""
        suffixes = [f"-{value}" for value in self.values] or [""]
        return ("O", *(prefix + suffix for suffix in suffixes for prefix in "BI"))

    def describe(self) -> Message:
        return Message(
            "An answer has one tag for each token: a list in a cell, or a CoNLL file with a token and its "
            "tag on each line and a blank line after each item. The tags are %(tags)s.",
            tags=quoted(self.tags, 41),
        )

    def cells(self, answers: Answers) -> list[str]:
        names = json_texts(self.tags)
        return ["[" + ", ".join(map(names.__getitem__, answer)) + "]" for answer in answers]

    def conll(self, answers: Answers, texts: Sequence[str]) -> str:
        """The answers as a CoNLL file, beside the tokens of their texts."""
        names = [tag.replace(" ", "\xa0") for tag in self.tags]  # Which is matched as a space.
        return conll_text(map(tokens, texts), ([names[code] for code in answer] for answer in answers))

    def empty(self, text: str | None) -> Answer:
        return (0,) * len(tokens(text or ""))

    def stand_in_texts(self, gold: Answers) -> Sequence[str]:
        return [" ".join(UNKNOWN_TOKEN * len(answer)) for answer in gold]

    def spans(self, answer: Answer) -> list[Span]:
        return [(start, end, type) for _, start, end, type in self.span_rows(self.pack([answer])).tolist()]

    def span_rows(self, answers: Answers) -> np.ndarray:
        """As conlleval reads tags: an I starts a span too, unless it follows a tag of its type."""
        items, positions, codes = self.tagged_tokens(answers)
        types = (codes - 1) // 2
        goes_on = np.zeros(len(codes) + 1, bool)
        goes_on[1:-1] = (np.diff(items) == 0) & (np.diff(positions) == 1) & (np.diff(types) == 0)
        goes_on[:-1] &= codes % 2 == 0
        first, last = np.flatnonzero(~goes_on[:-1]), np.flatnonzero(~goes_on[1:])
        return np.column_stack((items[first], positions[first], positions[last] + 1, types[first]))

    def tagged_tokens(self, answers: Answers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each token whose tag is not O: its item, its position in the item and its code."""
        codes = self.flattened(answers)
        starts = np.fromiter(accumulate(map(len, answers), initial=0), np.intp, len(answers) + 1)
        tagged = np.flatnonzero(codes)
        items = np.searchsorted(starts, tagged, "right") - 1
        return items, tagged - starts[items], codes[tagged].astype(np.intp)

    def flattened(self, answers: Answers) -> np.ndarray:
        if len(self.values) < 128:  # Several times as fast.
            return np.frombuffer(b"".join(map(bytes, answers)), np.uint8)
        return np.fromiter(chain.from_iterable(answers), np.int32)

    def character_spans(self, text: str, answer: Answer) -> tuple[str, list[Span]]:
        words = tokens(text)
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        spans = [(starts[start], starts[end] - 1, type) for start, end, type in self.spans(answer)]
        return " ".join(words), spans

    def cell_reader(self, type_index: TypeIndex) -> Callable[[str], Answer]:
        @lru_cache(maxsize=1 << 14)
        def code(tag: str) -> int:
            if tag in ("O", "o"):
                return 0
            if found := _TAG.fullmatch(tag):
                return 2 * type_index(found[2]) + (1 if found[1] in "Bb" else 2)
            if tag in (NO_TAG, ""):
                raise Unreadable("missing-tag", "")
            raise Unreadable("other-scheme" if _OTHER_SCHEME.fullmatch(tag) else "broken-tag", tag)

        def read(cell: str) -> Answer:
            tags = _written_tags(cell)
            if len(tags) > MOST_TOKENS:
                raise Unreadable("too-many-tags", cell)
            try:
                return tuple(map(code, tags))
            except Unreadable as flaw:
                raise Unreadable(flaw.code, flaw.example, _first_unreadable(tags, code)) from None

        return read

    def misfits(
        self, distinct: Answers, codes: np.ndarray, texts: Column
    ) -> Iterator[tuple[int, Unreadable]]:
        found, wanted = np.fromiter(map(len, distinct), np.intp, len(distinct))[codes], token_counts(texts)
        for row in np.flatnonzero(found != wanted).tolist():
            yield row, Unreadable("tag-count", f"{found[row]} ≠ {wanted[row]}")

    def explain(self, code: str, count: int) -> tuple[Message, Message]:
        allowed = Message("The tags are %(tags)s.", tags=quoted(self.tags, 41))
        explanations = {
            "not-tags": (
                Message("The answer is not a list of tags (rows: %(count)s).", count=count),
                self.describe(),
            ),
            "broken-tag": (Message("The tag is not an IOB tag (items: %(count)s).", count=count), allowed),
            "missing-type": (Message("The tag has no type (items: %(count)s).", count=count), allowed),
            "missing-tag": (
                Message("The token has no tag (items: %(count)s).", count=count),
                Message("Give every token a tag, which is O outside the spans."),
            ),
            "other-scheme": (
                Message("The tag belongs to another scheme than IOB (items: %(count)s).", count=count),
                Message("Write B in place of S and U, and I in place of E and L."),
            ),
            "tag-count": (
                Message(
                    "The number of tags is not the item's number of tokens (rows: %(count)s).", count=count
                ),
                Message("Give one tag for each token as it was given, and none for sub-words or padding."),
            ),
            "too-many-tags": (
                Message(
                    "The answer has more than the limit of %(limit)s tags (rows: %(count)s).",
                    limit=MOST_TOKENS,
                    count=count,
                ),
                Message("In a CoNLL file, leave a blank line after each item."),
            ),
        }
        return explanations.get(code) or super().explain(code, count)


def _written_tags(cell: str) -> list[str]:
    """The tags in a list, or between spaces."""
    if cell[0] not in "[(" or cell[-1] not in "])":
        return tokens(cell)
    entries = listed(cell)
    if entries is None:
        raise Unreadable("not-tags", cell)
    return list(map(str, entries))


def _first_unreadable(tags: Sequence[str], code: Callable[[str], int]) -> int:
    for position, tag in enumerate(tags):
        try:
            code(tag)
        except Unreadable:
            return position
    return 0
