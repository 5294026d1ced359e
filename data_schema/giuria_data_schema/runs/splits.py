"""Finds the split that a run is for, by how well its ids match each split's items."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..errors import Message, Refusal, quoted, refuse
from ..gold.items import Items
from ..kinds import Answers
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
    return list(_best_matches(_align_each(table, candidates)))


def read_task_run(
    source: Source,
    task: TaskPackage,
    track: str,
    splits: Sequence[str],
    *,
    others: Sequence[tuple[str, str]] = (),
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[str, Answers]:
    """The one of `splits` that the run's ids pick, and the run's answers.

    If the ids match one of the (track, split) in `others` better, the refusal says so.
    """
    items_of_split = {split: task.items(track, split) for split in splits}
    if not items_of_split:
        raise refuse("no-split", Message("The track has no split that takes runs."), source=name)
    table = read_run_table(source, name=name, limits=limits, candidates=items_of_split.values())
    # Splits of the run's size are tried first. A run without a header seems one row short.
    same_size = {split: items for split, items in items_of_split.items() if 0 <= len(items) - len(table) <= 1}
    best = _best_matches(_align_each(table, same_size))
    if _best_overlap(best) < 1:
        best = _best_matches(_align_each(table, items_of_split))
        elsewhere = _best_matches(_align_each(table, {other: task.items(*other) for other in others}))
        if _best_overlap(elsewhere) > max(_best_overlap(best), 0.5):
            raise _other_track(task, list(elsewhere), table)
    if len(best) > 1 and _best_overlap(best) == 1:
        cause = Message("The ids fit more than one split: %(names)s.", names=quoted(best))
        raise refuse(
            "ambiguous-split", cause, Message("Say which phase or split the run is for."), source=table.name
        )
    split = next(iter(best), splits[0])
    return split, run_answers(
        best[split] if best else align(table, items_of_split[split]), items_of_split[split]
    )[0]


def _align_each(table: Table, candidates: Mapping[K, Items]) -> dict[K, Alignment]:
    return {key: align(table, items) for key, items in candidates.items()}


def _best_overlap(alignments: Mapping[K, Alignment]) -> float:
    return max((run.overlap() for run in alignments.values()), default=0)


def _best_matches(alignments: Mapping[K, Alignment]) -> dict[K, Alignment]:
    top = _best_overlap(alignments)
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
