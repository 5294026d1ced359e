"""Which track and split of a task a run is for. Like validation, this never opens the gold."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from giuria_data_schema.runs import matching, read_run_table, read_task_run, suggest_tracks

from giuria_data_schema.errors import Message, Refusal, quoted, refuse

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
    everywhere = [(title, part) for title, spec in task.spec.tracks.items() for part in spec.splits]
    places = _chosen(everywhere, track, split)
    table = read_run_table(run, name=name)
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


def _chosen(places: list[tuple[str, str]], track: str | None, split: str | None) -> list[tuple[str, str]]:
    if track is not None:
        tracks = dict.fromkeys(title for title, _ in places)
        places = [place for place in places if place[0].casefold() == track.casefold()]
        if not places:
            raise refuse(
                "unknown-track",
                Message("The task has no track called %(track)s.", track=quoted([track])),
                Message("Choose one of %(names)s.", names=quoted(tracks)),
            )
    if split is not None:
        splits = dict.fromkeys(part for _, part in places)
        places = [place for place in places if place[1].casefold() == split.casefold()]
        if not places:
            raise refuse(
                "unknown-split",
                Message("There is no split called %(split)s.", split=quoted([split])),
                Message("Choose one of %(names)s.", names=quoted(splits)),
            )
    return places


def _likely_tracks(table: "Table", task: "Task", places: list[tuple[str, str]]) -> list[str]:
    # Where no id matches, the first track's refusal says so.
    matched = matching(table, {place: task.items(*place) for place in places}) or places[:1]
    tracks = list(dict.fromkeys(title for title, _ in matched))
    tracks = [title for title in tracks if table.find(task.spec.tracks[title].label)] or tracks
    suggested = suggest_tracks(table.name, task.spec)
    return [title for title in tracks if title in suggested] or tracks
