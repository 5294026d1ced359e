"""What sets and distributions share: an entry for each value, in one cell or in one column a value."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt, quoted, refuse
from ..tables.cells import Column
from ..tables.column_names import name_key
from ..tables.table import Table
from .base import Answers, factorise_keys
from .flaws import CheckedKind

MOST_CHARACTERS = 100_000
"""The longest cell that is read as one answer."""


@dataclass(frozen=True, kw_only=True)
class PerValueKind(CheckedKind):
    """Answers have the shape (items, values)."""

    spreads_over_columns = True

    columns: tuple[str, ...] = ()
    """The declared column of each value."""

    @abstractmethod
    def parse_columns(
        self, table: Table, columns: list[Column], required: np.ndarray | None
    ) -> tuple[Answers, list[Problem]]:
        """As `parse`, from one column for each value."""

    def written_columns(self, name: str) -> tuple[str, ...]:
        return self.columns or (name,)

    def _column_names(self, name: str) -> list[Sequence[str]]:
        """The ways to name one column a value, the likeliest first."""
        prefixes = ("", f"{name}_", f"{name}.", f"{name}:", "p_", "prob_")
        by_value = [[prefix + value for value in self.values] for prefix in prefixes]
        return [self.columns, *by_value] if self.columns else [*by_value]

    def value_columns(self, table: Table, name: str) -> tuple[str, ...] | None:
        """The table's column for each value, if it has them all."""
        keys = set(map(name_key, table.header))
        for names in self._column_names(name):
            if names and all(name_key(column) in keys for column in names):
                return tuple(table.find(column) or column for column in names)
        return None

    def columns_in(self, table: Table, name: str) -> tuple[str, ...] | None:
        if self.columns and all(map(table.find, self.columns)):
            return self.value_columns(table, name)
        return super().columns_in(table, name) or self.value_columns(table, name)

    def needs_named_columns(self, table: Table, name: str) -> bool:
        """True if some values have a column, so that the others lack theirs."""
        keys = set(map(name_key, table.header))
        return any(name_key(column) in keys for names in self._column_names(name) for column in names)

    def missing_columns(self, table: Table, name: str) -> Refusal:
        keys = set(map(name_key, table.header))
        lacking = min(
            (
                [column for column in names if name_key(column) not in keys]
                for names in self._column_names(name)
            ),
            key=len,
        )
        if len(lacking) == len(self.values):
            cause = Message("There is no column called “%(name)s”.", name=excerpt(name))
        else:
            cause = Message("Some values have no column: %(names)s.", names=quoted(lacking))
        fix = Message(
            "Give the answers in a column called “%(label)s”, or in the columns %(names)s.",
            label=excerpt(name),
            names=quoted(self.columns or self.values),
        )
        return refuse("missing-column", cause, fix, source=table.name)

    def read(
        self, table: Table, name: str, required: np.ndarray | None = None, texts: Sequence[str] | None = None
    ) -> tuple[Answers, list[Problem]]:
        columns = self.columns_in(table, name)
        if columns is None:
            raise self.missing_columns(table, name)
        if len(columns) == 1 and (len(self.values) > 1 or not self.columns):
            return self.parse(table, table.column(columns[0]), required)
        return self.parse_columns(table, list(map(table.column, columns)), required)

    def write(self, answers: Answers, name: str) -> dict[str, list[str]]:
        if not self.columns:
            return super().write(answers, name)
        numbers = answers.astype(int) if answers.dtype == bool else answers
        return {
            column: list(map(repr, cells))
            for column, cells in zip(self.columns, numbers.T.tolist(), strict=True)
        }

    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        if answers[0].dtype == bool and len(self.values) < 63:
            return factorise_keys(answers, [own @ (1 << np.arange(len(self.values))) for own in answers])
        # Hashes sort much faster than rows. The rows themselves are the keys only if two hashes collide.
        distinct, indices = factorise_keys(answers, list(map(_row_hashes, answers)))
        if all(
            np.array_equal(distinct.take(at, axis=0), own) for own, at in zip(answers, indices, strict=True)
        ):
            return distinct, indices
        size = answers[0].itemsize * len(self.values)
        return factorise_keys(answers, [np.ascontiguousarray(own).view(f"V{size}")[:, 0] for own in answers])


def _row_hashes(answers: Answers) -> np.ndarray:
    hashes = np.zeros(len(answers), np.uint64)
    for column in answers.astype(float, copy=False).T:
        hashes ^= column.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
