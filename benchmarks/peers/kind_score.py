"""The scripts that organisers write: kind_score.py KIND GOLD RUN prints the score.

Each imports only what it needs. With several runs, it tests a few pairs by scipy.stats.bootstrap on scores of
single items, and prints how long a pair took.
"""

import json
import sys
import time
from itertools import combinations, islice
from pathlib import Path

TIMED_PAIRS = 3


def read(kind, path):
    """The file's answers: lists of tags, or a data frame in the order of the ids."""
    if kind == "tags":
        items = Path(path).read_text(encoding="utf-8").strip().split("\n\n")
        return [[line.split()[-1] for line in item.splitlines()] for item in items]
    import pandas as pd

    frame = pd.read_csv(path, dtype={"id": str}, index_col="id")
    return frame if kind in ("joint", "number") else frame.iloc[:, 0].map(json.loads)


def overlap_f1(gold, run):
    return 2 * len(set(gold) & set(run)) / (len(gold) + len(run)) if gold or run else 1.0


def item_scores(kind, gold, run):
    if kind == "distribution":
        from scipy.spatial.distance import jensenshannon

        return jensenshannon(gold.tolist(), run.tolist(), base=2, axis=1)
    if kind == "number":
        return (gold - run).abs().iloc[:, 0].to_numpy()
    if kind == "joint":
        return (gold == run).all(axis=1).to_numpy(float)
    if kind == "tags":
        gold, run = (
            [[pair for pair in enumerate(tags) if pair[1] != "O"] for tags in side] for side in (gold, run)
        )
    return list(map(overlap_f1, gold, run))


def score(kind, gold, run):
    if kind == "tags":
        from seqeval.metrics import f1_score

        return f1_score(gold, run)
    if kind == "number":
        from scipy.stats import pearsonr

        return pearsonr(gold.iloc[:, 0], run.iloc[:, 0]).statistic
    if kind == "joint":
        from sklearn.metrics import f1_score

        gold, run = (2 * side.iloc[:, 0] + side.iloc[:, 1] for side in (gold, run))
        return f1_score(gold, run, labels=gold.unique(), average="macro", zero_division=0)
    if kind == "set":
        from sklearn.metrics import f1_score
        from sklearn.preprocessing import MultiLabelBinarizer

        values = MultiLabelBinarizer().fit(gold)
        return f1_score(values.transform(gold), values.transform(run), average="macro")
    scores = item_scores(kind, gold, run)
    if kind == "spans":
        from scipy.stats import sem

        print("Standard error:", sem(scores), file=sys.stderr)
    return sum(scores) / len(scores)


def seconds_a_pair(kind, gold, runs):
    import numpy as np
    from scipy.stats import bootstrap

    scores = [np.nan_to_num(item_scores(kind, gold, run)) for run in runs]
    start = time.perf_counter()
    for one, other in islice(combinations(scores, 2), TIMED_PAIRS):
        bootstrap((one - other,), np.mean, n_resamples=10_000, method="percentile", rng=0)
    return (time.perf_counter() - start) / TIMED_PAIRS


def main(kind, *paths):
    gold, *runs = (read(kind, path) for path in paths)
    if kind != "tags":
        runs = [run.loc[gold.index] for run in runs]
    if len(runs) == 1:
        print(score(kind, gold, runs[0]))
    else:
        print(json.dumps({"timed_pairs": TIMED_PAIRS, "seconds_a_pair": seconds_a_pair(kind, gold, runs)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
