"""The interface of a kind of answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt, quoted, refuse
from ..tables.cells import Column
from ..tables.table import Table
from .spelling import label_key, match_label

Answers = np.ndarray
"""One answer for each item, along the first axis. Only their kind knows what the entries mean."""
Invalid = Literal["refuse", "wrong"]


@dataclass(frozen=True)
class Kind(ABC):
    """Reads, writes and stores answers. Gold and runs go through the same methods, one at a time.

    `name` in a method is the label's name. `texts` holds a text for each row, where the kind `needs_texts`.
    """

    name: ClassVar[str]
    needs_texts: ClassVar[bool] = False
    """Answers refer to the items' texts, which must then never be trimmed."""
    spreads_over_columns: ClassVar[bool] = False
    """Whether a table may hold the answers as one column a value."""
    reads_conll: ClassVar[bool] = False
    """Its gold, training data, items and runs may be CoNLL files."""
    graded: ClassVar[bool] = False
    """Answers are real numbers, so a run's column of probabilities may be its prediction."""
    fewest_values: ClassVar[int] = 0
    keys: ClassVar[tuple[str, ...]] = ("values", "names", "absent", "classes")
    """The optional keys of a label or a track in task.yaml that this kind takes."""

    values: tuple[str, ...] = ()
    """The declared values that answers are made of, such as the classes of a label."""
    _: KW_ONLY
    ordered: bool = False
    parents: tuple[tuple[str, str], ...] = ()
    """The hierarchy of the values, as (child, parent). A parent need not be a value."""
    absent: str | None = None
    """The cell that means “does not apply”."""
    averaged: tuple[str, ...] = ()
    """The values that averages run over, as they are spelt in `values`. Empty is all of them."""
    invalid: Invalid = "refuse"
    """What becomes of a run with an unreadable label."""

    @abstractmethod
    def describe(self) -> Message:
        """A sentence that tells a participant what a cell may hold."""

    @abstractmethod
    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        """The answers in the cells, and a mask of the cells that hold one. The other answers mean nothing."""

    def is_answer(self, cells: Sequence[str]) -> np.ndarray:
        """A mask of the cells that hold a valid answer."""
        return self.answers(cells)[1]

    @abstractmethod
    def parse(
        self,
        table: Table,
        cells: Column,
        required: np.ndarray | None = None,
        texts: Sequence[str] | None = None,
    ) -> tuple[Answers, list[Problem]]:
        """The answers in a column of the table, and the problems of the cells that hold none.

        With the mask `required`, other rows may hold anything, and their answers mean nothing.
        """

    @abstractmethod
    def cells(self, answers: Answers) -> list[str]:
        """Each answer as text that `parse` reads back."""

    @abstractmethod
    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        """Valid answers for that many items, which know nothing of the gold."""

    @abstractmethod
    def to_bytes(self, answers: Answers) -> bytes:
        """The answers as the site stores them. Every later release must be able to load these bytes."""

    @abstractmethod
    def from_bytes(self, stored: bytes) -> Answers:
        """The answers that `to_bytes` stored."""

    @abstractmethod
    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        """The distinct answers, and for each argument the index of each of its answers among them.

        Their order must not depend on the order of the items or of the arguments.
        """

    def by_label(self, name: str) -> Mapping[str, "Kind"]:
        """The kind of each label that an answer covers."""
        return {name: self}

    def written_columns(self, name: str) -> tuple[str, ...]:
        """The names of the columns that `write` fills."""
        return (name,)

    def columns_in(self, table: Table, name: str) -> tuple[str, ...] | None:
        """The table's columns that hold the answers, or None if it lacks any of them."""
        found = table.find(name)
        return None if found is None else (found,)

    def needs_named_columns(self, table: Table, name: str) -> bool:
        """Whether, where `columns_in` gives None, no other column of a run may be taken for the answers."""
        return False

    def missing_columns(self, table: Table, name: str) -> Refusal:
        """The refusal of a table for which `columns_in` gives None."""
        lacking = [column for column in self.written_columns(name) if table.find(column) is None]
        cause = Message("There is no column called “%(name)s”.", name=excerpt([*lacking, name][0]))
        fix = Message("The columns are %(names)s.", names=quoted(table.header))
        return refuse("missing-column", cause, fix, source=table.name)

    def read(
        self, table: Table, name: str, required: np.ndarray | None = None, texts: Sequence[str] | None = None
    ) -> tuple[Answers, list[Problem]]:
        """As `parse`, from the one or more columns of `columns_in`. Refuses a table without them."""
        return self.parse(table, table.column(name), required, texts)

    def write(self, answers: Answers, name: str) -> dict[str, list[str]]:
        """The cells, by column, that `read` reads back."""
        return {name: self.cells(answers)}

    def applies(self, table: Table, name: str) -> np.ndarray:
        """A mask of the rows that do not hold the `absent` value."""
        mask = np.ones(len(table), bool)
        if self.absent is not None and (columns := self.columns_in(table, name)):
            mask[:] = False
            for column in columns:
                mask |= ~self.is_absent(table.column(column))
        return mask

    def is_absent(self, cells: Column) -> np.ndarray:
        """A mask of the cells that hold the `absent` value."""
        if self.absent is None:
            return np.zeros(len(cells), bool)
        spellings, codes = cells.factorised(narrow=True)
        key = label_key(self.absent)
        return np.array([label_key(cell) == key for cell in spellings], bool)[codes]

    def read_truth(
        self, table: Table, name: str, required: np.ndarray | None = None, texts: Sequence[str] | None = None
    ) -> tuple[Answers, np.ndarray, list[Problem]]:
        """As `read`, for gold and training rows, where no unreadable answer is let through.

        The mask is of the `required` rows to which the label applies. The other answers mean nothing.
        """
        used = self.applies(table, name)
        if required is not None:
            used &= required
        answers, problems = self.for_track(invalid="refuse").read(table, name, used, texts)
        return answers, used, problems

    @classmethod
    def types_in(cls, cells: Sequence[str]) -> tuple[str, ...]:
        """The values that a gold's cells use, for a kind whose values need not be declared."""
        return ()

    def for_track(self, classes: Sequence[str] = (), invalid: Invalid = "refuse") -> Self:
        """The kind with a track's settings. Those of `classes` that are not among `values` are ignored."""
        chosen = {match_label(value, self.values) for value in classes}
        averaged = tuple(value for index, value in enumerate(self.values) if index in chosen)
        return replace(self, averaged=averaged, invalid=invalid)

    def equal(self, one: Answers, other: Answers) -> np.ndarray:
        """A mask of the items that have the same answer in both."""
        same = np.asarray(one == other, bool)
        return np.asarray(same.all(axis=1)) if same.ndim > 1 else same

    def restates(self, answers: Answers, others: Answers) -> np.ndarray:
        """A mask of the items on which `others` add nothing to `answers`, as a run's second column."""
        return self.equal(answers, others)

    def stand_in_texts(self, gold: Answers) -> Sequence[str] | None:
        """For a gold without a task or texts: texts that only have the shape which a run must fit."""
        return None

    def notes(self, answers: Answers) -> list[Message]:
        """Remarks on a valid run, for its receipt. They never depend on gold."""
        return []


def factorise_keys(
    answers: Sequence[Answers], keys: Sequence[np.ndarray]
) -> tuple[Answers, Sequence[np.ndarray]]:
    """`Kind.factorise`, given for each array of answers a sortable key for each item."""
    distinct, indices = np.unique(np.concatenate(keys), return_inverse=True)
    rows = np.empty(len(distinct), np.intp)
    rows[indices] = np.arange(len(indices))
    return np.concatenate(answers).take(rows, axis=0), np.split(
        indices, np.cumsum([len(part) for part in answers])[:-1]
    )
