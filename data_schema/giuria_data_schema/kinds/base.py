"""The interface of a kind of answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..errors import Message, Problem
from ..tables.cells import Column
from ..tables.table import Table

Answers = np.ndarray
"""One answer for each item, along the first axis. Only their kind knows what the entries mean."""


@dataclass(frozen=True)
class Kind(ABC):
    """Reads, writes and stores answers. Gold and runs go through the same methods, one at a time."""

    name: ClassVar[str]
    values: tuple[str, ...]
    """The declared values that answers are made of, such as the classes of a label."""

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
        self, table: Table, cells: Column, required: np.ndarray | None = None
    ) -> tuple[Answers, list[Problem]]:
        """The answers in a column of the table, and the problems of the cells that hold none.

        With the mask `required`, other rows may hold anything, and their answers mean nothing.
        """

    @abstractmethod
    def cells(self, answers: Answers) -> list[str]:
        """Each answer as text that `parse` reads back."""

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
