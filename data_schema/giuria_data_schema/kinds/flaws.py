"""Turns a code for what is wrong with each row into problems with their lines."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Message, Problem
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers, Kind

VALID = 0


class Flaw(NamedTuple):
    """One way in which a cell holds no answer. The cause has no full stop, since a count follows it."""

    code: str
    cause: Message
    fix: Message


class CheckedKind(Kind):
    """A kind that reads all of a column's cells at once, and gives each a code for its flaw."""

    @abstractmethod
    def _checked(self, cells: Column) -> tuple[Answers, np.ndarray]:
        """The answers, and for each cell VALID or a key of `_flaws`."""

    @abstractmethod
    def _flaws(self) -> dict[int, Flaw]:
        """The ways in which a cell can hold no answer, by their codes."""

    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        answers, found = self._checked(Column.of(cells))
        return answers, found == VALID

    def parse(
        self,
        table: Table,
        cells: Column,
        required: np.ndarray | None = None,
        texts: Sequence[str] | None = None,
    ) -> tuple[Answers, list[Problem]]:
        answers, found = self._checked(cells)
        return answers, flaw_problems(table, found, self._flaws(), cells, required)


def flaw_problems(
    table: Table, found: np.ndarray, flaws: Mapping[int, Flaw], shown: Column, required: np.ndarray | None
) -> list[Problem]:
    """A problem for each key of `flaws` that `found` has in a required row, with examples from `shown`."""
    if required is not None:
        found = np.where(required, found, VALID)
    if not found.any():
        return []
    problems = []
    for key, (code, cause, fix) in flaws.items():
        if len(rows := np.flatnonzero(found == key)):
            counted = Message("%(cause)s (rows: %(count)s).", cause=cause, count=len(rows))
            problems.append(table.problem(code, counted, fix, rows, shown if shown[rows[0]] else None))
    return problems


def joined_cells(columns: list[Column]) -> Column:
    """Each row's cells as one text, to show in a message."""
    return Column.of("; ".join(row) if any(row) else "" for row in zip(*columns, strict=True))
