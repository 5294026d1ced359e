"""`giuria score` and `giuria compare` on each kind of answer beside scripts, as whole processes."""

import json
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import GIURIA, Row, side_by_side, time_process
from benchmarks.kind_sets import KINDS, KindSet, kind_set

PEER = Path(__file__).parent / "peers" / "kind_score.py"
PEER_NAMES = {
    "joint": "pandas and scikit-learn",
    "set": "pandas and scikit-learn",
    "distribution": "pandas and SciPy",
    "number": "pandas and SciPy",
    "spans": "pandas, Python's sets and SciPy's standard error",
    "tags": "seqeval",
}
RUNS = 36


def run(quick: bool) -> Iterator[Row]:
    for kind in KINDS:
        answers = kind_set(kind)
        yield score_row(answers, target=5, repeat=1 if quick else 3)
        if not quick:
            yield score_row(answers.repeated(100), target=3, note="repeated 100 times")
        if not quick or kind == "spans":
            yield compare_row(answers)


def _name(answers: KindSet) -> str:
    return {"joint": "several labels", "spans": "spans", "tags": "tags"}.get(answers.kind, f"{answers.kind}s")


def score_row(answers: KindSet, *, target: float, repeat: int = 1, note: str = "") -> Row:
    with TemporaryDirectory() as folder:
        files = (
            answers.write(Path(folder), "gold", answers.gold),
            answers.write(Path(folder), "run", answers.run),
        )
        ours = time_process([*GIURIA, "score", *files, *answers.options(), "--format=json"], repeat=repeat)
        peer = time_process([sys.executable, PEER, answers.kind, *files], repeat=repeat)
    if not math.isclose(json.loads(ours.output)["score"], float(peer.output), abs_tol=1e-6):
        raise RuntimeError(f"The scores of {_name(answers)} differ, so their times mean nothing.")
    work = f"Score {_name(answers)}, {len(answers.gold):,} items"
    note = f"{answers.source} {note}".rstrip()
    return side_by_side(work, ours, peer, peer_name=PEER_NAMES[answers.kind], target=target, note=note)


def compare_row(answers: KindSet) -> Row:
    with TemporaryDirectory() as folder:
        files = [answers.write(Path(folder), "gold", answers.gold)]
        files += (answers.write(Path(folder), f"run{at}", answers.rival(at)) for at in range(RUNS))
        ours = time_process([*GIURIA, "compare", *files, *answers.options(), "--format=json"])
        peer = time_process([sys.executable, PEER, answers.kind, *files])
    timed = json.loads(peer.output)
    untimed = math.comb(RUNS, 2) - timed["timed_pairs"]
    return side_by_side(
        f"Compare {RUNS} runs of {_name(answers)}, {len(answers.gold):,} items",
        ours,
        replace(peer, seconds=peer.seconds + untimed * timed["seconds_a_pair"]),
        peer_name="scipy.stats.bootstrap on items' scores, for each pair",
        target=20,
        note=f"synthetic runs, gold: {answers.source}; {timed['timed_pairs']} pairs timed, and extrapolated",
    )
