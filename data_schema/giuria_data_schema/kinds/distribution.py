"""The kind `distribution`: an answer is a probability for each declared value."""

import re
from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np

from ..errors import Message, Problem, quoted
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers
from .decimals import load_numbers, number_in, numbers_in, numbers_of_like_cells, store_numbers
from .flaws import VALID, Flaw, flaw_problems, joined_cells
from .literals import flat_literal
from .per_value import MOST_CHARACTERS, PerValueKind
from .spelling import label_matcher

SUM_TOLERANCE = 0.02
_ROUNDING = 1e-12
_BLANK, _UNREADABLE, _LENGTH, _UNKNOWN, _NO_NUMBER, _RANGE, _SUM, _TOO_LONG, _ABSENT = range(1, 10)
_Checked = tuple[Answers, np.ndarray]
"""Probabilities, and the flaw of each row."""


class DistributionKind(PerValueKind):
    """Answers are a float64 array of shape (items, values), whose rows sum to 1."""

    name = "distribution"
    graded = True
    fewest_values = 2
    keys = ("values", "names", "columns", "ordered", "hierarchy", "absent")

    def describe(self) -> Message:
        if self.columns:
            return Message(
                "The columns %(names)s hold the probabilities of %(labels)s, which sum to 1.",
                names=quoted(self.columns),
                labels=quoted(self.values),
            )
        if len(self.values) == 2:
            return Message(
                "An answer is a list of the probabilities of %(labels)s, which sum to 1, "
                "or the second of them alone.",
                labels=quoted(self.values),
            )
        return Message(
            "An answer is a list of the probabilities of %(labels)s, which sum to 1.",
            labels=quoted(self.values),
        )

    def columns_in(self, table: Table, name: str) -> tuple[str, ...] | None:
        """With two values, the column of the second is enough."""
        columns = super().columns_in(table, name)
        if columns is None and len(self.values) == 2:
            seconds = (table.find(names[1]) for names in self._column_names(name))
            return next(((column,) for column in seconds if column), None)
        return columns

    def restates(self, answers: Answers, others: Answers) -> np.ndarray:
        """The same probabilities, but for rounding, or the certainty of a most probable value."""
        likeliest = answers[np.arange(len(answers)), others.argmax(axis=1)] == answers.max(axis=1)
        return (np.abs(answers - others) <= SUM_TOLERANCE).all(axis=1) | (
            likeliest & (others.max(axis=1) == 1)
        )

    def parse_columns(
        self, table: Table, columns: list[Column], required: np.ndarray | None
    ) -> tuple[Answers, list[Problem]]:
        answers, found = _rescaled(
            np.stack(list(map(numbers_in, columns)), axis=1), np.zeros(len(table), np.int8)
        )
        if not found.any():
            return answers, []
        found[np.any([column.first_bytes() == 0 for column in columns], axis=0)] = _BLANK
        found[np.all(list(map(self.is_absent, columns)), axis=0)] = _ABSENT
        return answers, flaw_problems(table, found, self._flaws(), joined_cells(columns), required)

    def _checked(self, cells: Column) -> _Checked:
        if (order := self._order_in(cells[0]) if len(cells) else None) is not None:
            numbers = numbers_of_like_cells(cells)
            if numbers is not None and numbers.shape[1] == len(self.values):
                return _rescaled(numbers[:, order], np.zeros(len(cells), np.int8))
        spellings, codes = cells.factorised()
        answers, found = _rescaled(*self._read_cells(spellings))
        answers, found = answers[codes], found[codes]
        found[self.is_absent(cells)] = _ABSENT
        return answers, found

    def _order_in(self, cell: str) -> list[int] | None:
        """Where each value stands in a list, or in an object that has them all. Else None."""
        content = flat_literal(cell[:MOST_CHARACTERS])
        if content is None or len(content) != len(self.values):
            return None
        indices = list(
            map(label_matcher(self.values), content) if isinstance(content, dict) else range(len(content))
        )
        wanted = range(len(self.values))
        return list(map(indices.index, wanted)) if set(indices) == set(wanted) else None

    def _read_cells(self, cells: list[str]) -> _Checked:
        """The numbers in each cell, before they are checked."""
        answers = np.zeros((len(cells), len(self.values)))
        found = np.zeros(len(cells), np.int8)
        match = cache(label_matcher(self.values))
        unread: Sequence[int] = range(len(cells))
        if len(self.values) == 2 and cells and set(cells) <= {"0,1", "1,0"}:  # Lists, or decimal commas?
            found[:] = _UNREADABLE
            return answers, found
        if len(self.values) == 2:
            # A 1 may be the value 1 or a probability. It is a probability if any number is no value.
            numbers = numbers_in(cells)
            rows = np.flatnonzero(~np.isnan(numbers))
            if any(match(cells[row]) is None for row in rows):
                answers[rows] = np.stack([1 - numbers[rows], numbers[rows]], axis=1)
                unread = np.flatnonzero(np.isnan(numbers)).tolist()
        for row in unread:
            found[row] = self._read_cell(cells[row], match, answers[row])
        return answers, found

    def _read_cell(self, cell: str, match: Callable[[str], int | None], answer: np.ndarray) -> int:
        """Fills `answer` from a list, an object or a plain label, and returns the cell's flaw."""
        if not cell or len(cell) > MOST_CHARACTERS:
            return _TOO_LONG if cell else _BLANK
        content = flat_literal(cell)
        if content is None and cell[0] in "0123456789." and match(cell) is None:
            content = re.split(r"[\s;|]+" if "." not in cell else r"[\s;|,]+", cell)  # As numpy.savetxt.
        if isinstance(content, dict):
            indices = [index for index in map(match, content) if index is not None]
            if len(set(indices)) < len(content):
                return _UNKNOWN
            for index, number in zip(indices, content.values(), strict=True):
                answer[index] = number_in(number)
        elif content is not None and len(content) == len(self.values):
            answer[:] = list(map(number_in, content))
        elif (certain := match(cell)) is not None:
            answer[certain] = 1
        else:
            return _UNREADABLE if content is None else _LENGTH
        return VALID

    def _flaws(self) -> dict[int, Flaw]:
        fix = self.describe()
        return {
            _BLANK: Flaw("empty-label", Message("The answer is blank"), fix),
            _UNREADABLE: Flaw(
                "not-a-distribution", Message("The answer is neither probabilities nor an allowed label"), fix
            ),
            _LENGTH: Flaw(
                "wrong-length", Message("The list does not have %(size)s entries", size=len(self.values)), fix
            ),
            _UNKNOWN: Flaw("unknown-label", Message("The answer has a value that is not allowed"), fix),
            _NO_NUMBER: Flaw("not-a-number", Message("A probability is not a finite number"), fix),
            _RANGE: Flaw(
                "out-of-range",
                Message("A probability is below 0 or above 1"),
                Message("Turn scores, counts or percentages into probabilities."),
            ),
            _SUM: Flaw(
                "bad-sum",
                Message("The probabilities do not sum to 1, within %(tolerance)s", tolerance=SUM_TOLERANCE),
                Message("Divide each by their sum, and keep enough decimals."),
            ),
            _TOO_LONG: Flaw(
                "long-answer", Message("The answer has over %(limit)s characters", limit=MOST_CHARACTERS), fix
            ),
            _ABSENT: Flaw(
                "absent-answer",
                Message("“Does not apply” has no distance from a distribution"),
                Message("Give every item an answer. Those to which the label does not apply are not scored."),
            ),
        }

    def cells(self, answers: Answers) -> list[str]:
        return list(map(repr, answers.tolist()))

    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        return np.full((count, len(self.values)), 1 / len(self.values))

    def to_bytes(self, answers: Answers) -> bytes:
        return store_numbers(answers)

    def from_bytes(self, stored: bytes) -> Answers:
        return load_numbers(stored).reshape(-1, len(self.values))


def _rescaled(numbers: np.ndarray, found: np.ndarray) -> _Checked:
    """The rows divided by their sums, and the flaws of those not yet `found` faulty. These become uniform."""
    slack = SUM_TOLERANCE + _ROUNDING
    with np.errstate(all="ignore"):
        sums = reduce(np.add, numbers.T)  # Faster than a sum along short rows.
    in_range = (numbers >= -_ROUNDING) & (numbers <= 1 + slack)
    if not in_range.all():
        found[(found == VALID) & ~np.isfinite(numbers).all(axis=1)] = _NO_NUMBER
        found[(found == VALID) & ~in_range.all(axis=1)] = _RANGE
    found[(found == VALID) & (np.abs(sums - 1) > slack)] = _SUM
    numbers[found != VALID] = 1 / numbers.shape[1]
    # Rows that are off only by the rounding of doubles stay, so that written answers read back the same.
    sums[(found != VALID) | (np.abs(sums - 1) <= _ROUNDING)] = 1
    return np.abs(numbers) / sums[:, None], found
