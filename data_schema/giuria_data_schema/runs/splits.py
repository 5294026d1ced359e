"""Finds the split that a run is for, by how well its ids match each split's items."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..errors import Message, Refusal, quoted, refuse
from ..gold.items import Items
from ..limits import DEFAULT_LIMITS, Limits
from ..tables.reading import Source
from ..tables.table import Table
from .alignment import Alignment, align
from .reading import read_run_table, run_answers

if TYPE_CHECKING:
    from ..task.package import TaskPackage

K = TypeVar("K")


def matching(table: Table, candidates: Mapping[K, Items]) -> list[K]:
    """The candidates whose ids the run matches best; none if it shares no id with any."""
    return list(_best(_alignments(table, candidates)))


def read_task_run(
    source: Source,
    task: TaskPackage,
    track: str,
    splits: Sequence[str],
    *,
    others: Sequence[tuple[str, str]] = (),
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[str, np.ndarray]:
    """The one of `splits` that the run's ids pick, and its codes.

    If the ids match one of the (track, split) in `others` better, the refusal says so.
    """
    own = {split: task.items(track, split) for split in splits}
    if not own:
        raise refuse("no-split", Message("The track has no split that takes runs."), source=name)
    table = read_run_table(source, name=name, limits=limits, candidates=own.values())
    sized = {split: items for split, items in own.items() if 0 <= len(items) - len(table) <= 1}
    best = _best(_alignments(table, sized))
    if _overlap(best) < 1:
        best = _best(_alignments(table, own))
        elsewhere = _best(_alignments(table, {other: task.items(*other) for other in others}))
        if _overlap(elsewhere) > max(_overlap(best), 0.5):
            raise _other_track(task, list(elsewhere), table)
    if len(best) > 1 and _overlap(best) == 1:
        cause = Message("The ids fit more than one split: %(names)s.", names=quoted(best))
        raise refuse(
            "ambiguous-split", cause, Message("Say which phase or split the run is for."), source=table.name
        )
    split = next(iter(best), splits[0])
    return split, run_answers(best[split] if best else align(table, own[split]), own[split])[0]


def _alignments(table: Table, candidates: Mapping[K, Items]) -> dict[K, Alignment]:
    return {key: align(table, items) for key, items in candidates.items()}


def _overlap(alignments: Mapping[K, Alignment]) -> float:
    return max((run.overlap() for run in alignments.values()), default=0)


def _best(alignments: Mapping[K, Alignment]) -> dict[K, Alignment]:
    top = _overlap(alignments)
    return {key: run for key, run in alignments.items() if top and run.overlap() == top}


def _other_track(task: TaskPackage, matches: list[tuple[str, str]], table: Table) -> Refusal:
    cause = Message(
        "The ids are those of the split %(splits)s of the track %(tracks)s.",
        splits=quoted(dict.fromkeys(split for _, split in matches)),
        tracks=", ".join(f"“{track}” ({task.spec.tracks[track].title})" for track in dict(matches)),
    )
    return refuse(
        "other-track", cause, Message("Send the run there, or choose another file."), source=table.name
    )
