"""The authors' graph features beside networkx on the whole graph, from the same file, as whole processes."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, side_by_side, time_process

SCRIPT = (sys.executable, Path(__file__).parent / "peers" / "networkx_graph.py")
GROUPS = 8


def write_graph(folder: Path, authors: int, edges: int) -> np.ndarray:
    """Synthetic follows, half of them within the author's planted group. Returns the authors' groups.

    Ids have 15 digits, and a few accounts are followed by nearly everyone.
    """
    rng = np.random.default_rng(0)
    accounts = edges // 3
    ids = rng.choice(9 * 10**14, accounts, replace=False) + 10**14
    source = np.sort(rng.integers(authors, size=2 * edges))
    rank = (rng.random(len(source)) ** 3 * (accounts // GROUPS)).astype(int)
    group = np.where(rng.random(len(source)) < 0.5, source, rng.integers(GROUPS, size=len(source))) % GROUPS
    pairs = np.unique(source * accounts + rank * GROUPS + group)
    source, target = np.divmod(np.sort(rng.choice(pairs, edges, replace=False)), accounts)
    pd.DataFrame({"source": ids[source], "target": ids[target]}).to_csv(folder / "edges.csv", index=False)
    (folder / "authors.txt").write_text("\n".join(map(str, ids[:authors])))
    return np.arange(authors) % GROUPS


def run(quick: bool) -> Iterator[Row]:
    authors, edges = (500, 100_000) if quick else (5_000, 3_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        groups = write_graph(folder, authors, edges)
        files = folder / "edges.csv", folder / "authors.txt"
        ours, peer = (time_process([*SCRIPT, side, *files]) for side in ("giuria", "networkx"))
    agreement = adjusted_rand_score(groups, json.loads(ours.output))
    yield side_by_side(
        f"Graph features: {authors:,} authors, {edges:,} edges",
        ours,
        peer,
        peer_name="networkx, PageRank alone",
        target=5,
        memory_share=0.25,
        note=f"ours adds an embedding and communities (adjusted Rand {agreement:.2f} with the planted ones)",
    )
