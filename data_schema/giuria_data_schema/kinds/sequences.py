"""What the kinds `spans` and `tags` share: an answer is a tuple that marks parts of its item's text."""

from __future__ import annotations

import json
import re
import zlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, count, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..errors import SHOWN, Message, Problem, excerpt, quoted
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers, Kind
from .spelling import label_key, label_matcher

Answer = tuple[Any, ...]
Span = tuple[int, int, int]
"""The start, the end (excluded) and the index of the type, which is 0 in a kind without types."""
TypeIndex = Callable[[str | None], int]
"""From a type as it is written, or None if none is, to its index. Raises Unreadable."""
_STORED_TYPE = "<i4"
_DECODE = json.JSONDecoder().raw_decode


class Unreadable(Exception):
    """Why a cell is no answer: a problem's code, the text to show, and the position of the token at fault."""

    def __init__(self, code: str, example: str = "", token: int = 0) -> None:
        super().__init__(code, example, token)
        self.code, self.example, self.token = code, example, token


class Piece(NamedTuple):
    """A stretch of a text, and the types of the gold and run spans over it. An untyped span's type is ""."""

    text: str
    gold: tuple[str, ...]
    run: tuple[str, ...]


class SequenceKind(Kind):
    """Answers are an object array [item] of tuples. `values` are the types, and may be empty.

    In a run, the `absent` value is the answer that marks nothing.
    """

    needs_texts = True
    width: ClassVar[int]
    """How many integers each entry of an answer has."""

    @abstractmethod
    def cell_reader(self, type_index: TypeIndex) -> Callable[[str], Answer]:
        """A function from a filled cell to its answer, which raises Unreadable."""

    @abstractmethod
    def misfits(
        self, distinct: Answers, codes: np.ndarray, texts: Column
    ) -> Iterator[tuple[int, Unreadable]]:
        """Each row whose answer, `distinct[codes[row]]`, cannot be one for its text, and why."""

    @abstractmethod
    def empty(self, text: str | None) -> Answer:
        """The answer that marks nothing in the text."""

    @abstractmethod
    def spans(self, answer: Answer) -> list[Span]:
        """The spans that one answer marks, in characters for spans and in tokens for tags."""

    @abstractmethod
    def span_rows(self, answers: Answers) -> np.ndarray:
        """All the answers' `spans` as an array [span, 4] of item, start, end and type."""

    @abstractmethod
    def flattened(self, answers: Answers) -> np.ndarray:
        """All the answers' integers, one after another."""

    @abstractmethod
    def character_spans(self, text: str, answer: Answer) -> tuple[str, list[Span]]:
        """The text as it is shown, and the answer's spans in its characters."""

    @staticmethod
    def pack(answers: Iterable[Answer]) -> Answers:
        """The array of these tuples."""
        return np.fromiter(answers, object)

    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        spellings, codes = Column.of(cells).factorised()
        distinct, flaws, _ = self._read(spellings)
        return distinct[codes], ~np.isin(codes, list(flaws))

    def parse(
        self,
        table: Table,
        cells: Column,
        required: np.ndarray | None = None,
        texts: Sequence[str] | None = None,
    ) -> tuple[Answers, list[Problem]]:
        spellings, codes = cells.factorised()
        distinct, flaw_of_code, absent = self._read(spellings)
        answers = distinct[codes]
        is_unread = np.zeros(len(spellings), bool)
        is_unread[[*flaw_of_code, *absent]] = True
        unread = np.flatnonzero(is_unread[codes]).tolist()
        flaws = {row: flaw_of_code[codes[row]] for row in unread if codes[row] in flaw_of_code}
        if texts is not None:
            misfits = self.misfits(distinct, codes, Column.of(texts))
            flaws |= {row: flaw for row, flaw in misfits if not is_unread[codes[row]]}
            for row in {*unread, *flaws}:
                answers[row] = self.empty(texts[row])
        by_code: dict[str, list[tuple[int, Unreadable]]] = defaultdict(list)
        for row in sorted(flaws):
            if required is None or required[row]:
                by_code[flaws[row].code].append((row, flaws[row]))
        problems = [self._problem(table, code, rows) for code, rows in by_code.items()]
        return answers, problems or self.column_problems(table, cells, answers)

    def column_problems(self, table: Table, cells: Column, answers: Answers) -> list[Problem]:
        """The problems of a column whose cells are each valid."""
        return []

    def _read(self, cells: Sequence[str]) -> tuple[Answers, dict[int, Unreadable], list[int]]:
        """The cells' answers; by index, why some cells hold none; and the indices of the `absent` value."""
        read_cell = self.cell_reader(self._type_index())
        absent_key = None if self.absent is None else label_key(self.absent)
        answers: list[Answer] = [()] * len(cells)
        flaws, absent = {}, []
        for index, cell in enumerate(cells):
            if absent_key is not None and label_key(cell) == absent_key:
                absent.append(index)
            elif not cell:
                flaws[index] = Unreadable("empty-answer")
            else:
                try:
                    answers[index] = read_cell(cell)
                except Unreadable as flaw:
                    flaws[index] = Unreadable(*flaw.args)  # Without the traceback, which keeps its frames.
        return self.pack(answers), flaws, absent

    def _type_index(self) -> TypeIndex:
        """The matcher of one column's types. Without declared types, the column may use one of any name."""
        match = label_matcher(self.values)
        first_seen: list[str] = []

        @lru_cache(maxsize=1 << 14)
        def type_index(name: str | None) -> int:
            if name is None:
                if len(self.values) > 1:
                    raise Unreadable("missing-type")
                return 0
            if not self.values:
                first_seen[:] = first_seen or [label_key(name)]
                if label_key(name) != first_seen[0]:
                    raise Unreadable("undeclared-types", name)
                return 0
            if (index := match(name)) is None:
                raise Unreadable("unknown-type", name)
            return index

        return type_index

    @classmethod
    def types_in(cls, cells: Sequence[str]) -> tuple[str, ...]:
        """The types that the cells use, sorted, for a gold that declares none."""
        types: dict[str, str] = {}

        @lru_cache(maxsize=1 << 14)
        def note(name: str | None) -> int:
            if name is not None:
                types.setdefault(label_key(name), name)
            return 0

        read_cell = cls().cell_reader(note)
        for cell in filter(None, dict.fromkeys(cells)):
            with suppress(Unreadable):
                read_cell(cell)
        return tuple(sorted(types.values()))

    def _problem(self, table: Table, code: str, rows: Sequence[tuple[int, Unreadable]]) -> Problem:
        lines = (table.line(row) + flaw.token * table.layout.token_lines for row, flaw in rows[:SHOWN])
        examples = list(dict.fromkeys(flaw.example for _, flaw in rows[:1000] if flaw.example))
        cause, fix = self.explain(code, len(rows))
        shown = tuple(map(excerpt, examples[:SHOWN]))
        return Problem(code, cause, fix, len(rows), tuple(dict.fromkeys(lines)), shown)

    def explain(self, code: str, count: int) -> tuple[Message, Message]:
        """The cause and the fix of a problem that `count` items have."""
        if code == "unknown-type":
            cause = Message("The type is not one of those allowed (items: %(count)s).", count=count)
            return cause, Message("The types are %(types)s.", types=quoted(self.values))
        if code == "undeclared-types":
            cause = Message("Several types are used, but the task has none (items: %(count)s).", count=count)
            return cause, Message("Leave the types out. An organiser can list them as the label's “values”.")
        return Message("The answer is blank (rows: %(count)s).", count=count), self.describe()

    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        return self.pack(map(self.empty, [None] * count if texts is None else texts))

    def to_bytes(self, answers: Answers) -> bytes:
        """Compressed 32-bit integers: the number of items, each answer's length, then all their entries."""
        numbers = np.concatenate(([len(answers), *map(len, answers)], self.flattened(answers)))
        return zlib.compress(numbers.astype(_STORED_TYPE).tobytes(), 1)

    def from_bytes(self, stored: bytes) -> Answers:
        numbers = np.frombuffer(zlib.decompress(stored), _STORED_TYPE)
        lengths, entries = numbers[1 : 1 + numbers[0]].tolist(), numbers[1 + numbers[0] :].tolist()
        if self.width > 1:
            entries = list(zip(*[iter(entries)] * self.width, strict=True))
        return self.pack(tuple(entries[low:high]) for low, high in pairwise(accumulate(lengths, initial=0)))

    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        first_seen: dict[Answer, int] = defaultdict(count().__next__)
        indices = [np.fromiter(map(first_seen.__getitem__, part), np.intp, len(part)) for part in answers]
        distinct = list(first_seen)
        order = np.array(sorted(range(len(distinct)), key=distinct.__getitem__), np.intp)
        ranks = np.argsort(order)
        return self.pack(distinct)[order], [ranks[part] for part in indices]

    def notes(self, answers: Answers) -> list[Message]:
        if any(map(any, answers)):
            return []
        return [Message("The run marks nothing in any item.")]

    def marked(self, text: str, gold: Answer, run: Answer) -> list[Piece]:
        """The text cut wherever a gold or a run span starts or ends. The pieces join up to the whole text."""
        (shown, gold_spans), (_, run_spans) = (
            self.character_spans(text, gold),
            self.character_spans(text, run),
        )
        edges = {min(edge, len(shown)) for span in (*gold_spans, *run_spans) for edge in span[:2]}
        cuts = sorted({0, len(shown), *edges})
        sides = (self._types_over(cuts, spans) for spans in (gold_spans, run_spans))
        return list(map(Piece, (shown[low:high] for low, high in pairwise(cuts)), *sides))

    def _types_over(self, cuts: Sequence[int], spans: Sequence[Span]) -> list[tuple[str, ...]]:
        """For the stretch that starts at each of the `cuts`, the types of the spans that cover it."""
        over: list[tuple[str, ...]] = [()] * len(cuts)
        for type in sorted({span[2] for span in spans}):
            starts, ends = np.sort([span[:2] for span in spans if span[2] == type], axis=0).T
            is_open = np.searchsorted(starts, cuts, "right") > np.searchsorted(ends, cuts, "right")
            for cut in np.flatnonzero(is_open).tolist():
                over[cut] += (self.values[type] if self.values else "",)
        return over


def json_texts(names: Iterable[str]) -> list[str]:
    """Each name as a JSON string."""
    return [json.dumps(name, ensure_ascii=False) for name in names]


def listed(cell: str) -> Sequence[Any] | None:
    """The entries of a list, perhaps nested, written as JSON or as Python and NumPy print it; else None."""
    try:
        entries, end = _DECODE(cell)
    except (ValueError, RecursionError):
        end = -1
    if end != len(cell):
        try:
            entries = json.loads(_as_json(cell))
        except (ValueError, RecursionError):
            return None
    return entries if type(entries) is list else None


_PRINTED = (
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
    r"|(?:np\.\w++|tensor)\(([-+.\de]++|'[^'\\]*+')\)"
    r"|(?:set)?+(\()|(\))"
    r"|([-+\w.]++)|([\[\]{}:])|[\s,]++|(.)"
)
"""The parts of a printed value: a string, a NumPy scalar, either parenthesis, a word, a mark, or a stray."""
_WORDS = {"None": "null", "True": "true", "False": "false"}


def _as_json(printed: str) -> str:
    """A list as Python or NumPy prints it, rewritten as JSON. Raises ValueError for a stray character."""
    if re.fullmatch(r"\{[\d, ]+\}", printed):  # A set of offsets.
        printed = f"[{printed[1:-1]}]"
    printed = re.sub(r"(?:array|tensor)\((\[[^()]*\])(?:,[^][()]*+)?\)", r"\1", printed)
    parts = [""]
    for found in re.finditer(_PRINTED, printed):
        string, scalar, opening, closing, word, mark, stray = found.groups("")
        if stray:
            raise ValueError(stray)
        part = string or scalar or _WORDS.get(word, word) or mark or "[" * len(opening) + "]" * len(closing)
        if part[:1] == "'":
            part = json.dumps(re.sub(r"\\(.)", r"\1", part[1:-1]))
        elif word and not re.fullmatch(r"null|true|false|-?\d+(\.\d+)?(e[-+]?\d+)?", part):
            part = json.dumps(part.removesuffix("."))  # A bare tag or type, or NumPy's 3. for 3.0.
        if part:
            needs_comma = part not in ("]", "}", ":") and parts[-1] not in ("", "[", "{", ":")
            parts += [",", part] if needs_comma else [part]
    return "".join(parts)
