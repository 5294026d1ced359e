"""When posts were written, however their dates are spelled. Times are as written, whatever their zone.

Deadlines are read far more strictly, in `giuria_data_schema.task.dates`.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Literal

import numpy as np
import pandas as pd
from dateutil import parser

from giuria_data_schema.errors import Message, Refusal, excerpt, refuse
from giuria_data_schema.kinds.spelling import MISSING
from giuria_data_schema.option_names import Option
from giuria_data_schema.task.dates import AM_PM, clock_fields
from giuria_scorer.inputs.problems import problem_on_lines

DateOrder = Literal["day-first", "month-first"]
YEARS = range(1971, 2100)
_DAY = 86_400

_CLOCK = re.compile(
    r"(?:[T\s,]+|^)(?:(?:alle|ore|at)\s+)*\d\d?(?::\d\d|\.\d\d(?=\.\d\d\b|$))(?:[:.]\d\d(?:[.,]\d+)?)?"
    r"(?:\s*[AaPp]\.?[Mm]\.?)?(?:\s*(?:Z|[A-Z]{3,4})\b)?(?:\s*[+-]\d\d(?::?\d\d)?)?"
)
_TIME_OF_DAY = re.compile(rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?{AM_PM}")
_UNIX = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_EITHER_WAY = re.compile(r"(\d\d?)[-/. ](\d\d?)[-/. ]\d\d(?:\d\d)?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_ITALIAN_MONTHS = (
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"
)
_ITALIAN_DAYS = "lunedì martedì mercoledì giovedì venerdì sabato domenica"


class _Names(parser.parserinfo):
    MONTHS = [  # noqa: RUF012
        (*names, name, name[:3])  # type: ignore[misc]
        for names, name in zip(parser.parserinfo.MONTHS, _ITALIAN_MONTHS.split(), strict=True)
    ]
    JUMP = [*parser.parserinfo.JUMP, *_ITALIAN_DAYS.split()]  # noqa: RUF012


_PARSER = parser.parser(_Names())


def read_days(cells: Sequence[str], line: Callable[[int], int], order: DateOrder | None = None) -> np.ndarray:
    """Each cell's calendar day as datetime64[D], or NaT where it is blank. `line` gives a row's line number.

    Refuses a date that cannot be read, and one such as 01/02/2024 unless `order` or other cells settle it.
    """
    # A corpus has few days, so the slow parser sees each once.
    codes, spellings = pd.factorize(np.array(list(map(_without_clock, cells)), object))
    day_first = _day_first(spellings.tolist()) if order is None else order == "day-first"
    days = np.full(len(spellings), np.datetime64("NaT"), "datetime64[D]")
    unreadable = []
    for index, spelling in enumerate(spellings):
        if spelling.lower() in MISSING or spelling in ("0", "NaT"):
            continue
        try:
            days[index] = _parse(spelling, day_first)
        except (ValueError, OverflowError):
            unreadable.append(index)
            if len(unreadable) == 1000:
                break
    if unreadable:
        rows = np.flatnonzero(np.isin(codes, unreadable)).tolist()
        cause = Message("Some dates cannot be read.")
        fix = Message(
            "Write them like 2024-03-31, leave them blank, or choose another column (%(option)s).",
            option=Option("time"),
        )
        raise Refusal(problem_on_lines("bad-date", cause, fix, map(line, rows), (cells[row] for row in rows)))
    return days[codes]


def read_times(cells: Sequence[str], line: Callable[[int], int], order: DateOrder | None) -> np.ndarray:
    """As `read_days`, but floats: days since 1970 with the time of day as their fraction, or NaN."""
    days = (read_days(cells, line, order) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return days + np.array(list(map(_seconds_into_day, cells))) / _DAY


def times_or_nan(cells: Sequence[str], order: DateOrder) -> np.ndarray:
    """As `read_times`, with NaN for a date that cannot be read. For features, where it is only missing."""
    try:
        return read_times(cells, int, order)
    except Refusal:
        if len(set(cells)) == 1:
            return np.full(len(cells), np.nan)
        half = len(cells) // 2
        return np.concatenate([times_or_nan(cells[:half], order), times_or_nan(cells[half:], order)])


def likely_order(cells: Sequence[str]) -> DateOrder:
    """Month first only if some date, such as 03/31/2020, proves it. Never refuses."""
    found = (_EITHER_WAY.match(cell.lstrip()) for cell in cells)
    return "month-first" if any(int(match[2]) > 12 for match in found if match) else "day-first"


def _seconds_into_day(cell: str) -> int:
    if unix := _UNIX.fullmatch(cell.strip()):
        return int(unix[1]) % _DAY
    if not (clock := _TIME_OF_DAY.search(cell)):
        return 0
    hour, minute, second = clock_fields(clock)
    return 3600 * hour + 60 * minute + second


def _without_clock(cell: str) -> str:
    """The date part of a cell. Unix times and spreadsheet day numbers become ISO dates."""
    if cell[4:5] == "-" == cell[7:8] and cell[10:11] in "T " and cell[8:10].isdecimal():
        return cell[:10]
    if not _NUMBER.fullmatch(cell):
        return _CLOCK.sub(" ", cell).strip() or cell
    whole = cell.replace(",", ".").partition(".")[0]
    if len(whole) == 12 and whole.startswith("20"):  # 202403311200; as milliseconds it would be 1976
        return whole[:8]
    if len(whole) in (9, 10, 12, 13):  # Unix time in seconds or milliseconds
        return _day_after(1970, int(whole[:-3] if len(whole) > 10 else whole) // _DAY)
    return _day_after(1900, int(whole) - 2) if len(whole) == 5 else whole  # a spreadsheet's day number


def _day_after(year: int, days: int) -> str:
    return (date(year, 1, 1) + timedelta(days)).isoformat()


def _day_first(spellings: Sequence[str]) -> bool:
    """Whether dates such as 01/02/2024 have the day first; refuses if the other dates do not settle it."""
    pairs = [
        (int(found[1]), int(found[2]), found[0]) for found in map(_EITHER_WAY.fullmatch, spellings) if found
    ]
    day_first, month_first = any(a > 12 for a, _, _ in pairs), any(b > 12 for _, b, _ in pairs)
    doubtful = next((text for a, b, text in pairs if a != b and max(a, b) <= 12), None)
    if doubtful and day_first == month_first:
        raise refuse(
            "ambiguous-date",
            Message("“%(date)s” may have the day or the month first.", date=excerpt(doubtful)),
            Message("Say which (%(option)s), or write dates like 2024-03-31.", option=Option("dates")),
        )
    return day_first


def _parse(spelling: str, day_first: bool) -> date:
    if _ISO.fullmatch(spelling):  # the commonest form, and slow in the general parser
        day = date.fromisoformat(spelling)
    else:
        swap = day_first and bool(_EITHER_WAY.fullmatch(spelling))
        # The default year is out of range, so that a date without a year is refused.
        day = _PARSER.parse(spelling, datetime(1904, 1, 1), ignoretz=True, dayfirst=swap).date()  # noqa: DTZ001
    if day.year not in YEARS:
        raise ValueError(spelling)
    return day
