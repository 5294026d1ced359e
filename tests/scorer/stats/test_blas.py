"""An interval runs inside an upload, where spinning BLAS threads would stall every other request."""

from dataclasses import replace

from threadpoolctl import threadpool_info, threadpool_limits

from giuria_scorer.metrics import find_metric
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.tally import tally_run
from tests.scorer.synthetic_runs import confused


def fewest_blas_threads():
    return min(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")


def test_resamples_are_scored_on_one_thread_and_the_callers_setting_returns():
    gold, run = confused([[30, 5], [9, 12]], "ab")
    metric, threads = find_metric("accuracy", gold.items.kind), set()

    def value(totals):
        if totals.ndim > 1:
            threads.add(fewest_blas_threads())
        return metric.value(totals)

    with threadpool_limits(2, "blas"):
        interval(tally_run(gold, run), replace(metric, value=value), resamples=50)
        assert (threads, fewest_blas_threads()) == ({1}, 2)
