"""Spans that are given away by more than a label: marks in a text, a column of their words, or CoNLL tags."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..kinds import Answers

_LEAST_SPANS = 10
_LEAST_RECALL = 0.5
_LEAST_PRECISION = 0.8
_WORD = re.compile(r"\w+")
_MARK = re.compile(
    r"(?P<tag></?(?P<angled>[A-Za-z][\w-]*)[^<>]{0,60}>|"
    r"\[/?(?P<square>[A-Z_]{2,30})\]|[/|_][BI](?:-[\w-]+)?(?!\S))"
    r"|(?P<sign>[^\w\s.,;:!?'’-])(?P=sign)*|__+"
)
_CAPITALS = re.compile(r"(?<![\w@<\[])(?!URL|RT\b)\w{2,}")
_OPENING = str.maketrans("]})>»”⟧⟩", "[{(<«“⟦⟨")
_ORDINARY_MARKS = frozenset('"«“(#@')
_TAG_MARK = "<…>"


class Marks(NamedTuple):
    """A mark that stands at the ends of this share of the spans, and hardly anywhere else."""

    mark: str
    share: float

    @property
    def is_ordinary(self) -> bool:
        """Whether writers use the mark themselves, as they do quotation marks."""
        return self.mark in _ORDINARY_MARKS


@dataclass(frozen=True, eq=False)
class MarkedTexts:
    """The items' texts, and the gold's (start, end) in each, in characters."""

    texts: Sequence[str]
    spans: Sequence[Sequence[tuple[int, int]]]

    @classmethod
    def of(cls, kind: Any, texts: Sequence[str], answers: Answers) -> MarkedTexts:
        """From the answers of a kind that `needs_texts`."""
        pairs = list(map(kind.character_spans, texts, answers))
        return cls([text for text, _ in pairs], [[span[:2] for span in spans] for _, spans in pairs])

    @cached_property
    def count(self) -> int:
        return sum(map(len, self.spans))

    @cached_property
    def words(self) -> list[set[str]]:
        """The words in each item's spans."""
        return [
            _words(" ".join(text[start:end] for start, end in spans))
            for text, spans in zip(self.texts, self.spans, strict=True)
        ]

    def marks_in(self, cells: Sequence[str]) -> Marks | None:
        """The mark that shows the spans in a text for each item. The offsets may count the marks or not."""
        if self.count < _LEAST_SPANS:
            return None
        occurrences: Counter[str] = Counter()
        at_spans: Counter[tuple[str, bool]] = Counter()
        shown: Counter[tuple[str, bool]] = Counter()
        for cell, spans in zip(cells, self.spans, strict=True):
            for mark, places in _places_of_marks(cell).items():
                occurrences[mark] += len(places)
                for counted in (True, False) if spans else ():
                    reach = _reach(places, counted)
                    at_spans[mark, counted] += len(
                        {reach[end] for span in spans for end in span if end in reach}
                    )
                    shown[mark, counted] += sum(start in reach or end in reach for start, end in spans)
        found = [
            Marks(mark, shown[mark, counted] / self.count)
            for (mark, counted), hits in at_spans.items()
            if hits >= _LEAST_PRECISION * occurrences[mark]
            and shown[mark, counted] >= _LEAST_RECALL * self.count
        ]
        return max(found, key=lambda marks: (not marks.is_ordinary, marks.share), default=None)

    def share_named_by(self, cells: Sequence[str]) -> float:
        """The share of the spans' words that a column lists, or leaves out of the texts, or 0."""
        listed = list(map(_words, cells))
        left_out = [
            words - own if own else set() for words, own in zip(self._text_words, listed, strict=True)
        ]
        return max(map(self._share_chosen, (listed, left_out)))

    def share_in_capitals(self, cells: Sequence[str]) -> float:
        """The share of the spans' words that a column writes in capitals; 0 if that tells little."""
        return self._share_chosen(
            [_words(" ".join(filter(str.isupper, _CAPITALS.findall(cell)))) for cell in cells]
        )

    def _share_chosen(self, chosen: Sequence[set[str]]) -> float:
        """The recall of a choice among each text's words, if it is close to the spans' words, and else 0."""
        hits, size = (
            sum(len(one & other) for one, other in zip(chosen, words, strict=True))
            for words in (self.words, self._text_words)
        )
        if self.count < _LEAST_SPANS or not hits or not size:
            return 0
        total = sum(map(len, self.words))
        precision, recall, chance = hits / size, hits / total, total / sum(map(len, self._text_words))
        is_close = recall >= _LEAST_RECALL and precision + recall >= _LEAST_PRECISION + _LEAST_RECALL
        # Where spans cover most words, any copy of the texts is close to them.
        return recall if is_close and precision >= min(4 * chance, (1 + chance) / 2) > chance else 0

    @cached_property
    def _text_words(self) -> list[set[str]]:
        return list(map(_words, self.texts))


def count_tags(lines: str, types: Sequence[str]) -> int:
    """How many lines of a CoNLL file have a tag other than O, in any column but the first."""
    names = "|".join(map(re.escape, types))
    tag = f"(?:[BIESLU][-_])?(?:{names})" if types else "[BI]"
    count = 0
    for found in re.finditer(rf"(?m)^(\S+)(?:[ \t]+\S+)*?[ \t]+({tag})(?!\S)", lines):
        count += found[1].casefold() != found[2].casefold()  # A lemma may be spelt as a type is.
    return count


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _places_of_marks(text: str) -> dict[str, list[tuple[int, int]]]:
    """The (start, end) of each mark in the text. Pairs go by their opening mark, and all tags by one."""
    places = defaultdict(list)
    for found in _MARK.finditer(text):
        name = found["angled"] or found["square"]
        if name is None or f"/{name}" in text:  # A tag that is never closed stands for a link or a user.
            places[_TAG_MARK if found["tag"] else found[0][:3].translate(_OPENING)].append(found.span())
    return places


def _reach(places: Sequence[tuple[int, int]], counted: bool) -> dict[int, int]:
    """For each offset at which a span's end would touch one of the marks, that mark's index."""
    return {offset: index for index, ends in enumerate(_touching(places, counted)) for offset in ends}


def _touching(places: Sequence[tuple[int, int]], counted: bool) -> Iterator[tuple[int, ...]]:
    removed = 0
    for start, end in places:
        yield (start - 1, start, end, end + 1) if counted else (start - removed,)
        removed += end - start
