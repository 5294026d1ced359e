"""Which tracks a run file enters. The site, its API and the commands all ask `route`.

A file enters a track only if the team chose it, or if its ids, columns, name and folders leave no other.
Nothing here sees gold.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from ..errors import Message, Refusal, quoted, refuse
from .alignment import align
from .splits import matching
from .track_names import NamedTracks, tracks_named

if TYPE_CHECKING:
    from ..tables.table import Table
    from ..task.package import TaskPackage

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    """The tracks that the team chose, if any."""

    tracks: Sequence[str] = ()
    several_files: bool = False
    """The tracks were chosen for several files together, so each file may be meant for only some."""
    confirmed: bool = False
    """The file enters all these tracks, whatever its name says."""


@dataclass
class Route(Generic[T]):
    """What becomes of one file."""

    results: dict[str, T | Refusal | None] = field(default_factory=dict)
    """By track: the run as it was read, why it is refused, or None where its label column is blank."""
    question: Refusal | None = None
    """Set if the team must choose among the `valid` tracks. Until then the file enters none."""
    notes: dict[str, Message] = field(default_factory=dict)
    """By track: a remark that the file's name points elsewhere."""

    @property
    def valid(self) -> dict[str, T]:
        return {
            track: run
            for track, run in self.results.items()
            if run is not None and not isinstance(run, Refusal)
        }


def route(
    table: Table,
    path: str,
    task: TaskPackage,
    choice: Choice,
    read: Callable[[str], T],
    *,
    splits: Collection[str],
) -> Route[T]:
    """Decides the tracks of the run in `table`, and reads it for each.

    `path` is the file's name with its folders and archive. `read` takes a track's name and raises a Refusal
    if the run is not valid there. The ids are compared only with those of `splits`.
    """
    router = _Router(table, task, splits, read, tracks_named(path, task.spec))
    found = _route_chosen(router, choice) if choice.tracks else _route_unchosen(router)
    if router.in_path.tracks and not found.question:
        note = Message("The file's name points to %(names)s.", names=router.titles(router.in_path.tracks))
        found.notes = {track: note for track in found.valid if track not in router.in_path.tracks}
    return found


@dataclass
class _Router(Generic[T]):
    """One run file, with what is known of it for each track. It is read at most once for a track."""

    table: Table
    task: TaskPackage
    splits: Collection[str]
    read: Callable[[str], T]
    in_path: NamedTracks
    _results: dict[str, T | Refusal] = field(default_factory=dict)

    def in_order(self, tracks: Collection[str]) -> list[str]:
        """The tracks in the task's order."""
        return [track for track in self.task.spec.tracks if track in tracks]

    def titles(self, tracks: Collection[str]) -> str:
        return quoted(self.task.spec.tracks[track].title for track in self.in_order(tracks))

    def labels(self, tracks: Iterable[str]) -> list[str]:
        """The labels of each of the tracks in turn."""
        return [label for track in tracks for label in self.task.spec.tracks[track].labels]

    def by_ids(self, tracks: Sequence[str]) -> list[str]:
        """Those of the tracks whose ids match best. Where none does, one track, whose refusal will say so."""
        if len(tracks) == 1:
            return list(tracks)
        track_splits = [(track, split) for track in tracks for split in self._splits_of(track)]
        best = (
            matching(self.table, {pair: self.task.items(*pair) for pair in track_splits}) or track_splits[:1]
        )
        return list(dict.fromkeys(track for track, _ in best)) or [tracks[0]]

    def _splits_of(self, track: str) -> list[str]:
        return [split for split in self.task.spec.tracks[track].splits if split in self.splits]

    def has_column(self, track: str) -> bool:
        """Whether the file has the track's columns: by name, or by the task's order of columns."""
        table = self.table
        if self.task.spec.columns.run and (splits := self._splits_of(track)):
            table = align(table, self.task.items(track, splits[0])).table
        name = self.task.spec.tracks[track].label_name
        return self.task.spec.kind_of(track).columns_in(table, name) is not None

    def has_column_for_each(self, tracks: Collection[str]) -> bool:
        """Whether each track has columns of its own, which no other scores."""
        labels = self.labels(tracks)
        return len(set(labels)) == len(labels) and all(map(self.has_column, tracks))

    def result(self, track: str) -> T | Refusal:
        """The run as read for the track, or its refusal."""
        if track not in self._results:
            try:
                self._results[track] = self.read(track)
            except Refusal as refusal:
                self._results[track] = refusal
        return self._results[track]

    def valid(self, tracks: Iterable[str]) -> list[str]:
        return [track for track in tracks if not isinstance(self.result(track), Refusal)]

    def filled(self, tracks: Sequence[str]) -> list[str]:
        """The tracks whose label column is not blank, or all of them if every one is."""
        return [track for track in tracks if not _is_blank(self.result(track))] or list(tracks)

    def enter(self, tracks: Sequence[str]) -> Route[T]:
        """The route into these tracks, skipping those whose label column is blank."""
        filled = self.filled(tracks)
        return Route({track: self.result(track) if track in filled else None for track in tracks})

    def ask(self, tracks: Sequence[str], cause: Message) -> Route[T]:
        """Asks which of the tracks the file is for. If it is valid for none, the first one's refusal."""
        if not (valid := self.valid(tracks)):
            return self.enter(self.filled(tracks)[:1])
        fix = Message("It is valid for %(names)s. Choose where it goes.", names=self.titles(valid))
        question = refuse("which-track", cause, fix, source=self.table.name)
        # A faulty column is still reported when the question is about another.
        asked = set(self.labels(valid))
        faulty = [
            one
            for one in self.filled(tracks)
            if not asked.issuperset(self.labels([one])) and self.has_column(one)
        ]
        return Route({track: self.result(track) for track in [*valid, *faulty]}, question)


def _is_blank(result: object) -> bool:
    return isinstance(result, Refusal) and all(problem.code == "blank-labels" for problem in result.problems)


def _unclear_name() -> Message:
    return Message("The file's name does not say clearly which track it is for.")


def _route_unchosen(router: _Router[T]) -> Route[T]:
    """The route of a file for which no track was chosen: narrowed by its ids, its columns, then its name."""
    tracks, in_path = list(router.task.spec.tracks), router.in_path
    by_ids = router.by_ids(tracks)
    with_column = list(filter(router.has_column, by_ids))
    fitting = with_column or by_ids
    named = [track for track in fitting if track in in_path.tracks]
    # A column is better evidence than a name, which may be the team's: hs_lab_run_1.csv with `id,irony`.
    if not named and any(not with_column or router.has_column(track) for track in in_path.tracks):
        cause = Message(
            "The file's name points to %(names)s, but its ids belong elsewhere.",
            names=router.titles(in_path.tracks),
        )
        return router.ask(fitting, cause)
    picked = named or fitting
    filled = router.filled(picked)
    if rivals := _hinted_rivals(router, filled, fitting):
        return router.ask([*filled, *rivals], _unclear_name())
    if len(filled) == 1 or (router.has_column_for_each(filled) and (in_path.consistent or not named)):
        return router.enter(picked)
    return router.ask(filled, _unclear_name())


def _route_chosen(router: _Router[T], choice: Choice) -> Route[T]:
    """The route of a file into the chosen tracks, or a question if its name points to others."""
    chosen, in_path = list(dict.fromkeys(choice.tracks)), router.in_path
    if choice.confirmed:
        return router.enter(chosen)
    if choice.several_files:
        chosen = router.by_ids(chosen)
        chosen = list(filter(router.has_column, chosen)) or chosen
        chosen = [track for track in chosen if track in in_path.tracks] or chosen
    if not (valid := router.valid(chosen)):
        return router.enter(chosen)
    rivals = _hinted_rivals(router, valid, router.task.spec.tracks)
    if not in_path.tracks.issuperset(valid):
        rivals += router.valid(router.in_order(in_path.tracks))
    candidates = router.in_order({*valid, *rivals})
    if rivals and not router.has_column_for_each(candidates):
        cause = Message(
            "The file's name points to %(names)s, but you chose %(chosen)s.",
            names=router.titles(rivals),
            chosen=router.titles(valid),
        )
        return router.ask(candidates, cause)
    if choice.several_files and len(valid) > 1 and not router.has_column_for_each(valid):
        return router.ask(valid, _unclear_name())
    return router.enter(chosen)


def _hinted_rivals(router: _Router[T], tracks: Collection[str], among: Iterable[str]) -> list[str]:
    """Other tracks that the file is valid for and that a fragment of its name points to.

    A fragment never sends a file to a track. It only raises a doubt about another.
    """
    if router.in_path.hinted.intersection(tracks):
        return []
    return router.valid(track for track in among if track in router.in_path.hinted)
