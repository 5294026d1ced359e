"""Graph features from a file of edges: networkx on the whole graph, or Giuria's reduction to the authors.

networkx_graph.py networkx|giuria EDGES AUTHORS
"""

import csv
import json
import sys
from pathlib import Path

side, edges, authors = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]).read_text().split()

if side == "networkx":
    import networkx as nx

    with edges.open(newline="") as file:
        graph = nx.DiGraph((row["source"], row["target"]) for row in csv.DictReader(file))
    ranks = nx.pagerank(graph)
    print(json.dumps([ranks.get(author, 0) for author in authors]))
else:
    from giuria_baselines.context.edges import read_edges, stream_edges
    from giuria_baselines.context.graphs import author_graph

    features = author_graph(read_edges({"friends": [stream_edges(edges)]}, authors), authors)
    print(json.dumps(features.communities.tolist()))
