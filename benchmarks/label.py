"""`giuria label` on a quarter, a half and all of a million synthetic posts: linear time, flat memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import GIURIA, Row, time_process
from benchmarks.models import tweets
from giuria_baselines.catalog import build
from giuria_baselines.storage import save_model

BATCH = 100_000


def many_tweets(count: int) -> pd.DataFrame:
    """Made in batches, which takes a tenth of the memory."""
    batches = [tweets(min(BATCH, count - start), seed=1 + start) for start in range(0, count, BATCH)]
    return pd.concat(batches, ignore_index=True).assign(id=range(count))


def run(quick: bool) -> Iterator[Row]:
    most = 80_000 if quick else 1_000_000
    training, posts = tweets(5600, seed=0), many_tweets(most).drop(columns="label")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_model(build("svm").fit(training["text"], training["label"].astype(str)), folder / "svm.model")
        first = None
        for share in (1, 2, 4):
            count = most * share // 4
            posts[:count].to_csv(folder / "posts.csv", index=False)
            timing = time_process(
                [*GIURIA, "label", "svm.model", "posts.csv", "--out", "out.csv"], cwd=folder
            )
            first = first or timing
            yield Row(
                f"Label {count:,} posts",
                timing.seconds,
                ours_bytes=timing.peak_bytes,
                limit=None if share == 1 else 1.2 * share * first.seconds,
                max_bytes=None if share == 1 else 1.2 * first.peak_bytes,
                note=f"{count / timing.seconds:,.0f} posts/s, {timing.cpu_seconds:.0f} s of CPU",
            )
