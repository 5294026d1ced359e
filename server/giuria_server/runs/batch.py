"""Several files at once, or a zip: which tracks each file is for, and one verdict for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from giuria_data_schema.archives import unpack
from giuria_data_schema.errors import Message, Problem, Refusal, TooLarge, quoted, refuse
from giuria_data_schema.limits import too_large
from giuria_data_schema.runs import matching, suggest_tracks

from ..accounts.models import User
from ..database import now
from ..settings import settings
from ..tasks import schedule
from ..tasks.campaign import Campaign
from ..teams.membership import require_standing
from ..teams.models import Team
from ..web.problems import Failure, explain
from .listing import ShownRun, shown
from .submission import UNDECLARED, Declaration, Receipt, Upload, submit


@dataclass(frozen=True)
class Verdict:
    upload: Upload
    track: str | None
    receipt: Receipt | None = None
    failure: Failure | None = None
    candidates: Sequence[str] = ()
    """The tracks among which the team must choose, if nothing in the file decides."""

    @property
    def refusal(self) -> Refusal | None:
        return self.failure.refusal if self.failure else None

    @property
    def outcome(self) -> str:
        """A receipt's outcome, or `refused`, `undecided` or `not_entered`."""
        if self.receipt:
            return self.receipt.outcome
        if self.candidates:
            return "undecided"
        return "refused" if self.refusal else "not_entered"


@dataclass(frozen=True)
class Entrant:
    """Who sends the files, when, and what they ask for."""

    campaign: Campaign
    user: User
    team: Team
    at: datetime
    phase: str | None = None
    declaration: Declaration = UNDECLARED

    def try_track(self, upload: Upload, track: str, *, dry_run: bool) -> Verdict:
        try:
            receipt = submit(
                self.campaign,
                self.user,
                self.team,
                track,
                upload,
                phase=self.phase,
                declaration=self.declaration,
                dry_run=dry_run,
                at=self.at,
            )
        except Exception as error:
            # Earlier files are already in, so even a fault of ours is only this file's verdict.
            return Verdict(upload, track, failure=explain(error))
        return Verdict(upload, track, receipt)


def entrant(
    campaign: Campaign,
    user: User,
    team: Team,
    *,
    phase: str | None = None,
    declaration: Declaration = UNDECLARED,
) -> Entrant:
    campaign.require(phase=phase)
    require_standing(team)
    return Entrant(campaign, user, team, now(), phase, declaration)


def unpack_all(sent: Sequence[tuple[str, bytes]]) -> list[Upload]:
    """The runs among the files and inside their zips. The limits hold for all of them together."""
    limits, uploads = settings().run_limits, []
    for name, data in sent:
        uploads += [Upload(member, content) for member, content in unpack(data, name, limits)]
        if sum(len(upload.data) for upload in uploads) > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, name)
        if len(uploads) > limits.archive_files:
            cause = Message("There are more files than the limit of %(limit)s.", limit=limits.archive_files)
            raise TooLarge(Problem("too-many-files", cause))
    return uploads


def enter_all(
    sender: Entrant, uploads: Sequence[Upload], tracks: Sequence[str], *, dry_run: bool
) -> list[Verdict]:
    """Enter each file in `tracks`, or, without any, in those that its name, ids and columns point to."""
    for track in tracks:
        sender.campaign.require(track=track)
    verdicts: list[Verdict] = []
    for upload in uploads:
        try:
            verdicts += _enter(sender, upload, tracks, alone=len(uploads) == 1, dry_run=dry_run)
        except Exception as error:
            verdicts.append(Verdict(upload, None, failure=explain(error)))
        upload.parsed = None  # Only one parsed file stays in memory.
    return verdicts


def shown_runs(verdicts: Sequence[Verdict]) -> dict[str, ShownRun]:
    """The runs that the verdicts name, by key."""
    receipts = [verdict.receipt for verdict in verdicts if verdict.receipt]
    runs = [receipt.run for receipt in receipts if receipt.run]
    return {item.run.key: item for item in shown(receipts[-1].campaign, runs)} if runs else {}


def _enter(
    sender: Entrant, upload: Upload, asked: Sequence[str], *, alone: bool, dry_run: bool
) -> Iterator[Verdict]:
    spec = sender.campaign.spec
    tracks = list(asked)
    if not (asked and alone):
        fitting = _tracks_by_ids(sender, upload, asked or list(spec.tracks))
        named = [track for track in suggest_tracks(upload.name, spec) if track in fitting]
        tracks = named or fitting
        if not (asked or named):
            table = upload.table(sender.campaign)
            tracks = [track for track in fitting if table.find(spec.tracks[track].label)] or fitting
            if not _columns_decide(sender.campaign, upload, tracks):
                yield _undecided(sender, upload, tracks)
                return
    verdicts = [sender.try_track(upload, track, dry_run=dry_run) for track in tracks]
    blank = [v for v in verdicts if v.refusal and v.refusal.problems[0].code == "blank-labels"]
    for verdict in verdicts:
        yield Verdict(upload, verdict.track) if verdict in blank and len(blank) < len(verdicts) else verdict


def _tracks_by_ids(sender: Entrant, upload: Upload, tracks: Sequence[str]) -> list[str]:
    campaign = sender.campaign
    opened = schedule.opened_splits(campaign, sender.at)
    if not opened:
        raise schedule.not_open(campaign, list(campaign.phases), sender.at)
    items = {
        (track, split): campaign.package.items(track, split)
        for track, split, _ in campaign.spec.splits()
        if track in tracks and split in opened
    }
    fitting = list(dict.fromkeys(track for track, _ in matching(upload.table(campaign), items)))
    # Where nothing matches, one track's refusal says why.
    return fitting or [next(iter(items), (tracks[0],))[0]]


def _columns_decide(campaign: Campaign, upload: Upload, tracks: Sequence[str]) -> bool:
    """Whether there is one track, or each has a label of its own, with a column of that name in the file."""
    labels = [campaign.spec.tracks[track].label for track in tracks]
    return len(tracks) == 1 or (
        len(set(labels)) == len(labels) and all(map(upload.table(campaign).find, labels))
    )


def _undecided(sender: Entrant, upload: Upload, tracks: Sequence[str]) -> Verdict:
    checks = [sender.try_track(upload, track, dry_run=True) for track in tracks]
    valid = [check.track for check in checks if check.receipt and check.track]
    if not valid:
        return Verdict(upload, None, failure=checks[0].failure)
    cause = Message(
        "The file is valid for %(names)s, and its name does not say which it is for.", names=quoted(valid)
    )
    refusal = refuse("which-track", cause, Message("Choose the tracks."), source=upload.name)
    return Verdict(upload, None, failure=explain(refusal), candidates=valid)
