"""Social graphs, reduced to what they say about the authors.

The whole graph, with its millions of edges to accounts that wrote no post, stays in `scipy.sparse`. networkx
gets only the projection on the authors, pruned to each one's nearest neighbours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy import sparse

NEIGHBOURS = 20
DIMENSIONS = 32
_MAX_CONTACTS = 30  # authors sampled for each account, since all pairs of its followers would be quadratic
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


def _unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    lengths = np.sqrt(np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel())
    scaled = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_matrix((scaled, matrix.indices, matrix.indptr), matrix.shape)


def _profiles(edges: sparse.spmatrix, authors: np.ndarray) -> sparse.csr_matrix:
    """IDF-weighted adjacency [authors x nodes with two authors or more], with L2-normalised rows.

    Each author is adjacent to their own node, so a direct link also makes two authors similar.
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
    """A symmetric matrix [authors x authors] of each one's nearest neighbours, by cosine of the profiles."""
    size = profiles.shape[0]
    sampled = profiles.T.tocsr()
    degree = np.diff(sampled.indptr)
    chosen = np.random.default_rng(seed).random(sampled.nnz) * np.repeat(degree, degree) < _MAX_CONTACTS
    sampled.data *= chosen
    sampled.eliminate_zeros()
    targets, weights = [np.empty(0, np.int32)], [np.empty(0, np.float32)]
    for start in range(0, size, _BLOCK):
        block = profiles[start : start + _BLOCK] @ sampled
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
    """Each author's Louvain community, numbered from the largest, or -1."""
    communities = np.full(size, -1)
    found = nx.community.louvain_communities(network, threshold=0.001, seed=seed)
    for number, members in enumerate(sorted(found, key=lambda members: (-len(members), min(members)))):
        communities[list(members)] = number
    return communities


def _embedding(similar: sparse.csr_matrix, seed: int) -> np.ndarray:
    """FastRP embeddings [authors x `DIMENSIONS`]: random vectors, averaged over the neighbours."""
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
    """The authors' features, from the adjacency matrices of `read_edges`."""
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
