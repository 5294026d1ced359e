"""Communities of the author graph and, for organisers, the authors who post most of the positive class."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from giuria_baselines.context.edges import read_edges
from giuria_baselines.context.graphs import author_communities
from giuria_baselines.corpus.disclosure import Grouping, one_hot
from giuria_baselines.corpus.reading import Categories, Corpus
from giuria_baselines.features.lexicon import Lexicon
from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.tables.table import Table

LINKED_COMMUNITIES = 24


def author_edges(authors: Categories, files: Sequence[Iterable[Table]]) -> sparse.csr_matrix:
    """The adjacency matrix [nodes x nodes] of all the files, where the first nodes are the authors."""
    edges = read_edges({"all": files}, authors.names)["all"]
    size = len(authors.names)
    if not edges[:size].nnz and not edges[:, :size].nnz:
        raise refuse(
            "no-id-matches",
            Message("No edge touches an author of these posts."),
            Message("Use the authors' ids in the columns source and target."),
        )
    return edges


def find_communities(corpus: Corpus, edges: sparse.csr_matrix, seed: int) -> tuple[np.ndarray, Grouping]:
    """Each author's community or -1, and the posts grouped by it."""
    community = author_communities(edges, np.arange(corpus.authorship.shape[1]), seed=seed)
    members = corpus.authorship @ one_hot(community, community.max() + 1)
    return community, Grouping.of(members, corpus.authorship)


def community_view(
    corpus: Corpus, edges: sparse.csr_matrix, community: np.ndarray, grouping: Grouping
) -> dict[str, Any]:
    """The figures of the shown communities, and the links between the largest."""
    size = len(community)
    shown = {
        code: each | {"authors": int(grouping.authors[code])}
        for code, each in grouping.counts(corpus.positive).items()
    }
    number = np.full(len(grouping.shown) + 1, -1)
    linked = list(shown)[:LINKED_COMMUNITIES]
    number[linked] = np.arange(len(linked))
    pairs = sparse.triu(_neighbours(edges, size)).tocoo()
    ends = np.sort([number[community[pairs.row]], number[community[pairs.col]]], axis=0)
    between, weights = np.unique(ends[:, (ends[0] >= 0) & (ends[0] != ends[1])], axis=1, return_counts=True)
    return {
        "communities": [{"community": rank, **each} for rank, each in enumerate(shown.values(), 1)],
        "linked": len(linked),
        "links": np.column_stack([between.T + 1, weights]).tolist(),
    }


def author_view(
    corpus: Corpus,
    authors: Categories,
    edges: sparse.csr_matrix | None,
    threshold: int,
    lexicon: Lexicon | None,
    language: str,
) -> tuple[dict[str, Any], dict[str, str]]:
    """The view of authors with more than `threshold` positive posts, and each pseudonym's real author.

    A pseudonym is a rank, and not a hash that anyone with a list of accounts could reverse.
    """
    size, known = len(authors.names), authors.codes >= 0
    posts = np.bincount(authors.codes[known], minlength=size)
    positive = np.bincount(authors.codes[known & corpus.positive], minlength=size)
    above = positive > threshold
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(above))
    listed = shuffled[np.lexsort((posts[shuffled], -positive[shuffled]))].tolist()
    rows: list[dict[str, Any]] = [
        {"author": f"A{rank}", "posts": int(posts[author]), "positive": int(positive[author])}
        for rank, author in enumerate(listed, 1)
    ]
    if edges is not None:
        neighbours = _neighbours(edges, size)[listed]
        for row, total, alike in zip(rows, neighbours.getnnz(axis=1), neighbours @ above, strict=True):
            row |= {"neighbours": int(total), "neighbour_share": int(alike) / int(total) if total else None}
    if lexicon and listed:
        for row, found in zip(rows, _lexicon_counts(corpus, listed, lexicon, language), strict=True):
            row["categories"] = found
    key = {row["author"]: authors.names[author] for row, author in zip(rows, listed, strict=True)}
    return {"threshold": threshold, "count": len(rows), "of": size, "authors": rows}, key


def _lexicon_counts(
    corpus: Corpus, listed: list[int], lexicon: Lexicon, language: str
) -> list[dict[str, int]]:
    """For each listed author, how often each category occurs in their positive posts, commonest first."""
    authorship = corpus.authorship[:, listed]
    posts = np.flatnonzero(corpus.positive & (authorship.getnnz(axis=1) > 0))
    by_post = lexicon.counts([corpus.texts[post] for post in posts.tolist()], language)
    return [
        {
            lexicon.categories[code]: int(found[code])
            for code in np.argsort(-found, kind="stable")
            if found[code]
        }
        for found in (authorship[posts].T @ by_post).toarray()
    ]


def _neighbours(edges: sparse.csr_matrix, size: int) -> sparse.csr_matrix:
    """Authors x authors: 1 where an edge joins two, in either direction."""
    among = edges[:size, :size]
    return ((among + among.T) != 0).astype(np.int32)
