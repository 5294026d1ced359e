import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from giuria_baselines.context.edges import read_edges
from giuria_baselines.context.graphs import author_communities, author_graph
from giuria_data_schema.tables.reading import read_table


def test_edges_count_once_and_blank_ends_not_at_all():
    first, second = (
        read_table(b"source,target\n" + rows) for rows in (b"7,x\n07,7\n7,7\n,x\nb,NaN\n", b"7.0,x\nx,b\n")
    )
    edges = read_edges({"friends": [[first], [second]], "replies": []}, ["b", "7"])
    assert edges["friends"].toarray().tolist() == [[0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 0]]
    assert edges["replies"].shape == (4, 4)


def test_communities_come_from_shared_contacts_even_when_all_are_popular():
    rng = np.random.default_rng(0)
    source = np.repeat(np.arange(600), 6)
    target = 700 + 3 * rng.integers(10, size=len(source)) + source % 3
    edges = sparse.coo_matrix((np.ones(len(source)), (source, target)), shape=(800, 800))
    communities = author_communities(edges, np.arange(601))
    assert adjusted_rand_score(communities[:600], np.arange(600) % 3) == 1
    assert communities[600] == -1


def test_a_graph_without_edges_says_nothing():
    graph = author_graph(read_edges({"friends": []}, ["a", "b"]), ["a", "b"])
    assert graph.communities.tolist() == [-1, -1]
    assert not graph.centrality.any()
    assert not graph.embedding.any()
