"""When a phase is open, and for whom."""

from datetime import UTC, datetime, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from giuria_data_schema.errors import Message

from ..database import now
from ..errors import Forbidden
from .campaign import Campaign

Status = Literal["upcoming", "waiting", "open", "closed"]
"""A live phase is `waiting` while its scores would give away those of an unpublished blind phase."""


def time_text(when: datetime, zone: tzinfo) -> str:
    local = when.astimezone(zone)
    return local.strftime("%Y-%m-%d %H:%M:%S %Z" if local.second else "%Y-%m-%d %H:%M %Z")


def task_time(campaign: Campaign, when: datetime) -> str:
    return time_text(when, ZoneInfo(campaign.spec.timezone))


def is_past(deadline: datetime | None, at: datetime) -> bool:
    """A deadline includes the whole of its last second."""
    return deadline is not None and at.replace(microsecond=0) > deadline


def has_opened(campaign: Campaign, phase: str, at: datetime) -> bool:
    opens = campaign.phases[phase].opens
    return opens is None or opens <= at


def opened_splits(campaign: Campaign, at: datetime) -> list[str]:
    opened = (spec.split for phase, spec in campaign.spec.phases.items() if has_opened(campaign, phase, at))
    return list(dict.fromkeys(opened))


def is_blind(campaign: Campaign, phase: str) -> bool:
    """Whether the phase hides its scores and has not published them."""
    return campaign.spec.phases[phase].scores == "hidden" and campaign.phases[phase].publication is None


def is_held(campaign: Campaign, phase: str) -> bool:
    live = campaign.spec.phases[phase].scores == "live"
    return live and any(is_blind(campaign, other) for other in campaign.phases[phase].sharers)


def is_settled(campaign: Campaign, phase: str) -> bool:
    """Whether an official phase's results or gold are out, so that no later run or choice can count."""
    facts = campaign.phases[phase]
    out = facts.disclosed or any(campaign.phases[other].released for other in facts.sharers)
    return out and campaign.spec.phases[phase].official


def status(campaign: Campaign, phase: str, at: datetime | None = None) -> Status:
    at, facts = at or now(), campaign.phases[phase]
    if facts.closed or facts.publication or is_past(facts.closes, at):
        return "closed"
    if not has_opened(campaign, phase, at):
        return "upcoming"
    return "waiting" if is_held(campaign, phase) else "open"


def late_slot(
    campaign: Campaign, team_id: int, track: str | None, phase: str, at: datetime
) -> datetime | None:
    """The end of the team's late slot in the track (in any, if None), while it lasts."""
    ends = [
        given.until
        for given in campaign.allowances.get(team_id, ())
        if given.phase == phase and (track is None or given.track in (None, track))
        if given.until and not is_past(given.until, at)
    ]
    return max(ends, default=None)


def last_late_slot(campaign: Campaign, phase: str, at: datetime) -> datetime | None:
    ends = (late_slot(campaign, team_id, None, phase, at) for team_id in campaign.allowances)
    return max(filter(None, ends), default=None)


def accepts(campaign: Campaign, team_id: int, track: str, phase: str, at: datetime) -> bool:
    state = status(campaign, phase, at)
    if state == "closed" and not is_held(campaign, phase):
        return late_slot(campaign, team_id, track, phase, at) is not None
    return state == "open"


def not_open(campaign: Campaign, phases: list[str], at: datetime) -> Forbidden:
    """Why none of these phases takes a run now."""
    if not phases:
        return Forbidden("closed", Message("This track has no phase."))
    phase = next((name for name in phases if status(campaign, name, at) != "closed"), phases[-1])
    state, facts, title = status(campaign, phase, at), campaign.phases[phase], campaign.phase_title(phase)
    if state == "upcoming" and facts.opens:
        when = task_time(campaign, facts.opens)
        return Forbidden(
            "not-open", Message("The phase “%(phase)s” opens on %(time)s.", phase=title, time=when)
        )
    if state == "waiting":
        cause = Message("The phase “%(phase)s” opens once the official results are published.", phase=title)
        return Forbidden("not-open", cause)
    cause = Message("The phase “%(phase)s” is closed.", phase=title)
    return Forbidden("closed", cause, Message("Only the organisers can grant a late slot."))


def in_order(campaign: Campaign) -> list[str]:
    """The phases by opening time. One without a date follows the phase that is declared before it."""
    starts, start = {}, datetime.min.replace(tzinfo=UTC)
    for phase, facts in campaign.phases.items():
        starts[phase] = start = facts.opens or start
    return sorted(starts, key=starts.__getitem__)
