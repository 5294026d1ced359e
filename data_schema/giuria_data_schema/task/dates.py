"""Dates as organisers type them, turned into exact moments."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from datetime import timezone as fixed_zone
from zoneinfo import ZoneInfo

from ..errors import Message, excerpt, refuse

_MOMENT = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"(?:[T\s,]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:\.\d+)?)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\.?(?!\w))?"
    r"\s*(?P<zone>\S+)?",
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
    """The moment in UTC. A date alone means the start of that day, or with `end_of_day` its last second."""
    shown = excerpt(text)
    unreadable = refuse(
        "bad-date",
        Message("“%(text)s” is not a date that can be read in only one way.", text=shown),
        Message("Write it year first, such as 2027-05-19 23:59:59, with a zone or AoE after it if needed."),
    )
    found = _MOMENT.fullmatch(text.strip())
    if not found:
        raise unreadable
    zone_name = found["zone"] or timezone
    zone = parse_zone(zone_name)
    try:
        day = date(int(found["year"]), int(found["month"]), int(found["day"]))
        if found["hour"]:
            hour = int(found["hour"])
            if found["half"]:
                hour = {12: 0}.get(hour, hour) + 12 * (found["half"] in "pP")
            clock = time(hour, int(found["minute"]), int(found["second"] or 0))
        else:
            clock = time(23, 59, 59) if end_of_day else time()
        local = datetime.combine(day, clock, zone)
        moment = local.astimezone(UTC)
        exists = moment.astimezone(zone).replace(tzinfo=None) == local.replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise unreadable from None
    if not exists and found["hour"]:
        raise refuse(
            "no-such-time",
            Message("%(text)s does not exist in %(zone)s: the clocks skip it.", text=shown, zone=zone_name),
            Message("Choose a time an hour earlier or later."),
        )
    twice = local.utcoffset() != local.replace(fold=1).utcoffset() and found["hour"]
    if twice or (found["zone"] in _SEASONAL_NAMES and local.dst()):
        raise refuse(
            "ambiguous-time",
            Message("%(text)s can mean two moments in %(zone)s.", text=shown, zone=zone_name),
            Message("Give the offset from UTC after the time, such as +02:00."),
        )
    return local.replace(fold=1).astimezone(UTC) if end_of_day and exists else moment
