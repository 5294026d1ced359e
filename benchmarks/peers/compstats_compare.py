"""CompStats with a NumPy metric: compstats_compare.py RESAMPLES CLASSES GOLD RUN...

It computes each run's interval and its p-value against the best run, on one core and then on all. It
prints the quicker time, and the time of all its trials, so that start-up is not extrapolated with them.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from CompStats.interface import Perf

resamples, classes = map(int, sys.argv[1:3])
gold = pd.read_csv(sys.argv[3], index_col="id")["label"]
runs = {
    path: pd.read_csv(path, index_col="id")["label"].reindex(gold.index).to_numpy() for path in sys.argv[4:]
}


def macro_f1(true, predicted):
    counts = np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)
    return float(np.mean(2 * counts.diagonal() / np.maximum(1, counts.sum(0) + counts.sum(1))))


def trial(samples, jobs):
    start = time.perf_counter()
    perf = Perf(
        gold.to_numpy(), score_func=macro_f1, num_samples=samples, n_jobs=jobs, use_tqdm=False, **runs
    )
    results = perf.statistic, perf.ci, perf.difference().p_value()
    return time.perf_counter() - start, max(results[0].values())


start = time.perf_counter()
trial(2, -1)  # starts the worker processes
seconds, best = min(trial(resamples, jobs) for jobs in (1, -1))
print(json.dumps({"seconds": seconds, "all_trials": time.perf_counter() - start, "best": best}))
