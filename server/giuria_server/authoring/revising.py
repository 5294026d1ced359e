"""Editing a task. Every edit passes here, so none can change a score or leak gold."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.package import Task as Package
from giuria_data_schema.spec import TaskSpec, parse_spec

from ..accounts.models import User
from ..audit.log import record
from ..database import db, now
from ..errors import Conflict
from ..gold.versions import proposal
from ..runs.models import Run
from ..tasks import schedule
from ..tasks.announcements import announce
from ..tasks.campaign import Campaign, change_task, content_key, mark_phase, reconfiguring, stored_package
from .drafts import launchable, require_unchanged, sharing


def revise(
    campaign: Campaign,
    actor: User,
    source: str | Mapping[str, Any],
    *,
    what: str,
    added: Mapping[str, str] = {},
    seen: str | None = None,
) -> None:
    """Replace the spec, adding stored files by path. `seen` is the content key when the edit began."""
    spec = parse_spec(source)
    # Files that nothing names yet stay, so that one can be uploaded before the track that will use it.
    stored = {**campaign.files, **added}
    if content_key(spec.to_dict(), stored) == campaign.content_key:
        return
    if spec.slug != campaign.slug:
        raise refuse("slug-fixed", Message("The short name is part of the task's address and cannot change."))
    if missing := sorted(spec.paths() - stored.keys()):
        cause = Message("The task has no file called %(names)s.", names=quoted(missing))
        raise refuse("missing-file", cause, Message("Add it on the Files page first."))
    package, pairs = stored_package(spec, stored), []
    if campaign.launched:
        _keep_gold_private(campaign, spec, stored)
        launchable(_as_it_stands(campaign, package))
        pairs = sharing(package)
    with reconfiguring(campaign) as current:
        require_unchanged(seen or campaign.content_key, current)
        require_unchanged(campaign.content_key, current)
        if current.launched != campaign.launched or (
            proposal(current) and _scoring_changed(current, package)
        ):
            raise Conflict(
                "pending-correction", Message("Apply or discard the proposed gold correction first.")
            )
        boards = select(Run.track, Run.phase).filter_by(task_id=current.id).distinct()
        entered = {(track, phase) for track, phase in db.session.execute(boards)}
        _keep_scores(current, package, entered)
        _keep_results(current, spec)
        _keep_secrets(current, spec, pairs, {phase for _, phase in entered})
        change_task(current, title=spec.title, spec=spec.to_dict(), files=stored, sharing=pairs)
        _move_deadlines(current, actor, spec)
        record(current.id, actor, "task.edited", what=what)


def _keep_gold_private(campaign: Campaign, spec: TaskSpec, stored: Mapping[str, str]) -> None:
    """A file that has been gold cannot be handed to participants by renaming its role."""
    gold = {campaign.files[path] for path in campaign.spec.gold_paths()}
    if exposed := sorted(path for path in spec.public_paths() if stored[path] in gold):
        raise refuse(
            "gold-exposed",
            Message("%(path)s is a gold file, and participants would get it.", path=exposed[0]),
        )


def _as_it_stands(campaign: Campaign, package: Package) -> Package:
    """The package for checking, in which a published phase no longer has scores to hide."""
    spec = package.spec.to_dict()
    for phase, facts in campaign.phases.items():
        if facts.publication and phase in spec.get("phases", {}):
            spec["phases"][phase]["scores"] = "live"
    return Package(parse_spec(spec), package.locate, package.limits)


def _basis(package: Package, track: str, phase: str) -> object:
    """Everything on which a board's scores, and who has seen them, depend."""
    spec = package.spec
    try:
        rules = spec.phases[phase]
        gold = package.gold(track, rules.split)
    except (KeyError, Refusal):
        return None
    return (
        rules.split,
        rules.scores,
        spec.tracks[track].metric,
        gold.items.labels,
        list(gold.items.ids),
        gold.codes.tolist(),
    )


def _scoring_changed(campaign: Campaign, package: Package) -> bool:
    boards = ((track, phase) for phase in campaign.phases for track in campaign.tracks_in(phase))
    return any(_basis(campaign.package, *board) != _basis(package, *board) for board in boards)


def _keep_scores(campaign: Campaign, package: Package, entered: set[tuple[str, str]]) -> None:
    settled = {
        (track, phase)
        for phase, facts in campaign.phases.items()
        for track in campaign.tracks_in(phase)
        if facts.disclosed
    }
    for track, phase in sorted(entered | settled):
        if _basis(campaign.package, track, phase) == _basis(package, track, phase):
            continue
        if campaign.launched:
            raise Conflict(
                "has-runs",
                Message(
                    "The track “%(track)s” has runs or results in “%(phase)s”, so its items, labels, gold "
                    "and metric, and the phase's split and visibility, are fixed.",
                    track=campaign.spec.tracks[track].title,
                    phase=campaign.phase_title(phase),
                ),
                Message("To change the gold, propose a correction on the Gold page."),
            )
        db.session.execute(delete(Run).filter_by(task_id=campaign.id, track=track, phase=phase))


def _keep_secrets(campaign: Campaign, spec: TaskSpec, pairs: list[list[str]], entered: set[str]) -> None:
    """Refuse a new official blind phase on items whose scores are already out."""
    live = {phase for phase, rules in spec.phases.items() if rules.scores == "live"}
    out = {phase for phase, facts in campaign.phases.items() if facts.disclosed} | (live & entered)
    for known, blind in (order for pair in pairs for order in (pair, pair[::-1])):
        was = campaign.spec.phases.get(blind)
        unchanged = (
            was and was.official and was.scores == "hidden" and known in campaign.phases[blind].sharers
        )
        if known in out and blind not in out | live and spec.phases[blind].official and not unchanged:
            cause = Message(
                "“%(blind)s” would be official and blind on items that “%(known)s” has disclosed.",
                blind=blind,
                known=known,
            )
            raise Conflict("shared-gold", cause, Message("Give it other items, or make it unofficial."))


def _keep_results(campaign: Campaign, spec: TaskSpec) -> None:
    """A track added to a disclosed phase would have its scores, or even its gold, disclosed unasked."""
    for phase in (phase for phase, facts in campaign.phases.items() if facts.disclosed):
        was = campaign.spec.phases[phase]
        tracks = {name for name, track in spec.tracks.items() if was.split in track.splits}
        if tracks != set(campaign.tracks_in(phase)) or spec.phases[phase].official != was.official:
            title = campaign.phase_title(phase)
            cause = Message(
                "The results of “%(phase)s” are out, so its tracks and standing are fixed.", phase=title
            )
            raise Conflict("results-out", cause, Message("Give a new track a split and a phase of its own."))


def _move_deadlines(campaign: Campaign, actor: User, spec: TaskSpec) -> None:
    for phase in campaign.phases.keys() - spec.phases.keys():
        mark_phase(campaign, phase, closed=False)
    for phase in campaign.phases.keys() & spec.phases.keys():
        facts, title = campaign.phases[phase], campaign.phase_title(phase)
        opens, closes = spec.window(phase)
        if (opens, closes) == (facts.opens, facts.closes) or not campaign.launched:
            continue
        if facts.publication or facts.released:
            cause = Message("The results of “%(phase)s” are out, so its dates are fixed.", phase=title)
            raise Conflict("results-out", cause, Message("Add an unofficial phase for later runs."))
        if closes == facts.closes:
            continue
        if not schedule.is_past(closes, now()):
            mark_phase(campaign, phase, closed=False)
        record(campaign.id, actor, "deadline.moved", phase=phase, closes=spec.phases[phase].closes)
        body = Message("The phase no longer has a deadline.")
        if closes:
            body = Message("The deadline is now %(time)s.", time=schedule.task_time(campaign, closes))
        announce(campaign, actor, Message("%(phase)s: the deadline has moved", phase=title), body)
