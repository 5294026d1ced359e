"""The kind `set`: an answer is any number of the declared values."""

import json
import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ..errors import Message, Problem, quoted
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers
from .flaws import VALID, Flaw, flaw_problems, joined_cells
from .literals import flat_literal
from .per_value import MOST_CHARACTERS, PerValueKind
from .spelling import label_key, label_matcher

_BLANK, _NO_LIST, _UNKNOWN, _INDICATORS, _TOO_LONG, _NO_FLAG = range(1, 7)
FLAGS = {"0": 0, "1": 1, "false": 0, "true": 1, "falso": 0, "vero": 1}
"""What a value's own column may hold, by `label_key`."""


class SetKind(PerValueKind):
    """Answers are a bool array of shape (items, values). In a run, the `absent` value is the empty set."""

    name = "set"
    fewest_values = 2
    keys = ("values", "names", "columns", "hierarchy", "absent", "classes")

    def describe(self) -> Message:
        return Message(
            "An answer is a list of any of %(labels)s, such as %(example)s, or [] for none.",
            labels=quoted(self.values),
            example=json.dumps(self.values[:2], ensure_ascii=False),
        )

    def parse_columns(
        self, table: Table, columns: list[Column], required: np.ndarray | None
    ) -> tuple[Answers, list[Problem]]:
        known = FLAGS if self.absent is None else {label_key(self.absent): 0, **FLAGS}
        flags = np.empty((len(table), len(columns)), np.int8)
        for index, column in enumerate(columns):
            spellings, codes = column.factorised(narrow=True)
            flags[:, index] = np.array([known.get(label_key(cell), -1) for cell in spellings], np.int8)[codes]
        if flags.min(initial=0) == 0:
            return flags == 1, []
        found = np.where((flags < 0).any(axis=1), _NO_FLAG, VALID)
        return flags == 1, flaw_problems(table, found, self._flaws(), joined_cells(columns), required)

    def _checked(self, cells: Column) -> tuple[Answers, np.ndarray]:
        """The answers and each cell's flaw. Each distinct cell is read once."""
        spellings, codes = cells.factorised(narrow=True)
        answers = np.zeros((len(spellings), len(self.values)), bool)
        found = np.zeros(len(spellings), np.int8)
        match = cache(label_matcher(self.values))
        for row, cell in enumerate(spellings):
            found[row], indices = self._indices(cell, match)
            answers[row, indices] = True
        return answers[codes], found[codes]

    def _indices(self, cell: str, match: Callable[[str], int | None]) -> tuple[int, list[int]]:
        """The cell's flaw, and the indices of its values."""
        if not cell or len(cell) > MOST_CHARACTERS:
            return _TOO_LONG if cell else _BLANK, []
        if self.absent is not None and label_key(cell) == label_key(self.absent):
            return VALID, []
        members = [cell] if cell in self.values else set_members(cell)
        if members is None or (members == [cell] and re.fullmatch(r"\d+,0+", cell)):  # 1, or 1 and 0?
            return _NO_LIST, []
        if len(members) == len(self.values) > 2 and set(map(label_key, members)) <= FLAGS.keys():
            return _INDICATORS, []
        indices = [index for index in map(match, members) if index is not None]
        return (VALID, indices) if len(indices) == len(members) else (_UNKNOWN, [])

    def _flaws(self) -> dict[int, Flaw]:
        fix = self.describe()
        return {
            _BLANK: Flaw("empty-label", Message("The answer is blank"), fix),
            _NO_LIST: Flaw("not-a-list", Message("The answer cannot be read as a list of values"), fix),
            _UNKNOWN: Flaw("unknown-label", Message("The answer has a value that is not allowed"), fix),
            _INDICATORS: Flaw(
                "indicators", Message("The list has a 0 or a 1 for each value, not their names"), fix
            ),
            _TOO_LONG: Flaw(
                "long-answer", Message("The answer has over %(limit)s characters", limit=MOST_CHARACTERS), fix
            ),
            _NO_FLAG: Flaw(
                "not-0-or-1",
                Message("A value's column holds neither 0 nor 1"),
                Message("Write 1 where the value applies, and 0 where it does not."),
            ),
        }

    def cells(self, answers: Answers) -> list[str]:
        distinct, (indices,) = self.factorise(answers)
        values = np.array(self.values, object)
        written = [json.dumps(values[row].tolist(), ensure_ascii=False) for row in distinct]
        return np.array(written, object)[indices].tolist()

    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        # Each value alone, then the first two, then none.
        patterns = np.eye(len(self.values) + 2, len(self.values), dtype=bool)
        patterns[-2, :2] = True
        return patterns[np.arange(count) % len(patterns)]

    def to_bytes(self, answers: Answers) -> bytes:
        return zlib.compress(np.packbits(answers, axis=1).tobytes(), 1)

    def from_bytes(self, stored: bytes) -> Answers:
        packed = np.frombuffer(zlib.decompress(stored), np.uint8).reshape(-1, (len(self.values) + 7) // 8)
        return np.unpackbits(packed, axis=1, count=len(self.values)).view(bool)


def set_members(cell: str) -> list[str] | None:
    """The texts in a list, or in a cell parted by bars. None for a broken list or an object."""
    members = flat_literal(cell)
    if members is None and cell[0] not in "[{":
        return [member.strip() for member in cell.split("|")]
    if members == {}:
        return []
    return members if isinstance(members, list) else None
