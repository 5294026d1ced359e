"""Which track and split of a task a run is for. Like validation, this never opens the gold."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.kinds import Answers
from giuria_data_schema.limits import DEFAULT_LIMITS, Limits
from giuria_data_schema.runs.reading import read_run_table
from giuria_data_schema.runs.routing import Choice, Route, route
from giuria_data_schema.runs.splits import read_task_run
from giuria_scorer.inputs.run_paths import sent_path

if TYPE_CHECKING:
    from giuria_data_schema.tables.reading import Source
    from giuria_data_schema.task.package import TaskPackage


@dataclass(frozen=True)
class RoutedRun:
    """A run that is valid for one split of one track."""

    track: str
    split: str
    answers: Answers = field(repr=False, compare=False)
    undecided: bool = False
    """Nothing in the file says whether it is meant for this track or for another."""
    notes: tuple[Message, ...] = field(default=(), compare=False)
    """Remarks on its answers, such as how many are unreadable."""

    @property
    def items(self) -> int:
        return len(self.answers)


def route_run(
    run: "Source",
    task: "TaskPackage",
    choice: Choice,
    split: str | None = None,
    *,
    name: str | None = None,
    path: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Route[RoutedRun]:
    """Routes a run as the site does. `name` is for messages, and `path` is what the site would be told."""
    everywhere = [(track, part) for track, part, _ in task.spec.splits()]
    tracks = choice.tracks or list(task.spec.tracks)
    places = [(track, part) for track in tracks for part in task.track(track).splits if split in (None, part)]
    if not places and split is not None:
        task.split(tracks[0], split)  # refuses, naming the splits that there are
    candidates = [task.items(*place) for place in places]
    table = read_run_table(run, name=name, limits=limits, candidates=candidates)

    def read(track: str) -> RoutedRun:
        splits = [part for part in task.track(track).splits if split in (None, part)]
        others = [place for place in everywhere if place[0] != track or place[1] not in splits]
        found, answers = read_task_run(table, task, track, splits, others=others, name=name)
        return RoutedRun(track, found, answers, notes=tuple(task.items(track, found).kind.notes(answers)))

    path = path or sent_path(Path(table.name))
    return route(table, path, task, choice, read, splits={part for _, part in places})


def routed_runs(
    run: "Source",
    task: "TaskPackage",
    track: str | None = None,
    split: str | None = None,
    *,
    name: str | None = None,
) -> list[RoutedRun]:
    """The run for each track that it enters, or among which its team would have to choose."""
    found = route_run(run, task, Choice([track] if track else [], confirmed=True), split, name=name)
    for result in found.results.values():
        if isinstance(result, Refusal):
            raise result
    undecided = found.question is not None
    return [replace(entry, undecided=undecided) for entry in found.valid.values()]


def require_decided(entries: list[RoutedRun], source: str | None, *, one: bool) -> None:
    """Refuses a run that fits several tracks, unless it has a column for each and `one` is false."""
    if len(entries) == 1 or not (one or entries[0].undecided):
        return
    raise refuse(
        "several-tracks",
        Message("The run fits several tracks: %(tracks)s.", tracks=quoted(entry.track for entry in entries)),
        Message("Choose one with --track."),
        source=source,
    )
