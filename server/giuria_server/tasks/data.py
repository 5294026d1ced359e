"""The data that participants download, with its starter kit."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from flask import render_template

from giuria_data_schema.errors import Message
from giuria_data_schema.export import sample_run, write_participant_package

from ..accounts.models import User
from ..audit.log import record
from ..database import now, release_connection
from ..errors import Forbidden
from ..results.visibility import sight
from ..settings import settings
from ..storage import atomic_file
from ..teams.membership import has_accepted_terms, require_standing, require_team
from .campaign import Campaign
from .schedule import opened_splits


def sample_name(track: str, split: str) -> str:
    return f"samples/{track}_{split}.csv"


def released_splits(campaign: Campaign) -> list[str]:
    return sorted({spec.split for phase, spec in campaign.spec.phases.items() if sight(campaign, phase).gold})


def starter_commands(campaign: Campaign, splits: Collection[str], site: str) -> str:
    """Commands for the first track whose items are out, in the latest split."""
    tracks = campaign.spec.tracks
    ready = [
        (name, split) for split in reversed(list(splits)) for name in tracks if split in tracks[name].splits
    ]
    track, split = ready[0] if ready else (None, None)
    baseline = "svm" if track and tracks[track].train else None
    return render_template(
        "tasks/commands.txt", slug=campaign.slug, track=track, split=split, baseline=baseline, site=site
    ).strip()


def require_access(campaign: Campaign, user: User) -> None:
    if user.id in campaign.organisers:
        return
    require_standing(require_team(campaign, user))
    if not has_accepted_terms(campaign, user):
        cause = Message("The terms have changed since you accepted them.")
        raise Forbidden("terms", cause, Message("Accept them on the task's Data page."))


def download_for(campaign: Campaign, user: User) -> Path:
    """The zip that the user may have now. Organisers get the same one, to see what participants do."""
    require_access(campaign, user)
    splits, released = opened_splits(campaign, now()), released_splits(campaign)
    release_connection()
    archive = _archive(campaign, splits, released)
    record(campaign.id, user, "data.downloaded", splits=splits, gold=released)
    return archive


def _archive(campaign: Campaign, splits: list[str], released: list[str]) -> Path:
    site = settings().address()
    key = hashlib.sha256(repr((campaign.content_key, splits, released, site)).encode()).hexdigest()
    path = settings().home / "cache" / "downloads" / str(campaign.id) / f"{key}.zip"
    if path.exists():
        return path
    kit = {
        sample_name(track, split): sample_run(campaign.package, track, split)
        for track, split, _ in campaign.spec.splits()
        if split in splits
    }
    commands = starter_commands(campaign, splits, site)
    kit["STARTER.md"] = render_template("tasks/starter.txt", campaign=campaign, commands=commands).encode()
    with atomic_file(path) as out:
        write_participant_package(campaign.package, out, splits=splits, released=released, extra=kit)
    for outdated in set(path.parent.glob("[!.]*.zip")) - {path}:
        outdated.unlink(missing_ok=True)
    return path
