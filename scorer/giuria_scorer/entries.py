"""Which track and split of a task a run is for. Like validation, this never opens the gold."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.runs import matching, read_run_table, read_task_run, suggest_tracks

if TYPE_CHECKING:
    from giuria_data_schema.package import Task
    from giuria_data_schema.tables import Source, Table


@dataclass(frozen=True)
class Entry:
    """A run that is valid for one split of one track."""

    track: str
    split: str
    codes: np.ndarray = field(repr=False, compare=False)
    column: str | None = None
    """The run's column that bears the name of the track's label."""

    @property
    def items(self) -> int:
        return len(self.codes)


def read_entries(
    run: "Source",
    task: "Task",
    track: str | None = None,
    split: str | None = None,
    *,
    name: str | None = None,
) -> list[Entry]:
    """Every track that the run can enter. Its ids decide; then its columns and its file's name narrow it."""
    places, everywhere = _chosen(task, track, split), _chosen(task, None, None)
    table = read_run_table(run, name=name, candidates=[task.items(*place) for place in places])
    tracks = list(dict.fromkeys(title for title, _ in places))
    if len(tracks) > 1:
        tracks = _likely_tracks(table, task, places)

    entries, blank = [], []
    for title in tracks:
        splits = [part for other, part in places if other == title]
        others = [place for place in everywhere if place[0] != title or place[1] not in splits]
        try:
            found, codes = read_task_run(table, task, title, splits, others=others, name=name)
            entries.append(Entry(title, found, codes, table.find(task.spec.tracks[title].label)))
        except Refusal as refusal:
            if any(problem.code != "blank-labels" for problem in refusal.problems):
                raise
            blank.append(refusal)
    if not entries:
        raise blank[0]
    return entries


def require_decided(entries: list[Entry], source: str | None, *, one: bool) -> None:
    """A file enters several tracks only with a column of its own for each, and never if `one` is asked."""
    if len(entries) == (1 if one else len({entry.column for entry in entries})):
        return
    raise refuse(
        "several-tracks",
        Message("The run fits several tracks: %(tracks)s.", tracks=quoted(entry.track for entry in entries)),
        Message("Choose one with --track."),
        source=source,
    )


def _chosen(task: "Task", track: str | None, split: str | None) -> list[tuple[str, str]]:
    tracks = list(task.spec.tracks) if track is None else [track]
    places = [(title, part) for title in tracks for part in task.track(title).splits if split in (None, part)]
    if not places and split is not None:
        task.split(tracks[0], split)  # refuses, naming the splits that there are
    return places


def _likely_tracks(table: "Table", task: "Task", places: list[tuple[str, str]]) -> list[str]:
    # Where no id matches, the first track's refusal says so.
    matched = matching(table, {place: task.items(*place) for place in places}) or places[:1]
    tracks = list(dict.fromkeys(title for title, _ in matched))
    tracks = [title for title in tracks if table.find(task.spec.tracks[title].label)] or tracks
    suggested = suggest_tracks(table.name, task.spec)
    return [title for title in tracks if title in suggested] or tracks
