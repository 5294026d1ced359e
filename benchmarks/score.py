"""`giuria score` beside a pandas and scikit-learn script, as whole processes on the same files."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import GIURIA, Row, Timing, side_by_side, time_process
from benchmarks.labelled_files import write_files

PEER = Path(__file__).parent / "peers" / "pandas_score.py"
KINDS: dict[str, dict[str, Any]] = {
    "text ids": {"text_ids": True},
    "14 classes": {"classes": 14},
    "gold with text": {"text": True},
}


def run(quick: bool) -> Iterator[Row]:
    yield from measure(1_400, target=6)
    yield from measure(100_000, target=5)
    if not quick:
        yield from measure(5_000_000, target=3, memory_share=0.25)
    for items in (100_000,) if quick else (100_000, 1_000_000):
        for kind in KINDS:
            yield from measure(items, kind)


def measure(
    items: int, kind: str = "", target: float | None = None, memory_share: float | None = None
) -> Iterator[Row]:
    """Targets are against the script that keeps ids as text. The quicker one that does not is shown too."""
    repeat = 3 if target and items <= 100_000 else 1
    work = f"Score {items:,} rows" + f", {kind}" * bool(kind)
    with TemporaryDirectory() as folder:
        gold, [run] = write_files(Path(folder), items, **KINDS.get(kind, {}))
        ours = time_process([*GIURIA, "score", gold, run, "--format", "json"], repeat=max(2, repeat))

        def peer(id_type: str) -> Timing:
            timing = time_process([sys.executable, PEER, gold, run, id_type], repeat=repeat)
            if not math.isclose(json.loads(ours.output)["score"], float(timing.output)):
                raise RuntimeError(f"The scores of {items:,} rows differ, so their times mean nothing.")
            return timing

        name = "pandas and scikit-learn, ids as text"
        yield side_by_side(work, ours, peer("str"), peer_name=name, target=target, memory_share=memory_share)
        if target and items >= 100_000:
            yield side_by_side(work, ours, peer("int64"), peer_name="the same, ids as integers")
