"""A report with every view on synthetic posts, beside CountVectorizer counting their words."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import GIURIA, Row, time_process
from benchmarks.label import many_tweets

PEER = Path(__file__).parent / "peers" / "count_words.py"
SIDE = 10


def run(quick: bool) -> Iterator[Row]:
    count = 20_000 if quick else 1_000_000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_corpus(folder, count)
        options = ["--boundaries", "areas.json", "--edges", "edges.csv", "--organisers"]
        ours = time_process([*GIURIA, "explore", "posts.csv", *options], cwd=folder)
        peer = time_process([sys.executable, PEER, "posts.csv"], cwd=folder)
        yield Row(
            f"Explore {count:,} posts",
            ours.seconds,
            float(peer.output),
            None if quick else 1 / 3,
            peer_name="CountVectorizer, counting alone",
            ours_bytes=ours.peak_bytes,
            peer_bytes=peer.peak_bytes,
        )
        yield Row("Size of that report", (folder / "report.html").stat().st_size / 1e6, unit="MB", limit=10)


def write_corpus(folder: Path, count: int) -> None:
    """Three years of posts, 50 an author, in 100 square areas; an author has 10 edges, most in one group."""
    rng = np.random.default_rng(0)
    people = count // 50
    authors = rng.integers(people, size=count)
    seconds = rng.integers(3 * 365 * 86_400, size=count).astype("timedelta64[s]")
    many_tweets(count).assign(
        created_at=np.datetime64("2021-01-01") + seconds,
        author=authors,
        target=rng.choice(["first", "second", "third"], count),
        region=[f"Area {author % SIDE**2}" for author in authors.tolist()],
    ).to_csv(folder / "posts.csv", index=False)
    source = np.repeat(np.arange(people), 10)
    near = source // 200 * 200 + rng.integers(200, size=len(source))
    target = np.where(rng.random(len(source)) < 0.9, near, rng.integers(people, size=len(source)))
    pd.DataFrame({"source": source, "target": target}).to_csv(folder / "edges.csv", index=False)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    features = [
        {
            "properties": {"name": f"Area {area}"},
            "geometry": {"type": "Polygon", "coordinates": [(square + divmod(area, SIDE)).tolist()]},
        }
        for area in range(SIDE**2)
    ]
    (folder / "areas.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
