"""When a post was written, to the second."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from giuria_baselines.corpus.dates import DateOrder, read_days
from giuria_data_schema.errors import Refusal

_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:\s*([ap])\.?m)?", re.IGNORECASE)
_UNIX = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_DAY = 86_400


def _seconds_into_day(cell: str) -> int:
    if unix := _UNIX.fullmatch(cell.strip()):
        return int(unix[1]) % _DAY
    if not (clock := _CLOCK.search(cell)):
        return 0
    hour = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
    return 3600 * hour + 60 * int(clock[2]) + int(clock[3] or 0)


def read_moments(cells: Sequence[str], line: Callable[[int], int], order: DateOrder | None) -> np.ndarray:
    """Days since 1970 with their fraction, as written whatever the zone; NaN where blank."""
    days = (read_days(cells, line, order) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return days + np.array(list(map(_seconds_into_day, cells))) / _DAY


def legible_moments(cells: Sequence[str], order: DateOrder) -> np.ndarray:
    """The same for a model's features, where a date that cannot be read is only a missing one."""
    try:
        return read_moments(cells, int, order)
    except Refusal:
        if len(set(cells)) == 1:
            return np.full(len(cells), np.nan)
        half = len(cells) // 2
        return np.concatenate([legible_moments(cells[:half], order), legible_moments(cells[half:], order)])


def likely_order(cells: Sequence[str]) -> DateOrder:
    """Month first only if some date, such as 03/31/2020, proves it."""
    found = (re.match(r"\s*\d\d?[-/. ](\d\d?)[-/. ]", cell) for cell in cells)
    return "month-first" if any(int(match[1]) > 12 for match in found if match) else "day-first"
