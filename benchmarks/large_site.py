"""Fills a site with synthetic teams and runs, by writing their rows directly."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select

from benchmarks import hosting
from giuria_server.accounts import service as accounts
from giuria_server.audit.models import Entry
from giuria_server.database import Base, db, now, transaction
from giuria_server.runs.models import Predictions, Run, Score
from giuria_server.runs.scoring import score_columns
from giuria_server.storage import files
from giuria_server.tasks.task import Task
from giuria_server.teams.models import Membership, Team
from giuria_server.users.models import User

SLUG, ORGANISER = "large", "organiser@example.org"
DISTINCT_FILES = 25
"""For each split. Runs share them, since 50,000 different files would take 50 GB."""
PHASES = {
    "practice": {"split": "dev", "scores": "live", "runs_per_day": 1000, "counts": "best", "official": False},
    "evaluation": {"split": "test", "runs": 10, "counts": "chosen"},
}


@dataclass(frozen=True)
class Size:
    teams: int
    runs: int
    items: int
    """In each of the two splits."""


def _insert(model: type[Base], rows: list[dict[str, Any]]) -> None:
    db.session.connection().execute(insert(model), rows)


def fill(folder: Path, size: Size, splits: dict[str, hosting.Split]) -> Task:
    """Two tracks. Each team has two blind runs in track `a`; the others are in the live practice phase."""
    organiser = accounts.create_user(ORGANISER)
    accounts.make_admin(organiser)
    task = hosting.launch(hosting.write_task(folder, SLUG, "ab", [*splits.values()], PHASES), organiser)
    systems = {}
    for phase, split in splits.items():
        for number in range(DISTINCT_FILES):
            codes = split.guess(0.05 + number / 100)
            stored, score = (
                files().put(split.table(label=codes)),
                score_columns(task.package, "a", phase, codes),
            )
            systems[phase, number] = (
                stored,
                task.spec.kind_of("a").to_bytes(codes),
                {"gold_version": task.gold_version, **score},
            )

    owner, names = {"task_id": task.id}, [f"team{number}" for number in range(size.teams)]
    with transaction():
        _insert(User, [{"email": f"{name}@example.org", "name": name} for name in names])
        _insert(Team, [{**owner, "name": name, "name_key": name, "status": "approved"} for name in names])
        users = db.session.scalars(select(User.id).where(User.id != organiser.id).order_by(User.id)).all()
        members = [
            {**owner, "user_id": user, "team_id": team}
            for user, team in zip(users, db.session.scalars(select(Team.id).order_by(Team.id)), strict=True)
        ]
        _insert(Membership, members)

    began = now() - timedelta(minutes=size.runs)
    for turn in range(size.runs // size.teams):
        phase, track = ("evaluation", "a") if turn < 2 else ("practice", "ab"[turn % 2])
        chosen = [systems[phase, (number + turn) % DISTINCT_FILES] for number in range(size.teams)]
        where = {"track": track, "phase": phase}
        runs = [
            {**member, **where, "key": secrets.token_hex(8), "sha256": stored, "filename": "run.csv"}
            | {
                "submitted_at": began + timedelta(minutes=turn * size.teams + number),
                "description": "Synthetic",
            }
            for number, (member, (stored, _, _)) in enumerate(zip(members, chosen, strict=True))
        ]
        with transaction():
            _insert(Run, runs)
            ids = db.session.scalars(select(Run.id).order_by(Run.id.desc()).limit(size.teams)).all()[::-1]
            _insert(
                Predictions, [{"run_id": id, "codes": one[1]} for id, one in zip(ids, chosen, strict=True)]
            )
            _insert(Score, [{"run_id": id, **one[2]} for id, one in zip(ids, chosen, strict=True)])
            sent = [{"team": name, "run": run["key"], **where} for name, run in zip(names, runs, strict=True)]
            entries = zip(users, sent, strict=True)
            _insert(
                Entry,
                [{**owner, "actor_id": user, "action": "run.sent", "details": d} for user, d in entries],
            )
    return task
