"""The kind `label`: an answer is one of the declared values, held as its index among them.

The table writer is imported only for a cell that it may have guarded, to keep start-up short.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..errors import Message, Problem, quoted
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers, Kind
from .classes import MOST_LABELS
from .spelling import label_matcher

BLANK, UNDECLARED = -1, -2
_PROBABILITY = r"(?i)-?[01]?[.,]\d+(e-\d+)?|\d(\.\d+)?e-\d+"
_STORED_TYPE = "<i2"


class LabelKind(Kind):
    """Answers are an integer array of shape (items,), with indices into `values`."""

    name = "label"

    def describe(self) -> Message:
        return Message("The allowed labels are %(labels)s.", labels=quoted(self.values))

    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        codes = label_codes(cells, self.values)
        return codes, codes >= 0

    def parse(
        self, table: Table, cells: Column, required: np.ndarray | None = None
    ) -> tuple[Answers, list[Problem]]:
        codes = label_codes(cells, self.values)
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
        return np.array(self.values, object)[answers].tolist()

    def to_bytes(self, answers: Answers) -> bytes:
        return zlib.compress(answers.astype(_STORED_TYPE).tobytes(), 1)

    def from_bytes(self, stored: bytes) -> Answers:
        return np.frombuffer(zlib.decompress(stored), _STORED_TYPE)

    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        return np.arange(len(self.values)), answers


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

    return np.fromiter(map(code, cells), np.int8 if len(labels) < 128 else np.int16, len(cells))
