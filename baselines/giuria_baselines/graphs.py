"""Social graphs, reduced to what they say about the authors.

The whole graph, with its millions of edges to accounts that wrote no post, stays in `scipy.sparse`. networkx
gets only the projection on the authors, pruned to each one's nearest neighbours.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse

from giuria_baselines.progress import tracked
from giuria_data_schema.cells import Column, ColumnBuilder
from giuria_data_schema.id_index import IdIndex
from giuria_data_schema.tables import Table, stream_table

_ENDS = ("source", "target")
NOBODY = (
    "",
    "0",
    "nan",
    "NaN",
    "NA",
    "N/A",
    "#N/A",
    "None",
    "null",
    "NULL",
    "[deleted]",
)  # in place of an id
NEIGHBOURS = 20
DIMENSIONS = 32
_WITNESSES = 30  # authors that stand for each popular account; all pairs of its followers would be quadratic
_BLOCK = 500


@dataclass(frozen=True)
class AuthorGraph:
    """Label-free features of the authors; each array has a row an author."""

    authors: list[str]
    links: dict[str, sparse.csr_matrix]  # kind of edge -> authors x authors, in either direction
    similar: sparse.csr_matrix  # the pruned projection
    communities: np.ndarray
    centrality: np.ndarray
    embedding: np.ndarray


def stream_edges(path: Path) -> Iterator[Table]:
    return stream_table(path, rows=100_000, expected=_ENDS)


class _Nodes:
    """Numbers millions of names without making a Python string of each: the authors first, then the rest."""

    def __init__(self, authors: Sequence[str]):
        # pandas writes a column of numbers that has gaps with .0 after each.
        floats = [f"{author}.0" if author.isdigit() else author for author in authors]
        self._known = IdIndex(Column.of([*authors, *floats, *NOBODY]))
        self._meaning = np.array([*range(len(authors)), *range(len(authors)), *[-1] * len(NOBODY)], np.int32)
        self._others = ColumnBuilder()
        self.authors = len(authors)

    def tickets(self, names: Column) -> np.ndarray:
        """Stand-ins for the names' numbers, which are known only when all names are in. Nobody is -1."""
        found = self._known.find(names)
        tickets, others = self._meaning[found], np.flatnonzero(found < 0)
        tickets[others] = self.authors + len(self._others) + np.arange(len(others))
        self._others.add(names.take(others) if len(others) < len(names) else names)
        return tickets

    def numbers(self) -> np.ndarray:
        """The number that each ticket stands for."""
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
    tickets = {kind: [np.empty((2, 0), np.int32)] for kind in files}
    for kind in tracked(list(files), 0.5):
        for table in chain.from_iterable(files[kind]):
            tickets[kind].append(np.array([nodes.tickets(table.column(end)) for end in _ENDS]))
    numbers = nodes.numbers()
    del nodes
    size, matrices = numbers.max() + 1, {}
    for kind in files:
        source, target = numbers[np.hstack(tickets.pop(kind))]
        real = (source != target) & (source >= 0) & (target >= 0)
        edges = (np.ones(real.sum(), bool), (source[real], target[real]))
        matrices[kind] = sparse.csr_matrix(edges, shape=(size, size)).astype(np.float32)
    return matrices


def _unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    lengths = np.sqrt(np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel())
    scaled = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_matrix((scaled, matrix.indices, matrix.indptr), matrix.shape)


def _profiles(edges: sparse.spmatrix, authors: np.ndarray) -> sparse.csr_matrix:
    """Authors x the nodes that two of them or more touch, rare nodes weighing most.

    Each author touches their own node, so a direct link also makes two authors similar.
    """
    edges = sparse.csr_matrix(edges)
    rows = np.arange(len(authors))
    own = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, authors)), (len(rows), edges.shape[1]))
    touched = ((edges[authors] + edges[:, authors].T + own) != 0).astype(np.float32)
    degree = np.bincount(touched.indices, minlength=edges.shape[1])
    touched, degree = touched[:, degree > 1], degree[degree > 1]
    touched.data *= np.log1p(len(authors) / degree)[touched.indices]
    return _unit_rows(touched)


def _projection(profiles: sparse.csr_matrix, seed: int) -> sparse.csr_matrix:
    """Authors x authors, symmetric: each one's most similar others, by the nodes that they share."""
    size = profiles.shape[0]
    witnesses = profiles.T.tocsr()
    degree = np.diff(witnesses.indptr)
    chosen = np.random.default_rng(seed).random(witnesses.nnz) * np.repeat(degree, degree) < _WITNESSES
    witnesses.data *= chosen
    witnesses.eliminate_zeros()
    targets, weights = [np.empty(0, np.int32)], [np.empty(0, np.float32)]
    for start in range(0, size, _BLOCK):
        block = profiles[start : start + _BLOCK] @ witnesses
        for first, last in pairwise(block.indptr.tolist()):
            values, most = block.data[first:last], NEIGHBOURS + 1  # an author is usually among their own
            nearest = np.argpartition(values, -most)[-most:] if len(values) > most else np.arange(len(values))
            targets.append(block.indices[first:last][nearest])
            weights.append(values[nearest])
    source, target = np.repeat(np.arange(size), list(map(len, targets[1:]))), np.concatenate(targets)
    others = source != target
    pruned = sparse.csr_matrix(
        (np.concatenate(weights)[others], (source[others], target[others])), (size, size)
    )
    return pruned.maximum(pruned.T)


def _network(similar: sparse.csr_matrix) -> nx.Graph:
    pairs = sparse.triu(similar).tocoo()
    network = nx.Graph()
    network.add_weighted_edges_from(
        zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data.tolist(), strict=True)
    )
    return network


def _communities(network: nx.Graph, size: int, seed: int) -> np.ndarray:
    """Louvain communities, numbered from the largest."""
    communities = np.full(size, -1)
    found = nx.community.louvain_communities(network, threshold=0.001, seed=seed)
    for number, members in enumerate(sorted(found, key=lambda members: (-len(members), min(members)))):
        communities[list(members)] = number
    return communities


def _embedding(similar: sparse.csr_matrix, seed: int) -> np.ndarray:
    """Random vectors, averaged over the neighbours a few times (FastRP): near authors end up near."""
    vectors = np.random.default_rng(seed).standard_normal((similar.shape[0], DIMENSIONS), np.float32)
    for _ in range(4):
        vectors = similar @ vectors + similar.max(axis=1).toarray() * vectors
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


def author_communities(edges: sparse.spmatrix, authors: np.ndarray, *, seed: int = 0) -> np.ndarray:
    """Each author's community, or -1 for one who has no link or contact in common with another."""
    similar = _projection(_profiles(edges, np.asarray(authors, int)), seed)
    return _communities(_network(similar), len(authors), seed)


def author_graph(
    edges: Mapping[str, sparse.csr_matrix], authors: Sequence[str], *, seed: int = 0
) -> AuthorGraph:
    """Reduce the matrices of `read_edges`."""
    size = len(authors)
    similar = _projection(_profiles(sum(edges.values()), np.arange(size)), seed)
    network = _network(similar)
    pagerank = np.zeros(size)
    for author, rank in nx.pagerank(network).items():
        pagerank[author] = rank * len(network)
    degrees = [matrix.getnnz(axis)[:size] for matrix in edges.values() for axis in (0, 1)]
    links = {kind: matrix[:size, :size] for kind, matrix in edges.items()}
    return AuthorGraph(
        authors=list(authors),
        links={kind: matrix.maximum(matrix.T) for kind, matrix in links.items()},
        similar=similar,
        communities=_communities(network, size, seed),
        centrality=np.log1p(np.column_stack([pagerank, *degrees])),
        embedding=_embedding(similar, seed),
    )
