"""CompStats with a NumPy metric: compstats_compare.py RESAMPLES TIMED_RUNS CLASSES GOLD RUN...

It reads every run, then computes the intervals of the first few and their p-values against the best, on one
core and on all. It prints the quicker trial's time in parts, so that each can be extrapolated as it grows.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from CompStats.interface import Perf

resamples, timed_runs, classes = map(int, sys.argv[1:4])
gold = pd.read_csv(sys.argv[4], index_col="id")["label"]
runs = {
    path: pd.read_csv(path, index_col="id")["label"].reindex(gold.index).to_numpy() for path in sys.argv[5:]
}


def macro_f1(true, predicted):
    counts = np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)
    return float(np.mean(2 * counts.diagonal() / np.maximum(1, counts.sum(0) + counts.sum(1))))


def trial(samples, jobs):
    some = dict(list(runs.items())[:timed_runs])
    start = time.perf_counter()
    perf = Perf(
        gold.to_numpy(), score_func=macro_f1, num_samples=samples, n_jobs=jobs, use_tqdm=False, **some
    )
    drawn = time.perf_counter()
    results = perf.statistic, perf.ci, perf.difference().p_value()
    return {"drawing": drawn - start, "scoring": time.perf_counter() - drawn, "scores": results[0]}


start = time.perf_counter()
trial(2, -1)  # starts the worker processes
quicker = min((trial(resamples, jobs) for jobs in (1, -1)), key=lambda times: times["scoring"])
print(json.dumps(quicker | {"all_trials": time.perf_counter() - start}))
