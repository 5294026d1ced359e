import sys

import pytest

from benchmarks.__main__ import SUITES, report
from benchmarks.harness import Row, time_process


@pytest.mark.parametrize(
    ("row", "met"),
    [
        (Row("time", 1, 6, target=6), True),
        (Row("time", 1, 5, target=6), False),
        (Row("rate", 100, 1000, target=0.2, unit="req/s"), False),
        (Row("rate", 300, 1000, target=0.2, unit="req/s"), True),
        (Row("memory", 1, 6, target=3, ours_bytes=300, max_bytes=250), False),
        (Row("limit", 7.2, unit="%", limit=7), False),
        (Row("no peer", 1, target=3, ours_bytes=200, max_bytes=250), None),
        (Row("no target", 1, 6), None),
    ],
)
def test_a_target_is_met_only_if_all_of_it_was_measured_and_holds(row, met):
    assert row.met is met
    assert ("MISSED" in report({"suite": [row]}, "text")) == (met is False)


def test_suites_are_found_and_other_modules_are_not():
    assert {"score", "compare", "false_positives"} <= set(SUITES)
    assert "harness" not in SUITES


def test_a_process_is_charged_its_own_memory():
    small, large = (time_process([sys.executable, "-c", f"print(len(b'x' * {size}))"]) for size in (1, 10**8))
    assert small.peak_bytes < 4e7 < 1e8 < large.peak_bytes
    assert small.output == "1\n"
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        time_process([sys.executable, "-c", "1/0"])
