"""`giuria score` beside a pandas and scikit-learn script, as whole processes on the same files."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import GIURIA, Row, side_by_side, time_process
from benchmarks.labelled_files import write_files

PEER = Path(__file__).parent / "peers" / "pandas_score.py"
KINDS: dict[str, dict[str, Any]] = {
    "text ids": {"text_ids": True},
    "14 classes": {"classes": 14},
    "gold with text": {"text": True},
}


def run(quick: bool) -> Iterator[Row]:
    yield measure(1_400, target=6)
    yield measure(100_000, target=5)
    if not quick:
        yield measure(5_000_000, target=3, memory_share=0.25)
    for items in (100_000,) if quick else (100_000, 1_000_000):
        for kind in KINDS:
            yield measure(items, kind)


def measure(
    items: int, kind: str = "", target: float | None = None, memory_share: float | None = None
) -> Row:
    repeat = 3 if target and items <= 100_000 else 1
    with TemporaryDirectory() as folder:
        gold, [run] = write_files(Path(folder), items, **KINDS.get(kind, {}))
        ours = time_process([*GIURIA, "score", gold, run, "--format", "json"], repeat=max(2, repeat))
        peer = time_process([sys.executable, PEER, gold, run], repeat=repeat)
    if not math.isclose(json.loads(ours.output)["score"], float(peer.output)):
        raise RuntimeError(f"The scores of {items:,} rows differ, so their times mean nothing.")
    work = f"Score {items:,} rows" + f", {kind}" * bool(kind)
    return side_by_side(
        work, ours, peer, peer_name="pandas, scikit-learn", target=target, memory_share=memory_share
    )
