"""The kind `label`: an answer is one of the declared values, held as its index among them.

The table writer is imported only for a cell that it may have guarded, to keep start-up short.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..errors import Message, Problem, excerpt, quoted
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers, Kind
from .classes import MOST_LABELS
from .spelling import label_matcher

BLANK, UNDECLARED = -1, -2
_PROBABILITY = r"(?i)-?[01]?[.,]\d+(e-\d+)?|\d(\.\d+)?e-\d+"
_STORED_TYPE = "<i2"


class LabelKind(Kind):
    """Answers are an integer array of shape (items,), with indices into `values`.

    Two more codes are only in runs, and always wrong: `absent_code` and `unreadable_code`.
    """

    name = "label"
    fewest_values = 2
    keys = ("values", "names", "ordered", "constraints", "hierarchy", "absent", "classes", "invalid")

    @property
    def absent_code(self) -> int:
        return len(self.values)

    @property
    def unreadable_code(self) -> int:
        return len(self.values) + 1

    @property
    def _allowed(self) -> tuple[str, ...]:
        return self.values if self.absent is None else (*self.values, self.absent)

    def describe(self) -> Message:
        return Message("The allowed labels are %(labels)s.", labels=quoted(self._allowed))

    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        codes = label_codes(cells, self._allowed)
        return codes, codes >= 0

    def parse(
        self,
        table: Table,
        cells: Column,
        required: np.ndarray | None = None,
        texts: Sequence[str] | None = None,
    ) -> tuple[Answers, list[Problem]]:
        codes = label_codes(cells, self._allowed)
        # A column without one readable label is the wrong column or the wrong spelling, not a poor run.
        if self.invalid == "wrong" and codes.max(initial=BLANK) >= 0:
            codes[codes < 0] = self.unreadable_code
        if required is not None:
            codes[~required] = 0
        return codes, self.problems(table, cells, codes)

    def problems(self, table: Table, cells: Column, codes: np.ndarray) -> list[Problem]:
        """The problems of the cells to which `label_codes` gave no label."""
        if not len(codes) or codes.min() >= 0:
            return []
        problems = []
        fix = self.describe() if self.values else None
        if len(blank := np.flatnonzero(codes == BLANK)):
            cause = Message("The label is empty (rows: %(count)s).", count=len(blank))
            problems.append(table.problem("empty-label", cause, fix, blank))
        if len(rows := np.flatnonzero(codes == UNDECLARED)):
            if all(re.fullmatch(_PROBABILITY, cell) for cell in cells.take(rows[:200])):
                cause = Message(
                    "These look like probabilities, not labels (rows: %(count)s).", count=len(rows)
                )
                fix = Message(
                    "Turn each into one of the allowed labels: %(labels)s.", labels=quoted(self.values)
                )
                problems.append(table.problem("probabilities", cause, fix, rows, cells))
            else:
                cause = Message("The label is not one of those allowed (rows: %(count)s).", count=len(rows))
                problems.append(table.problem("unknown-label", cause, fix, rows, cells))
        return problems

    def cells(self, answers: Answers) -> list[str]:
        return np.array([*self.values, self.absent or "", ""], object)[answers].tolist()

    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        return np.arange(count) % len(self.values)

    def notes(self, answers: Answers) -> list[Message]:
        notes = []
        if count := int(np.count_nonzero(answers == self.unreadable_code)):
            notes.append(
                Message(
                    "Some labels are unreadable, and count as wrong (%(count)s of %(total)s).",
                    count=count,
                    total=len(answers),
                )
            )
        if count := int(np.count_nonzero(answers == self.absent_code)):
            notes.append(
                Message(
                    "Some items have “%(value)s” (%(count)s of %(total)s), "
                    "which is wrong wherever the label applies.",
                    value=excerpt(self.absent or ""),
                    count=count,
                    total=len(answers),
                )
            )
        return notes

    def to_bytes(self, answers: Answers) -> bytes:
        return zlib.compress(answers.astype(_STORED_TYPE).tobytes(), 1)

    def from_bytes(self, stored: bytes) -> Answers:
        return np.frombuffer(zlib.decompress(stored), _STORED_TYPE)

    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        plain = self.absent is None and self.invalid == "refuse"
        return np.arange(len(self.values) if plain else self.unreadable_code + 1), answers


def label_codes(cells: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """For each cell the index of its label, or BLANK, or UNDECLARED."""
    if isinstance(cells, Column) and len(cells.data) < 3 * len(cells):  # Labels such as 0 and 1.
        spellings, codes = cells.factorised(narrow=True)
        return label_codes(spellings, labels)[codes]
    match = label_matcher(labels)

    @lru_cache(maxsize=4 * MOST_LABELS)
    def code(cell: str) -> int:
        if not cell:
            return BLANK
        index = match(cell)
        if index is None and cell.startswith("'"):
            from ..tables.writing import unguarded_text

            index = match(unguarded_text(cell))
        return UNDECLARED if index is None else index

    return np.fromiter(map(code, cells), np.int8 if len(labels) < 127 else np.int16, len(cells))
