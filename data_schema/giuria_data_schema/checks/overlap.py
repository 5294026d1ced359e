"""Which rows of two tables are the same items: those with the same text, under any ids."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tables.cells import Column
from ..tables.id_index import IdIndex
from ..tables.table import Table
from ..task.package import TaskPackage
from .texts import normalised_text

NATURAL_SHARE = 0.05
"""Real corpora repeat up to about 2% of their distinct texts between splits: “lol”, “[deleted]”, retweets."""
NATURAL_COUNT = 3


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, with the ids and the normalised texts of its rows. Either is None if its column is absent."""

    table: Table
    ids: Column | None
    texts: list[str] | None


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each row of one table, the first row of another that matches it, or -1."""

    by_number: np.ndarray
    """The id is equal, whatever the text."""
    by_id: np.ndarray
    """The id is equal, and so is the text if both tables have texts."""
    by_text: np.ndarray
    natural: bool
    """Whether the shared texts are as few as real corpora repeat by themselves."""


class RowsCache:
    """Reads a task's tables as `Rows`, normalising each one's texts once. For one job, not for keeping."""

    def __init__(self, task: TaskPackage) -> None:
        self.task = task.caching_tables()
        self._rows: dict[tuple[object, ...], Rows] = {}

    def of_file(self, path: str) -> Rows:
        if (path,) not in self._rows:
            self._rows[path,] = self._read(self.task.table(path))
        return self._rows[path,]

    def of_split(self, track: str, split: str) -> Rows:
        """The split's items. Splits with the same file and filter get the same object."""
        about = self.task.split(track, split)
        if (key := (about.items, *sorted(about.where.items()))) not in self._rows:
            self._rows[key] = self._read(self.task.item_table(track, split))
        return self._rows[key]

    def _read(self, table: Table) -> Rows:
        columns = self.task.spec.columns
        ids = table.column(columns.id) if table.find(columns.id) else None
        texts = list(map(normalised_text, table.column(columns.text))) if table.find(columns.text) else None
        return Rows(table, ids, texts)


def find_overlap(ours: Rows, theirs: Rows, ignored: np.ndarray | None = None) -> Overlap:
    """Matches our rows with theirs. Our rows in the mask `ignored` match no text."""
    by_number = by_text = np.full(len(ours.table), -1, np.int32)
    if ours.ids is not None and theirs.ids is not None:
        by_number = IdIndex(theirs.ids).find(ours.ids)
    if ours.texts is None or theirs.texts is None:
        return Overlap(by_number, by_number, by_text, True)
    # Two files that both count from 1 share ids but no item.
    by_id, common = by_number.copy(), np.flatnonzero(by_number >= 0)
    pairs = zip(common.tolist(), by_number[common].tolist(), strict=True)
    by_id[[our for our, their in pairs if ours.texts[our] != theirs.texts[their]]] = -1
    first_rows = dict(zip(reversed(theirs.texts), range(len(theirs.texts) - 1, -1, -1), strict=True))
    first_rows.pop("", None)
    by_text = np.array([first_rows.get(text, -1) for text in ours.texts], np.int32)
    if ignored is not None:
        by_text[ignored] = -1
    shared = len(np.unique(by_text[by_text >= 0]))
    smaller = min(len(first_rows), len(set(ours.texts))) if shared else 1
    natural = shared <= max(NATURAL_COUNT, NATURAL_SHARE * smaller) and 2 * shared < smaller
    return Overlap(by_number, by_id, by_text, natural)
