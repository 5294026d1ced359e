"""Two synthetic tasks: one whose boards are filled by really running the baselines, and one of every kind."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from giuria_baselines.catalog import BASELINES
from giuria_baselines.requirements import fitting_baselines
from giuria_baselines.training import run_baseline, run_of, train_baseline
from giuria_data_schema.create.synthetic import write_demo
from giuria_data_schema.create.synthetic_kinds import SYSTEMS, sample_file, spoilt_run, write_kinds_demo
from giuria_data_schema.progress import Progress
from giuria_data_schema.task.package import TaskPackage

from .accounts import service as accounts
from .authoring import drafts
from .database import now
from .registration import service as teams
from .results import publishing
from .runs import baselines
from .runs.declarations import Declaration
from .runs.submission import Upload, submit
from .tasks.task import Task, task_by_id
from .teams.membership import require_team
from .users.models import User
from .users.service import find_user

ORGANISER = "organiser@example.org"
NEWCOMER = "participant@example.org"

_OFFICIAL_BASELINES = ("majority", "svm", "context-graph")
_TEAMS = {
    "Aquila": ("unigrams", "char-ngrams"),
    "Borea": ("surface", "word-ngrams"),
    "Cometa": ("random", "lemmas"),
}
"""Each synthetic team, with the baselines that stand in for its first and second system."""


@dataclass(frozen=True)
class _DemoRuns:
    """All the demo's tracks have the same training posts, so a text model is trained once for all."""

    package: TaskPackage
    models: dict[str, object]
    runs: dict[object, bytes]

    def run(self, name: str, track: str, split: str) -> bytes:
        if BASELINES[name].context:
            return run_baseline(name, self.package, track, split)
        if name not in self.models:
            self.models[name] = train_baseline(name, self.package, track, split).model
        key = (name, self.package.split(track, split).model_dump_json())
        if key not in self.runs:
            self.runs[key] = run_of(self.models[name], self.package, track, split)
        return self.runs[key]


def _declaration(name: str) -> Declaration:
    baseline = BASELINES[name]
    return Declaration(
        f"The {name} baseline: {baseline.summary}.", pretrained="simplemma" * baseline.pretrained
    )


def populate(folder: Path, progress: Progress, scale: float = 1.0) -> Task:
    """Write the package into `folder`, launch it, and play its evaluation through to publication.

    The same is then done for the task of every kind, in `kinds_folder(folder)`. Returns the first task.
    """
    package = write_demo(folder, scale=scale)
    organiser = accounts.create_user(ORGANISER, "Demo organiser", proven=True)
    accounts.make_admin(organiser)
    addresses = {"Newcomers": NEWCOMER} | {team: f"{team.lower()}@example.org" for team in _TEAMS}
    members = {
        team: accounts.create_user(address, f"Member of {team}", proven=True)
        for team, address in addresses.items()
    }
    task, systems = _launch(package, organiser, members), _DemoRuns(package, {}, {})
    boards = [(track, phase) for phase in task.phases for track in task.tracks_in(phase)]
    for done, (track, phase) in enumerate(boards):
        split = task.spec.phases[phase].split
        fitting = fitting_baselines(package, track)
        for name in (name for name in _OFFICIAL_BASELINES if name in fitting):
            upload = Upload(f"{name}.csv", systems.run(name, track, split))
            baselines.add(task, organiser, track, name, upload, BASELINES[name].summary)
        for place, (team, names) in enumerate(_TEAMS.items()):
            for number, name in enumerate(names, 1):
                submit(
                    task,
                    members[team],
                    require_team(task, members[team]),
                    track,
                    Upload(f"{team}_{track}_run_{number}.csv", systems.run(name, track, split)),
                    declaration=_declaration(name),
                    at=now() - timedelta(days=len(names) - number, hours=3 * place + 1),
                )
        progress(done + 1, len(boards) + 1)
    _publish(task, organiser)
    _populate_kinds(kinds_folder(folder), organiser, members)
    progress(len(boards) + 1, len(boards) + 1)
    return task


def kinds_folder(folder: Path) -> Path:
    """Where the package of the task of every kind lies, given the first package's folder."""
    return folder.with_name(f"{folder.name}-kinds")


def _populate_kinds(folder: Path, organiser: User, members: Mapping[str, User]) -> None:
    """Launch the task of every kind, and send each team's run to each of its boards."""
    package = write_kinds_demo(folder)
    task = _launch(package, organiser, members)
    declaration = Declaration("A synthetic run, made by spoiling the gold.")
    for track, split, _ in package.spec.splits():
        for place, (team, system) in enumerate(zip(_TEAMS, SYSTEMS, strict=True)):
            name = f"{team}_{track}{Path(sample_file(package, track, system)).suffix}"
            submit(
                task,
                members[team],
                require_team(task, members[team]),
                track,
                Upload(name, spoilt_run(package, track, split, system)),
                declaration=declaration,
                at=now() - timedelta(hours=3 * place + 1),
            )
    _publish(task, organiser)


def _launch(package: TaskPackage, organiser: User, members: Mapping[str, User]) -> Task:
    """Launch the package, and register a team for each of the `members`, who are given by its name."""
    task = drafts.create(package, organiser)
    drafts.launch(task, organiser, drafts.launchable(package))
    task = task_by_id(task.id)
    for team, user in members.items():
        teams.create(task, user, team, accepts_terms=True, affiliation="Synthetic team")
    return task


def _publish(task: Task, organiser: User) -> None:
    publishing.close(task, organiser, "evaluation")
    publishing.publish(task, organiser, "evaluation")


def fresh_passwords() -> dict[str, str]:
    passwords = {}
    for address in (NEWCOMER, ORGANISER):
        if user := find_user(address):
            passwords[address] = secrets.token_urlsafe(9)
            accounts.change_password(user, passwords[address])
    return passwords
