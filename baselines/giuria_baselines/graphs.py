"""Social graphs, reduced to what they say about the authors.

The whole graph, with its millions of edges to accounts that wrote no post, stays in `scipy.sparse`. networkx
gets only the projection on the authors, pruned to each one's nearest neighbours.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from giuria_baselines.progress import tracked
from giuria_data_schema.tables import Table

ENDS = ("source", "target")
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


def read_edges(
    files: Mapping[str, Iterable[Iterable[Table]]], authors: Sequence[str]
) -> dict[str, sparse.csr_matrix]:
    """For each kind, the nodes x nodes matrix of edges; the first nodes are the (distinct) authors.

    Each file comes as a stream of tables. An edge counts once, however many rows or files repeat it.
    """
    numbers: dict[str, int] = defaultdict(count(len(authors)).__next__, zip(authors, count()))
    # pandas writes a column of numbers that has gaps with .0 after each.
    numbers.update({f"{author}.0": numbers[author] for author in authors if author.isdigit()} | numbers)
    ends = {kind: (array("i"), array("i")) for kind in files}
    for kind in tracked(list(files), 0.5):
        for tables in files[kind]:
            for table in tables:
                for column, nodes in zip(ENDS, ends[kind], strict=True):
                    nodes.extend(map(numbers.__getitem__, table.column(column)))
    blank = numbers.get("", -1)
    matrices = {}
    for kind, pair in ends.items():
        source, target = map(np.asarray, pair)
        real = (source != target) & (source != blank) & (target != blank)
        edges = (np.ones(real.sum(), bool), (source[real], target[real]))
        matrices[kind] = sparse.csr_matrix(edges, shape=(len(numbers), len(numbers))).astype(np.float32)
    return matrices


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
    return normalize(touched, copy=False) if touched.nnz else touched


def _projection(profiles: sparse.csr_matrix, seed: int) -> sparse.csr_matrix:
    """Authors x authors, symmetric: each one's most similar others, by the nodes that they share."""
    size = profiles.shape[0]
    witnesses = profiles.T.tocsr()
    degree = np.diff(witnesses.indptr)
    chosen = np.random.default_rng(seed).random(witnesses.nnz) * np.repeat(degree, degree) < _WITNESSES
    witnesses.data *= chosen
    witnesses.eliminate_zeros()
    sources, targets, weights = array("i"), array("i"), array("f")
    for start in range(0, size, _BLOCK):
        block = profiles[start : start + _BLOCK] @ witnesses
        for author, (first, last) in enumerate(pairwise(block.indptr.tolist()), start):
            others, values = block.indices[first:last], block.data[first:last]
            others, values = others[others != author], values[others != author]
            if len(others) > NEIGHBOURS:
                nearest = np.argpartition(values, -NEIGHBOURS)[-NEIGHBOURS:]
                others, values = others[nearest], values[nearest]
            sources.extend([author] * len(others))
            targets.extend(others.tolist())
            weights.extend(values.tolist())
    nearest_of = sparse.csr_matrix((weights, (sources, targets)), (size, size), np.float32)
    return nearest_of.maximum(nearest_of.T)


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


def author_communities(edges: sparse.spmatrix, authors: np.ndarray, *, seed: int = 0) -> np.ndarray:
    """Each author's community, or -1 for one who has no link or contact in common with another."""
    similar = _projection(_profiles(edges, np.asarray(authors, int)), seed)
    return _communities(_network(similar), len(authors), seed)


def author_graph(
    edges: Mapping[str, sparse.csr_matrix], authors: Sequence[str], *, seed: int = 0
) -> AuthorGraph:
    """Reduce the matrices of `read_edges`."""
    size = len(authors)
    profiles = _profiles(sum(edges.values()), np.arange(size))
    similar = _projection(profiles, seed)
    network = _network(similar)
    pagerank = np.zeros(size)
    for author, rank in nx.pagerank(network).items():
        pagerank[author] = rank * len(network)
    degrees = [matrix.getnnz(axis)[:size] for matrix in edges.values() for axis in (0, 1)]
    embedding = np.zeros((size, 0))
    if dimensions := min(DIMENSIONS, *profiles.shape):
        vectors, strengths, _ = randomized_svd(profiles, dimensions, n_iter=2, random_state=seed)
        embedding = vectors * strengths
    links = {kind: matrix[:size, :size] for kind, matrix in edges.items()}
    return AuthorGraph(
        authors=list(authors),
        links={kind: matrix.maximum(matrix.T) for kind, matrix in links.items()},
        similar=similar,
        communities=_communities(network, size, seed),
        centrality=np.log1p(np.column_stack([pagerank, *degrees])),
        embedding=embedding,
    )
