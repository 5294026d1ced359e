"""Disclosure control: which groups of posts a report may give figures for.

A group with fewer than `SMALLEST_GROUP` authors is hidden (primary suppression). The figures that remain can
still be added and subtracted: the total less the shown regions, a region less its shown provinces, a
community less an area. So further groups are hidden until no such sum is found that rests on a few authors
(complementary suppression).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy import sparse

SMALLEST_GROUP = 10
_BLOCK = 256
_SAMPLE = 2000
_MOST_TRIES = 20
_WORK = 4_000_000  # cells x figures x tries
_ZERO = 1e-7


def one_hot(codes: np.ndarray, size: int) -> sparse.csr_matrix:
    """Rows x `size`, with a 1 at each row's code, and nothing in a row whose code is -1."""
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known)])
    return sparse.csr_matrix((np.ones(starts[-1], np.int32), codes[known], starts), (len(codes), size))


@dataclass
class Grouping:
    """One table of a report, such as a map. `members` is posts x groups; `shown` has a flag a group."""

    members: sparse.csr_matrix
    authors: np.ndarray
    """How many authors each group has."""
    shown: np.ndarray

    @classmethod
    def of(cls, members: sparse.csr_matrix, authorship: sparse.csr_matrix) -> Self:
        """With the small groups hidden. `authorship` is posts x authors."""
        authors = (members.T @ authorship).getnnz(axis=1)
        return cls(members, authors, authors >= SMALLEST_GROUP)

    def counts(self, positive: np.ndarray) -> dict[int, dict[str, int]]:
        """The numbers of posts and of positive posts in each shown group, by its index."""
        posts, positives = self.members.getnnz(axis=0), self.members.T @ positive
        return {
            group: {"posts": int(posts[group]), "positive": int(positives[group])}
            for group in np.flatnonzero(self.shown).tolist()
        }


def hide_complements(groupings: Sequence[Grouping], authorship: sparse.csr_matrix) -> None:
    """Clear `shown` for the groups whose figures, with the total and the others, give away a small group."""
    if not groupings:
        return
    members = sparse.hstack([grouping.members for grouping in groupings], format="csr")
    table = np.repeat(np.arange(len(groupings)), [len(grouping.shown) for grouping in groupings])
    shown = np.concatenate([grouping.shown for grouping in groupings])
    sizes = members.getnnz(axis=0)
    members, authorship = _merge_equal_rows(members, authorship)
    # The search is surest on few tables, so they are taken alone and in twos and threes before all together.
    for count in sorted({1, 2, 3, len(groupings)}):
        for tables in combinations(range(len(groupings)), count):
            while len(groups := np.flatnonzero(shown & np.isin(table, tables))):
                groups = groups[np.argsort(sizes[groups], kind="stable")]
                hidden = _complements(*_merge_equal_rows(members[:, groups], authorship))
                if not hidden:
                    break
                shown[groups[hidden]] = False
    for number, grouping in enumerate(groupings):
        grouping.shown = shown[table == number]


def row_classes(matrix: sparse.csr_matrix) -> np.ndarray:
    """A code for each row of a matrix of 0 and 1, from 0 up. Equal rows get the same."""
    keys = np.random.default_rng(0).integers(1 << 56, size=matrix.shape[1])
    return np.unique(matrix @ keys, return_inverse=True)[1]


def _merge_equal_rows(
    members: sparse.csr_matrix, authorship: sparse.csr_matrix
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Both matrices with one row for each cell: a set of posts that are in just the same groups."""
    cells = row_classes(members)
    example = np.empty(cells.max() + 1, int)
    example[cells] = np.arange(len(cells))
    return members[example], (one_hot(cells, len(example)).T @ authorship).tocsr()


def _complements(members: sparse.csr_matrix, authorship: sparse.csr_matrix) -> list[int]:
    """A group to hide for each sum of figures that rests on few authors. Groups come smallest first."""
    figures = sparse.hstack([members, np.ones((members.shape[0], 1))], format="csr")  # the last is the total
    for order in _pivot_orders(figures, authorship.getnnz(axis=1)):
        sums, identities = _eliminate(figures[order])
        # Hiding a group that is also the sum of others would hide nothing.
        derivable = (np.abs(identities) > _ZERO).any(axis=1).tolist()
        hidden: list[int] = []
        for weights in _resting_on_few(sums, figures, authorship):
            used = np.flatnonzero(np.abs(weights[:-1]) > _ZERO).tolist()
            if used and set(used).isdisjoint(hidden):
                hidden.append(min(used, key=derivable.__getitem__))
        # Where every cell is a pivot, each can be had alone, and all have just been tried.
        if hidden or sums.shape[1] == len(order):
            return hidden
    return []


def _pivot_orders(figures: sparse.csr_matrix, authors: np.ndarray) -> Iterator[np.ndarray]:
    """Orders of the cells. Elimination finds a sum if just one of the cells that it counts is a pivot.

    So large cells come first and those of hidden groups last. Where tables cross, that can miss a sum, and
    further tries shuffle the small cells (information set decoding).
    """
    small, random = authors < SMALLEST_GROUP, np.random.default_rng(0)
    yield np.lexsort((-authors, -figures.getnnz(axis=1), small))
    for _ in range(min(_MOST_TRIES, _WORK // (figures.shape[0] * figures.shape[1]))):
        yield np.lexsort((random.random(len(small)), small))


def _eliminate(figures: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Jordan elimination on cells x figures, with pivots in the order of the rows.

    Returns two matrices whose columns are weights of the figures: the sums that count one pivot cell and no
    other, and the sums that are always zero.
    """
    weights = np.eye(figures.shape[1], order="F")
    free = np.ones(figures.shape[1], bool)
    for start in range(0, figures.shape[0], _BLOCK):
        block = figures[start : start + _BLOCK]
        for row in np.flatnonzero((np.abs(block @ weights[:, free]) > _ZERO).any(axis=1)):
            values = weights[block.indices[block.indptr[row] : block.indptr[row + 1]]].sum(axis=0)
            used = np.flatnonzero(np.abs(values) > _ZERO)
            if free[used].any():
                pivot = used[free[used]][0]
                column = weights[:, pivot] / values[pivot]
                weights[:, used] -= np.outer(column, values[used])
                weights[:, pivot], free[pivot] = column, False
        if not free.any():
            break
    return weights[:, ~free], weights[:, free]


def _resting_on_few(
    sums: np.ndarray, figures: sparse.csr_matrix, authorship: sparse.csr_matrix
) -> Iterator[np.ndarray]:
    """The columns of `sums` that count the posts of fewer than `SMALLEST_GROUP` authors."""
    # A sample of the cells already has authors enough for most sums.
    sample = slice(None, None, figures.shape[0] // _SAMPLE + 1)
    counted = sparse.csr_matrix(np.abs(figures[sample] @ sums).T > _ZERO)
    for weights in sums.T[(counted @ authorship[sample]).getnnz(axis=1) < SMALLEST_GROUP]:
        if _is_small(authorship, np.flatnonzero(np.abs(figures @ weights) > _ZERO)):
            yield weights


def _is_small(authorship: sparse.csr_matrix, rows: np.ndarray) -> bool:
    return len(np.unique(authorship[rows].indices)) < SMALLEST_GROUP


def periods_to_blank(
    periods: np.ndarray,
    cells: np.ndarray,
    targets: np.ndarray,
    maps: Sequence[Grouping],
    authorship: sparse.csr_matrix,
) -> set[int]:
    """The periods that would give a hidden area's figures, because no shown area's posts share them.

    Each array has a code for each post: its period (-1 for none), the finest span of time that the report
    counts it in, and its combination of shown targets. Enough other periods go too that the total less the
    shown ones does not give the figures either.
    """
    cells = np.unique(cells * (targets.max() + 1) + targets, return_inverse=True)[1]
    blank: set[int] = set()
    for area in (posts for grouping in maps for posts in _isolated(grouping, cells, authorship)):
        blank.update(periods[area].tolist())
        alike = np.isin(targets, targets[area])
        others, sizes = np.unique(periods[alike], return_counts=True)
        for period in others[np.argsort(sizes, kind="stable")].tolist():
            if not _is_small(authorship, np.flatnonzero(alike & np.isin(periods, [-1, *blank]))):
                break
            blank.add(period)
    return blank - {-1}


def _isolated(grouping: Grouping, cells: np.ndarray, authorship: sparse.csr_matrix) -> Iterator[np.ndarray]:
    """The posts of each hidden group that shares its cells with no shown group, and with few authors."""
    in_shown = grouping.members @ grouping.shown > 0
    shared = np.bincount(cells[in_shown], minlength=cells.max() + 1)[cells] > 0
    by_group = grouping.members.T.tocsr()
    for group in np.flatnonzero((by_group @ shared == 0) & (by_group.getnnz(axis=1) > 0)):
        posts = by_group[group].indices
        if _is_small(authorship, np.flatnonzero(np.isin(cells, cells[posts]))):
            yield posts
