"""Reading a run: every item exactly once, matched by id, with a declared label.

Nothing here sees gold, so no verdict or message can depend on it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..errors import SHOWN, Message, Problem, Refusal, TooLarge, excerpt, quoted, refuse
from ..gold.reading import (
    EXPONENT_ID,
    Items,
    damaged_ids,
    empty_ids,
    no_rows,
    repeated_ids,
    separator_problems,
)
from ..limits import DEFAULT_LIMITS, MB, Limits, size_text
from ..tables.cells import Column
from ..tables.reading import Reading
from ..tables.table import Source, Table, read_table
from .columns import Alignment, align, label_place

if TYPE_CHECKING:
    from ..task.package import TaskPackage

K = TypeVar("K")

_SPARE_ROWS = 20_000
"""Beyond twice the items: a run for another test set should still be told so."""
_SPARE_BYTES, _BYTES_PER_ITEM, _MOST_EXPANSION = 4 * MB, 500, 12
_DIAGNOSED = 100_000
_AS_NUMBER = re.compile(rf"{EXPONENT_ID}|\d+[.,]0+|\d{{1,3}}([.,' ]\d{{3}})+")


def run_limits(limits: Limits, sent_bytes: int, candidates: Collection[Items]) -> Limits:
    """The limits for a run, or a zip of runs: the work may grow only with its size and with the items."""
    needed = _SPARE_BYTES + _BYTES_PER_ITEM * max(map(len, candidates), default=0)
    most = max(needed, _MOST_EXPANSION * sent_bytes)
    return replace(limits, unpacked_bytes=min(limits.unpacked_bytes, most))


def read_run_table(
    source: Source,
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    candidates: Collection[Items] = (),
    label: str | None = None,
) -> Table:
    """The run as a table, to be tried against several Items. Naming them bounds what is read.

    `label` names the run's column of labels, which is otherwise found from the items.
    """
    if not candidates:
        table = read_table(source, name=name, limits=limits, lenient=True)
        return replace(table, run_label=label) if label else table
    expected = {column for items in candidates for column in (items.id_column, items.label)}
    most_items = max(map(len, candidates))
    own = run_limits(limits, _size(source, limits), candidates)
    try:
        table = read_table(
            source,
            name=name,
            limits=own,
            expected=expected,
            most_rows=2 * most_items + _SPARE_ROWS,
            lenient=True,
        )
    except TooLarge as refusal:
        if own == limits or refusal.problems[0].code != "too-large":
            raise
        cause = Message(
            "The file holds far more rows or cells than %(count)s items need (limit: %(limit)s unpacked).",
            count=most_items,
            limit=size_text(own.unpacked_bytes),
        )
        fix = Message("Keep one row for each item, with only its id and label.")
        raise TooLarge(Problem("too-many-rows", cause, fix), source=refusal.source) from None
    return replace(table, run_label=label) if label else table


def _size(source: Source, limits: Limits) -> int:
    """The bytes of a file. A pipe or a data frame has no size, and counts as the largest allowed."""
    if isinstance(source, bytes | bytearray):
        return len(source)
    if isinstance(source, str | os.PathLike) and Path(source).is_file():
        return Path(source).stat().st_size
    return limits.unpacked_bytes


def read_run(
    source: Source, items: Items, *, name: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> np.ndarray:
    """For each item, the index in `items.labels` of the run's label. A Refusal lists all its problems."""
    table = read_run_table(source, name=name, limits=limits, candidates=[items])
    return run_answers(align(table, items), items)[0]


def run_reading(table: Table, items: Items) -> Reading:
    """How a valid run is read against these items. With the ids in a named column, no id is looked up."""
    place = table.place(items.id_column)
    if place is None or len(table) != len(items):
        return run_answers(align(table, items), items)[1]
    unmatched = Alignment(table, place, np.empty(0, np.intp), np.empty(0, bool))
    return Reading.of(table, place, label_place(unmatched, items) or 0)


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


def run_answers(run: Alignment, items: Items) -> tuple[np.ndarray, Reading]:
    """What `read_run` returns, for a run that is already aligned, and how its file was read."""
    table = run.table
    if not len(table):
        raise Refusal(no_rows(), source=table.name)
    if len(table.header) == 1 and run.overlap() < 1:
        cause = Message("The run has only one column. Labels are matched by id, never by their position.")
        fix = Message("Write each item's id and label on a line, with a comma or a tab between them.")
        raise refuse("one-column", cause, fix, source=table.name)
    problems = [*table.flaws, *(_id_problems(run, items) if run.overlap() < 1 else [])]
    try:
        place = label_place(run, items)
    except Refusal as refusal:
        raise Refusal(*problems, *refusal.problems, source=table.name) from None
    cells = Column.of([""] * len(table)) if place is None else table.columns[place]
    answers, cell_problems = items.kind.parse(table, cells)
    if cells.is_blank():
        cause = Message("The column “%(label)s” is empty in every row.", label=items.label)
        problems.append(Problem("blank-labels", cause, items.kind.describe(), count=len(table)))
    else:
        problems += cell_problems
    if problems or place is None:
        raise Refusal(*(separator_problems(table) or problems), source=table.name)
    ordered = np.empty_like(answers)
    ordered[run.positions] = answers
    return ordered, Reading.of(table, run.id_place, place)


def _id_problems(run: Alignment, items: Items) -> list[Problem]:
    table, ids = run.table, run.ids
    missing = np.flatnonzero(~run.covered)
    blank = ids.first_bytes() == 0
    unknown = np.flatnonzero((run.positions < 0) & ~blank)
    problems = empty_ids(table, np.flatnonzero(blank))
    damaged = _damaged(ids.take(unknown[:_DIAGNOSED]), items.index.ids.take(missing[:_DIAGNOSED]))
    if damaged.any():
        # Past the rows that were examined, the damage is taken to go on.
        spoiled = np.pad(damaged, (0, len(unknown) - len(damaged)), constant_values=damaged.all())
        problems.append(damaged_ids(table, ids, unknown[spoiled]))
        unknown, missing = unknown[~spoiled], missing[: 0 if len(missing) <= spoiled.sum() else None]
    elif not run.covered.any():
        cause = Message(
            "No id matches: the run has ids such as “%(found)s”, and the items such as “%(wanted)s”.",
            found=excerpt(ids[0]),
            wanted=excerpt(items.ids[0]),
        )
        fix = Message("Check that the run is for this test set, and keeps the ids as they were given.")
        return [Problem("no-id-matches", cause, fix, count=len(table))]
    if len(unknown):
        cause = Message("The id is not one of the items (rows: %(count)s).", count=len(unknown))
        problems.append(
            table.problem("unknown-id", cause, Message("Correct or remove these rows."), unknown, ids)
        )
    known = np.flatnonzero(run.positions >= 0)
    if len(known) > np.count_nonzero(run.covered):
        first_rows = np.empty(len(items), np.intp)
        first_rows[run.positions[known[::-1]]] = known[::-1]
        repeats = known[first_rows[run.positions[known]] != known]
        problems.append(repeated_ids(table, ids, repeats, first_rows[run.positions[repeats[:SHOWN]]]))
    if len(missing):
        cause = Message("Items have no row (%(count)s of %(total)s).", count=len(missing), total=len(items))
        examples = tuple(map(excerpt, items.index.ids.take(missing[:SHOWN])))
        problems.append(
            Problem("missing-id", cause, Message("Add one row for each item."), len(missing), (), examples)
        )
        problems += _swallowed_rows(table, items.index.ids.take(missing[:SHOWN]))
    return problems


def _swallowed_rows(table: Table, missing: Sequence[str]) -> list[Problem]:
    """Whether a missing item's row lies inside another row's cell, between two stray quotes."""
    line_start = re.compile(rb"\n(?:%s)[,;|\t ]" % b"|".join(re.escape(id.encode()) for id in missing))
    for column in table.columns:
        if found := line_start.search(column.data):
            row = np.searchsorted(column.starts, [found.start()], "right") - 1
            cause = Message("A quotation mark opens a cell here that takes in the rows below it.")
            fix = Message("Leave the text out of the run, or write it with a CSV library.")
            return [table.problem("open-quote", cause, fix, row)]
    return []


def _damaged(unknown: Sequence[str], missing: Sequence[str]) -> np.ndarray:
    """Which unknown ids look like a missing id that was rounded, or lost its zeros, as a number."""
    numbers = [id for id in missing if id.isascii() and id.isdigit() and len(id) < 300]
    stripped = {id.lstrip("0") or "0" for id in numbers}
    floats = {float(id) for id in numbers if len(id) > 15}
    rounded = {f"{number:.14e}" for number in floats}
    cut = {id[:15].ljust(len(id), "0") for id in numbers}

    def is_damaged(id: str) -> bool:
        if id.isascii() and id.isdigit():
            return (
                id in stripped
                or id in cut
                or float(id) in floats
                or (id[-1] == "0" and f"{float(id):.14e}" in rounded)
            )
        return bool(numbers) and _AS_NUMBER.fullmatch(id) is not None

    return np.fromiter(map(is_damaged, unknown), bool, len(unknown))
