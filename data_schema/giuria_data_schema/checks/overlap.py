"""Which rows of two tables are the same items, by their ids or by their texts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from ..tables.cells import Column
from ..tables.id_index import IdIndex
from ..tables.table import Table
from ..task.package import TaskPackage
from .texts import normalised_text

NATURAL_SHARE = 0.05
"""Real corpora repeat up to spec 2% of their distinct texts between splits: “lol”, “[deleted]”, retweets."""
NATURAL_COUNT = 3
"""So many repeats are natural in a small table too, if they are under half of its texts."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, with the ids and the normalised texts of its rows. Either is None if the file has none."""

    table: Table
    ids: Column | None
    texts: list[str] | None

    @cached_property
    def first_rows(self) -> dict[str, int]:
        """The first row of each distinct text. An empty text matches nothing, and is left out."""
        texts = self.texts or []
        rows = dict(zip(reversed(texts), reversed(range(len(texts))), strict=True))
        rows.pop("", None)
        return rows


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each row of one table, the first row of another that matches it, or -1."""

    by_id_alone: np.ndarray
    """The id is equal, whatever the text."""
    by_id: np.ndarray
    """The id is equal, and so is the text if both tables have texts."""
    by_text: np.ndarray
    """The normalised text is equal, whatever the id."""
    is_natural: bool
    """Whether the shared texts are as few as real corpora repeat by themselves."""


class RowsCache:
    """Reads a task's tables as `Rows`, normalising each one's texts once. For one job, not for keeping."""

    def __init__(self, task: TaskPackage) -> None:
        self.task = task.caching_tables()
        self._rows: dict[tuple[object, ...], Rows] = {}

    def of_file(self, path: str) -> Rows:
        """All rows of the package's table at `path`."""
        if (path,) not in self._rows:
            self._rows[path,] = self._read(self.task.table(path))
        return self._rows[path,]

    def of_split(self, track: str, split: str) -> Rows:
        """The split's items. Splits with the same file and filter get the same object."""
        spec = self.task.split(track, split)
        if (key := (spec.items, *sorted(spec.where.items()))) not in self._rows:
            self._rows[key] = self._read(self.task.item_table(track, split))
        return self._rows[key]

    def _read(self, table: Table) -> Rows:
        columns = self.task.spec.columns
        ids = table.column(columns.id) if table.find(columns.id) and not table.layout.numbered else None
        texts = list(map(normalised_text, table.column(columns.text))) if table.find(columns.text) else None
        return Rows(table, ids, texts)


def find_overlap(ours: Rows, theirs: Rows, ignored: np.ndarray | None = None) -> Overlap:
    """Matches our rows with theirs. Our rows in the mask `ignored` match no text."""
    by_id_alone = by_text = np.full(len(ours.table), -1, np.int32)
    if ours.ids is not None and theirs.ids is not None:
        by_id_alone = IdIndex(theirs.ids).find(ours.ids)
    if ours.texts is None or theirs.texts is None:
        return Overlap(by_id_alone, by_id_alone, by_text, is_natural=True)
    # Two files that both count from 1 share ids but no item.
    by_id, common = by_id_alone.copy(), np.flatnonzero(by_id_alone >= 0)
    pairs = zip(common.tolist(), by_id_alone[common].tolist(), strict=True)
    by_id[[our for our, their in pairs if ours.texts[our] != theirs.texts[their]]] = -1
    by_text = np.fromiter(map(theirs.first_rows.get, ours.texts, repeat(-1)), np.int32, len(ours.texts))
    if ignored is not None:
        by_text[ignored] = -1
    shared = len(np.unique(by_text[by_text >= 0]))
    if not shared:
        return Overlap(by_id_alone, by_id, by_text, is_natural=True)
    distinct_in_smaller = min(len(theirs.first_rows), len(set(ours.texts)))
    is_few = shared <= max(NATURAL_COUNT, NATURAL_SHARE * distinct_in_smaller)
    return Overlap(by_id_alone, by_id, by_text, is_natural=is_few and 2 * shared < distinct_in_smaller)
