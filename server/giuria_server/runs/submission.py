"""Taking a run: check it, score it and record it, all within the upload."""

import hashlib
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sqlalchemy import bindparam, insert, select

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.runs import read_run_table, read_task_run
from giuria_data_schema.tables import Table

from ..accounts.models import User
from ..audit.log import record
from ..database import db, now
from ..settings import settings
from ..storage import files
from ..tasks import schedule
from ..tasks.campaign import Campaign, locked
from ..teams.membership import require_standing, require_team
from ..teams.models import Team
from .models import Predictions, Run, Score, new_run_key
from .quota import require_slot
from .scoring import measure, pack_codes

_SAME_BYTES = select(Run).where(
    Run.team_id == bindparam("team"),
    Run.track == bindparam("track"),
    Run.sha256 == bindparam("sha256"),
    Run.withdrawn_at.is_(None),
)


@dataclass(eq=False)
class Upload:
    name: str
    data: bytes
    parsed: Table | None = None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def table(self, campaign: Campaign) -> Table:
        if self.parsed is None:
            every = [campaign.package.items(track, split) for track, split, _ in campaign.spec.splits()]
            self.parsed = read_run_table(
                self.data, name=self.name, limits=settings().run_limits, candidates=every
            )
        return self.parsed


@dataclass(frozen=True)
class Declaration:
    """What a team says of a run. Blank resources mean that none were used."""

    description: str = ""
    external_data: str = ""
    pretrained: str = ""

    def require_allowed(self, campaign: Campaign, track: str) -> None:
        rules = campaign.spec.tracks[track]
        fix = Message("Send the run to a track that allows it. If you used none, leave the field empty.")
        if self.external_data and not rules.external_data:
            cause = Message("The track “%(track)s” allows no other labelled data.", track=rules.title)
            raise refuse("external-data", cause, fix)
        if self.pretrained and not rules.pretrained:
            cause = Message(
                "The track “%(track)s” allows no pretrained models or lexicons.", track=rules.title
            )
            raise refuse("pretrained", cause, fix)


UNDECLARED = Declaration()


@dataclass(frozen=True)
class Receipt:
    outcome: Literal["accepted", "repeated", "valid"]
    """`repeated` gives the first run with these bytes; `valid` answers a dry run, and has no run."""
    campaign: Campaign
    """The task as it stood when the verdict was given."""
    phase: str
    run: Run | None = None


def submit(
    campaign: Campaign,
    user: User,
    team: Team,
    track: str,
    upload: Upload,
    *,
    phase: str | None = None,
    declaration: Declaration = UNDECLARED,
    dry_run: bool = False,
    at: datetime | None = None,
) -> Receipt:
    """Enter a run in a track. `at` is when it arrived, which is what deadlines and daily limits look at."""
    at = at or now()
    campaign.require(track=track, phase=phase)
    require_standing(team)
    declaration.require_allowed(campaign, track)

    phases = [phase] if phase else campaign.phases_of(track)
    taking = [name for name in phases if schedule.accepts(campaign, team.id, track, name, at)]
    if taking:
        phases, codes = _read(campaign, track, phases, taking, upload, at)
        taking = [name for name in phases if name in taking]
    if not taking:
        # A reply lost just before the deadline can still be asked for again after it.
        if not dry_run and (first := _sent_before(team, track, phases, upload)):
            return Receipt("repeated", campaign, first.phase, first)
        raise schedule.not_open(campaign, phases, at)
    entered = _one_phase(campaign, taking)
    if dry_run:
        return Receipt("valid", campaign, entered)

    score = measure(campaign.package, track, entered, codes)
    files().put(upload.data)
    with locked(campaign) as current:
        team = require_team(current, user)
        if current.edition == campaign.edition:
            require_standing(team)
            if first := _sent_before(team, track, [entered], upload):
                return Receipt("repeated", current, entered, first)
            require_slot(current, team.id, track, entered, at)
            late = schedule.is_settled(current, entered)
            facts = {"team_id": team.id, "submitted_at": at, "after_disclosure": late, **asdict(declaration)}
            run = store_run(current, user, track, entered, upload, codes, score, **facts)
            record(current.id, user, "run.sent", team=team.name, track=track, phase=entered, run=run.key)
            return Receipt("accepted", current, entered, run)
    # The rules or the gold changed while the run was being read.
    return submit(current, user, team, track, upload, phase=phase, declaration=declaration, at=at)


def _read(
    campaign: Campaign, track: str, phases: list[str], taking: list[str], upload: Upload, at: datetime
) -> tuple[list[str], np.ndarray]:
    """The phases whose items the run covers, and its labels. No message can name an unopened split's ids."""
    rules, opened = campaign.spec.phases, schedule.opened_splits(campaign, at)

    def read(among: list[str]) -> tuple[str, np.ndarray]:
        splits = [split for split in opened if any(rules[name].split == split for name in among)]
        others = [(name, split) for name, split, _ in campaign.spec.splits() if split in opened]
        others = [(name, split) for name, split in others if name != track or split not in splits]
        return read_task_run(
            upload.table(campaign), campaign.package, track, splits, others=others, name=upload.name
        )

    try:
        split, codes = read(phases)
    except Refusal as refusal:
        if refusal.problems[0].code != "ambiguous-split":
            raise
        split, codes = read(taking)  # Splits that all count from 1 are told apart by which is open.
    return [name for name in phases if rules[name].split == split], codes


def _one_phase(campaign: Campaign, phases: list[str]) -> str:
    candidates = [name for name in phases if campaign.spec.phases[name].official] or phases
    if len(candidates) > 1:
        cause = Message("The run fits several open phases: %(names)s.", names=quoted(candidates))
        raise refuse("which-phase", cause, Message("Say which phase it is for."))
    return candidates[0]


def _sent_before(team: Team, track: str, phases: list[str], upload: Upload) -> Run | None:
    same = db.session.scalars(_SAME_BYTES, {"team": team.id, "track": track, "sha256": upload.sha256}).all()
    return next((run for run in same if run.phase in phases), None)


def store_run(
    campaign: Campaign,
    user: User | None,
    track: str,
    phase: str,
    upload: Upload,
    codes: np.ndarray,
    score: dict[str, Any],
    **facts: Any,
) -> Run:
    """Add a scored run's rows. The caller holds the task's lock and has stored the file."""
    run = Run(
        key=new_run_key(),
        task_id=campaign.id,
        user_id=user and user.id,
        track=track,
        phase=phase,
        sha256=upload.sha256,
        filename=upload.name,
        **facts,
    )
    db.session.add(run)
    db.session.flush()
    write = db.session.connection().execute
    write(insert(Predictions), {"run_id": run.id, "codes": pack_codes(codes)})
    write(insert(Score), {"run_id": run.id, "gold_version": campaign.gold_version, **score})
    return run
