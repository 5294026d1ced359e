"""What runs are scored against: a gold file, or the gold of whichever track of a task they are for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from giuria_data_schema.errors import Refusal
from giuria_data_schema.gold import Gold, read_gold, rows_where
from giuria_data_schema.runs import read_run

if TYPE_CHECKING:
    from giuria_data_schema.package import Task
    from giuria_data_schema.tables import Source


@dataclass(frozen=True, order=True)
class Target:
    """One test set with its gold. Targets sort in their task's order."""

    position: int
    track: str
    split: str
    title: str = field(compare=False)
    metric: str = field(compare=False)
    gold: Gold = field(compare=False)

    def __str__(self) -> str:
        return f"{self.track}/{self.split}"


class GoldFile:
    tracks: Sequence[str] = ()

    def __init__(
        self, source: Source, id: str | None, label: str | None, where: Mapping[str, str], by: Sequence[str]
    ) -> None:
        gold = read_gold(source, id=id, label=label, where=where, columns=by)
        self.target = Target(0, gold.items.label, "", gold.items.label, "macro_f1", gold)
        self._unfiltered = cache(lambda: read_gold(source, id=id, label=label).items) if where else None

    def read(self, run: Source, name: str | None, *, one: bool = False) -> dict[Target, np.ndarray]:
        """Under a filter, a run may cover either the rows that it keeps or the whole gold."""
        items = self.target.gold.items
        try:
            return {self.target: read_run(run, items, name=name)}
        except Refusal as refusal:
            if not self._unfiltered:
                raise
            try:
                whole = self._unfiltered()
            except Refusal:
                raise refusal from None
            try:
                return {self.target: read_run(run, whole, name=name)[whole.index.find(items.index.ids)]}
            except Refusal as other:
                # The reading with fewer faults is the one that the run was written for.
                raise min(refusal, other, key=_faults) from None


def _faults(refusal: Refusal) -> int:
    return sum(problem.count for problem in refusal.problems)


class TaskGold:
    def __init__(
        self, task: Task, track: str | None, split: str | None, where: Mapping[str, str], by: Sequence[str]
    ) -> None:
        self.task, self.track, self.split, self.where, self.by = task, track, split, where, by
        self.tracks: Sequence[str] = list(task.spec.tracks)
        self._targets: dict[tuple[str, str], Target] = {}

    def read(self, run: Source, name: str | None, *, one: bool = False) -> dict[Target, np.ndarray]:
        """The run's codes for each track that it enters; with `one`, several tracks are refused."""
        from giuria_scorer.entries import read_entries, require_decided

        entries = read_entries(run, self.task, self.track, self.split, name=name)
        require_decided(entries, name, one=one)
        for entry in entries:
            if (place := (entry.track, entry.split)) not in self._targets:
                self._targets[place] = self._target(*place)
        return {self._targets[entry.track, entry.split]: entry.codes for entry in entries}

    def _target(self, track: str, split: str) -> Target:
        spec = self.task.spec.tracks[track]
        by = list(self.by or spec.splits[split].slices)
        gold = with_split(self.task, track, split, slices=by).gold(track, split)
        if self.where:
            rows = rows_where(self.task.gold_table(track, split), self.where)
            codes = np.full_like(gold.codes, -1)
            codes[rows] = gold.codes[rows]
            gold = replace(gold, codes=codes)
        return Target(self.tracks.index(track), track, split, spec.title, spec.metric, gold)


def with_split(task: Task, track: str, split: str, **settings: Any) -> Task:
    """The task with some settings of one split changed."""
    from giuria_data_schema.package import Task
    from giuria_data_schema.spec import parse_spec

    spec = task.spec.to_dict()
    spec["tracks"][track]["splits"][split] |= settings
    return Task(parse_spec(spec), task.locate, task.limits)
