"""Reading edge lists of millions of rows into sparse adjacency matrices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from giuria_baselines.posts.frames import MISSING_IDS
from giuria_baselines.progress import tracked
from giuria_data_schema.tables.cells import Column, ColumnBuilder
from giuria_data_schema.tables.id_index import IdIndex
from giuria_data_schema.tables.reading import stream_table
from giuria_data_schema.tables.table import Table

_ENDS = ("source", "target")


def stream_edges(path: Path) -> Iterator[Table]:
    """A file with the columns source and target, in chunks."""
    return stream_table(path, rows=100_000, expected=_ENDS)


class _Nodes:
    """Numbers millions of names without making a Python string of each: the authors first, then the rest."""

    def __init__(self, authors: Sequence[str]):
        # pandas writes a column of numbers that has gaps with .0 after each.
        floats = [f"{author}.0" if author.isdigit() else author for author in authors]
        self._known = IdIndex(Column.of([*authors, *floats, *MISSING_IDS]))
        self._known_numbers = np.array(
            [*range(len(authors)), *range(len(authors)), *[-1] * len(MISSING_IDS)], np.int32
        )
        self._others = ColumnBuilder()
        self.authors = len(authors)

    def add(self, names: Column) -> np.ndarray:
        """A provisional number for each name, or -1 for a missing id. Only authors keep theirs."""
        found = self._known.find(names)
        provisional, others = self._known_numbers[found], np.flatnonzero(found < 0)
        provisional[others] = self.authors + len(self._others) + np.arange(len(others))
        self._others.add(names.take(others) if len(others) < len(names) else names)
        return provisional

    def numbers(self) -> np.ndarray:
        """The final number for each provisional one, once all names are in. The last entry is for -1."""
        others = self._others.build()
        first = IdIndex(others).find(others)
        numbers = np.cumsum(first == np.arange(len(first)), dtype=np.int32)[first] + (self.authors - 1)
        return np.concatenate([np.arange(self.authors), numbers, [-1]], dtype=np.int32)


def read_edges(
    files: Mapping[str, Iterable[Iterable[Table]]], authors: Sequence[str]
) -> dict[str, sparse.csr_matrix]:
    """For each kind, the nodes x nodes matrix of edges; the first nodes are the (distinct) authors.

    Each file comes as a stream of tables. An edge counts once, however many rows or files repeat it.
    """
    nodes = _Nodes(authors)
    provisional = {kind: [np.empty((2, 0), np.int32)] for kind in files}
    for kind in tracked(list(files), 0.5):
        for table in chain.from_iterable(files[kind]):
            provisional[kind].append(np.array([nodes.add(table.column(end)) for end in _ENDS]))
    numbers = nodes.numbers()
    del nodes
    size, matrices = numbers.max() + 1, {}
    for kind in files:
        source, target = numbers[np.hstack(provisional.pop(kind))]
        real = (source != target) & (source >= 0) & (target >= 0)
        edges = (np.ones(real.sum(), bool), (source[real], target[real]))
        matrices[kind] = sparse.csr_matrix(edges, shape=(size, size)).astype(np.float32)
    return matrices
