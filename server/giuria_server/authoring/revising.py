"""Editing a task. Every edit passes here, so none can change a score or leak gold."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, func, select

from giuria_data_schema.checks import Finding, check_task
from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.package import Task as Package
from giuria_data_schema.schedule import schedule_findings
from giuria_data_schema.spec import TaskSpec, parse_spec

from ..accounts.models import User
from ..audit.log import record
from ..database import db, now
from ..errors import Conflict
from ..gold.versions import proposal
from ..runs.models import Run
from ..tasks import schedule
from ..tasks.announcements import announce
from ..tasks.campaign import Campaign, content_key, mark_phase, reconfiguring, stored_package
from ..tasks.history import save_content
from .drafts import changed_meanwhile, findings, refuse_errors, require_unchanged, scheduled


class NewWarnings(Conflict):
    def __init__(self, warnings: list[Finding]) -> None:
        cause = Message(
            "This change raises warnings. To save it, acknowledge each one and choose any file again."
        )
        super().__init__("warnings", cause)
        self.warnings = warnings


def revise(
    campaign: Campaign,
    actor: User,
    source: str | Mapping[str, Any],
    *,
    what: str,
    added: Mapping[str, str] = {},
    seen: str | None = None,
    acknowledged: Collection[str] = (),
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
    package = stored_package(spec, stored)
    # Moving a deadline must be quick on any task, so data that has not changed is not checked again.
    same_data = not added and _data_of(spec) == _data_of(campaign.spec)
    pairs: list[list[str]] = []
    if campaign.launched:
        if same_data:
            refuse_errors(schedule_findings(package, campaign.published))
        else:
            _keep_gold_private(campaign, spec, stored)
            _require_sound(campaign, package, acknowledged)
        spec, pairs = scheduled(package)
    with reconfiguring(campaign) as current:
        require_unchanged(seen or campaign.content_key, current)
        if (current.content_key, current.launched) != (campaign.content_key, campaign.launched):
            raise changed_meanwhile()
        if not same_data and proposal(current) and _scoring_changed(current, package):
            raise Conflict(
                "pending-correction", Message("Apply or discard the proposed gold correction first.")
            )
        boards = select(Run.track, Run.phase, func.count(Run.team_id)).filter_by(task_id=current.id)
        entered = {
            (track, phase): runs
            for track, phase, runs in db.session.execute(boards.group_by(Run.track, Run.phase))
        }
        if not same_data:
            _keep_scores(current, package, entered)
        _keep_results(current, spec)
        _keep_secrets(current, spec, pairs, {phase for _, phase in entered})
        save_content(current, spec, stored, pairs)
        _move_deadlines(current, actor, spec)
        record(current.id, actor, "task.edited", what=what, warnings=list(acknowledged))


def _data_of(spec: TaskSpec) -> object:
    phases = {name: (phase.split, phase.scores) for name, phase in spec.phases.items()}
    return (spec.columns, spec.labels, spec.tracks, spec.pages, spec.terms, phases)


def _keep_gold_private(campaign: Campaign, spec: TaskSpec, stored: Mapping[str, str]) -> None:
    """A file that has been gold cannot be handed to participants by renaming its role."""
    gold = {campaign.files[path] for path in campaign.spec.gold_paths()}
    if exposed := sorted(path for path in spec.public_paths() if stored[path] in gold):
        raise refuse(
            "gold-exposed",
            Message("%(path)s is a gold file, and participants would get it.", path=exposed[0]),
        )


def _require_sound(campaign: Campaign, package: Package, acknowledged: Collection[str]) -> None:
    """A launched task passes the launch's check at every edit. Only warnings that are new need an answer."""
    found = check_task(package, published=campaign.published)
    refuse_errors(found)
    known = {finding.key for finding in findings(campaign)} if found else set()
    new = [warning for warning in found if warning.key not in known]
    if any(warning.key not in acknowledged for warning in new):
        raise NewWarnings(new)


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


def _keep_scores(campaign: Campaign, package: Package, entered: Mapping[tuple[str, str], int]) -> None:
    """`entered` counts the teams' runs on each board that has any run. Baselines alone are just dropped."""
    settled = {
        (track, phase)
        for phase, facts in campaign.phases.items()
        for track in campaign.tracks_in(phase)
        if facts.disclosed
    }
    for track, phase in sorted(entered.keys() | settled):
        if _basis(campaign.package, track, phase) == _basis(package, track, phase):
            continue
        if entered.get((track, phase)) or (track, phase) in settled:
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
    """Refuse to make a phase official on items whose gold is out or, if it is blind, whose scores are."""
    live = {phase for phase, rules in spec.phases.items() if rules.scores == "live"}
    gold_out = {phase for phase, facts in campaign.phases.items() if facts.released}
    scores_out = {phase for phase, facts in campaign.phases.items() if facts.disclosed} | (live & entered)
    for known, phase in (order for pair in pairs for order in (pair, pair[::-1])):
        was, rules = campaign.spec.phases.get(phase), spec.phases[phase]
        stood = (
            was and was.official and was.scores == rules.scores and known in campaign.phases[phase].sharers
        )
        if rules.official and not stood and known in (gold_out if phase in live else scores_out):
            cause = Message(
                "“%(phase)s” would be official on items that “%(known)s” has disclosed.",
                phase=phase,
                known=known,
            )
            raise Conflict("shared-gold", cause, Message("Give it other items, or make it unofficial."))


def _keep_results(campaign: Campaign, spec: TaskSpec) -> None:
    """A track added to a disclosed phase would have its scores, or even its gold, disclosed unasked."""
    for phase in (phase for phase, facts in campaign.phases.items() if facts.disclosed):
        was = campaign.spec.phases[phase]
        tracks = {name for name, track in spec.tracks.items() if was.split in track.splits}
        standing = (spec.phases[phase].official, spec.phases[phase].counts) == (was.official, was.counts)
        if tracks != set(campaign.tracks_in(phase)) or not standing:
            title = campaign.phase_title(phase)
            cause = Message(
                "The results of “%(phase)s” are out, so its tracks and rules are fixed.", phase=title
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
        if facts.disclosed:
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
