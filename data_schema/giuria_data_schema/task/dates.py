"""Deadlines as organisers type them, turned into exact moments.

A deadline decides whether a run counts, so it must be written year first, its zone is applied, and anything
with two readings is refused. The dates of a corpus's posts need the opposite: any spelling, with the zone
ignored. The baselines read those, and share only the time of day with this module.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from datetime import timezone as fixed_zone
from zoneinfo import ZoneInfo

from ..errors import Message, Refusal, excerpt, refuse

AM_PM = r"(?:\s*(?P<half>[apAP])\.?[mM]\.?(?!\w))?"
"""A pattern for the optional “am” or “p.m.” after a time of day."""
_MOMENT = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"(?:[T\s,]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:\.\d+)?)?)?"
    rf"{AM_PM}\s*(?P<zone>\S+)?",
    re.IGNORECASE | re.ASCII,
)
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?", re.IGNORECASE | re.ASCII)
_FIXED_HOURS = {"aoe": -12, "z": 0, "utc": 0, "gmt": 0, "cest": 2, "eest": 3, "west": 1}
# The zone database gives these summer time, while people who type them may mean winter time.
_SEASONAL_NAMES = {"CET", "EET", "WET", "MET"}


def parse_zone(name: str) -> tzinfo:
    """A zone by its IANA name, by its offset from UTC, or `AoE` (anywhere on Earth, UTC-12)."""
    if name.lower() in _FIXED_HOURS:
        return fixed_zone(timedelta(hours=_FIXED_HOURS[name.lower()]), name)
    if offset := _OFFSET.fullmatch(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return fixed_zone(span if offset[1] == "+" else -span)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise refuse(
            "unknown-zone",
            Message("“%(zone)s” is not a known time zone.", zone=excerpt(name)),
            Message("Use a name such as Europe/Rome, an offset such as +02:00, UTC or AoE."),
        ) from None


def parse_moment(text: str, timezone: str, *, end_of_day: bool = False) -> datetime:
    """The moment in UTC. `timezone` applies if the text names no zone.

    A date alone means the start of that day or, with `end_of_day`, its last second.
    """
    found = _MOMENT.fullmatch(text.strip())
    if not found:
        raise _unreadable(text)
    zone_name = found["zone"] or timezone
    zone, has_clock = parse_zone(zone_name), bool(found["hour"])
    try:
        day = date(int(found["year"]), int(found["month"]), int(found["day"]))
        default_clock = time(23, 59, 59) if end_of_day else time()
        local = datetime.combine(day, time(*clock_fields(found)) if has_clock else default_clock, zone)
        moment = local.astimezone(UTC)
        exists = moment.astimezone(zone).replace(tzinfo=None) == local.replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise _unreadable(text) from None
    shown = excerpt(text)
    if has_clock and not exists:
        raise refuse(
            "no-such-time",
            Message("%(text)s does not exist in %(zone)s: the clocks skip it.", text=shown, zone=zone_name),
            Message("Choose a time an hour earlier or later."),
        )
    # When the clocks go back an hour occurs twice, and fold=1 is its second time.
    second_time = local.replace(fold=1)
    occurs_twice = has_clock and local.utcoffset() != second_time.utcoffset()
    if occurs_twice or (found["zone"] in _SEASONAL_NAMES and local.dst()):
        raise refuse(
            "ambiguous-time",
            Message("%(text)s can mean two moments in %(zone)s.", text=shown, zone=zone_name),
            Message("Give the offset from UTC after the time, such as +02:00."),
        )
    return second_time.astimezone(UTC) if end_of_day and exists else moment


def clock_fields(found: re.Match[str]) -> tuple[int, int, int]:
    """(hour of 24, minute, second) from a match with the groups hour, minute, second and those of `AM_PM`."""
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] in "pP" else 0)
    return hour, int(found["minute"]), int(found["second"] or 0)


def _unreadable(text: str) -> Refusal:
    return refuse(
        "bad-date",
        Message("“%(text)s” is not a date that can be read in only one way.", text=excerpt(text)),
        Message("Write it year first, such as 2027-05-19 23:59:59, with a zone or AoE after it if needed."),
    )
