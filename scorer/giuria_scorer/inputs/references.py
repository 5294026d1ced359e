"""What runs are scored against: a gold file, or the gold of whichever track of a task they are for.

The modules for tasks load pydantic, so they are imported only when a task is given.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from giuria_data_schema.errors import Refusal, TooLarge
from giuria_data_schema.gold.items import Gold, Items
from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.gold.slices import rows_where
from giuria_data_schema.kinds import Answers
from giuria_data_schema.runs.alignment import align
from giuria_data_schema.runs.reading import read_run_table, run_answers, run_reading
from giuria_data_schema.tables.provenance import Reading

if TYPE_CHECKING:
    from giuria_data_schema.tables.reading import Source
    from giuria_data_schema.task.package import TaskPackage


@dataclass(frozen=True, order=True)
class TestSet:
    """One split of one track, with its gold. Test sets sort in their task's order."""

    position: int
    track: str
    split: str
    title: str = field(compare=False)
    metric: str = field(compare=False)
    gold: Gold = field(compare=False)

    def __str__(self) -> str:
        return f"{self.track}/{self.split}"


class AlignedRun(NamedTuple):
    """A run's answers in the order of a test set's items, and how the gold and the run were read."""

    answers: Answers
    gold: Reading | None
    run: Reading


class GoldFile:
    """One gold file, as the only test set."""

    tracks: Sequence[str] = ()

    def __init__(
        self,
        source: Source,
        id: str | None,
        label: str | None,
        where: Mapping[str, str],
        by: Sequence[str],
        *,
        run_label: str | None = None,
        as_classes: bool = False,
    ) -> None:
        gold = read_gold(source, id=id, label=label, where=where, columns=by, as_classes=as_classes)
        self.test_set = TestSet(0, gold.items.label, "", gold.items.label, "macro_f1", gold)
        self.run_label = run_label

        def unfiltered() -> Gold:
            whole = read_gold(source, id=id, label=label, as_classes=True)
            return replace(whole, items=replace(whole.items, kind=gold.items.kind))

        self._unfiltered = cache(unfiltered) if where else None

    def read(self, run: Source, name: str | None, *, one: bool = False) -> dict[TestSet, AlignedRun]:
        """The run aligned to the gold. With `where`, it may cover either the rows kept or the whole gold."""
        gold = self.test_set.gold
        try:
            return {self.test_set: self._aligned(run, name, gold)}
        except Refusal as refusal:
            if not self._unfiltered:
                raise
            try:
                whole = self._unfiltered()
            except Refusal:
                raise refusal from None
            try:
                aligned = self._aligned(run, name, whole)
            except Refusal as other:
                # The reading with fewer faults is the one that the run was written for.
                raise min(refusal, other, key=_faults) from None
            answers = aligned.answers[whole.items.index.find(gold.items.index.ids)]
            return {self.test_set: aligned._replace(answers=answers)}

    def _aligned(self, run: Source, name: str | None, gold: Gold) -> AlignedRun:
        table = read_run_table(run, name=name, candidates=[gold.items], label=self.run_label)
        items = gold.items
        if gold.other_ids and table.find(items.id_column) is None:
            items = max(
                [items, *_under_other_ids(gold)],
                key=lambda other: (table.find(other.id_column) is not None, align(table, other).overlap()),
            )
        answers, reading = run_answers(align(table, items), items)
        own = gold.reading
        return AlignedRun(
            answers, own if items is gold.items else own and own._replace(id_column=items.id_column), reading
        )


def _under_other_ids(gold: Gold) -> list[Items]:
    """The same items, named by each other column of the gold that could hold their ids."""
    others = (replace(gold.items, ids=ids, id_column=name) for name, ids in gold.other_ids.items())
    return [items for items in others if not len(items.index.repeated_rows())]


def _faults(refusal: Refusal) -> float:
    """How many faults a refusal counts; infinite for a file that is too large."""
    return np.inf if isinstance(refusal, TooLarge) else sum(problem.count for problem in refusal.problems)


class TaskGold:
    """A task's test sets. Each one's gold is read when a run first needs it."""

    def __init__(
        self,
        task: TaskPackage,
        track: str | None,
        split: str | None,
        where: Mapping[str, str],
        by: Sequence[str],
        *,
        run_label: str | None = None,
    ) -> None:
        self.run_label = run_label
        self.task, self.track, self.split, self.where, self.by = task, track, split, where, by
        self.tracks: Sequence[str] = list(task.spec.tracks)
        self._test_sets: dict[tuple[str, str], TestSet] = {}

    def read(self, run: Source, name: str | None, *, one: bool = False) -> dict[TestSet, AlignedRun]:
        """The run's answers for each track that it enters; with `one`, several tracks are refused."""
        from giuria_scorer.inputs.routing import require_decided, routed_runs

        tracks = [self.track] if self.track else self.tracks
        candidates = [
            self.task.items(track, split) for track in tracks for split in self.task.track(track).splits
        ]
        table = read_run_table(run, name=name, candidates=candidates, label=self.run_label)
        entries = routed_runs(table, self.task, self.track, self.split, name=name)
        require_decided(entries, name, one=one)
        for entry in entries:
            if (place := (entry.track, entry.split)) not in self._test_sets:
                self._test_sets[place] = self._test_set(*place)
        test_sets = {self._test_sets[entry.track, entry.split]: entry.answers for entry in entries}
        return {
            test_set: AlignedRun(answers, test_set.gold.reading, run_reading(table, test_set.gold.items))
            for test_set, answers in test_sets.items()
        }

    def _test_set(self, track: str, split: str) -> TestSet:
        spec = self.task.spec.tracks[track]
        by = list(self.by or spec.splits[split].slices)
        gold = with_split(self.task, track, split, slices=by).gold(track, split)
        if self.where:
            rows = rows_where(self.task.gold_table(track, split), self.where)
            scored = np.zeros_like(gold.scored)
            scored[rows] = gold.scored[rows]
            gold = replace(gold, scored=scored)
        return TestSet(self.tracks.index(track), track, split, spec.title, spec.metric, gold)


def with_split(task: TaskPackage, track: str, split: str, **settings: Any) -> TaskPackage:
    """The task with some settings of one split changed."""
    from giuria_data_schema.task.package import TaskPackage
    from giuria_data_schema.task.spec_file import parse_spec

    spec = task.spec.to_dict()
    spec["tracks"][track]["splits"][split] |= settings
    return TaskPackage(parse_spec(spec), task.locate, task.limits)
