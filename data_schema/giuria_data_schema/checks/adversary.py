"""Plays a participant, who tries to predict a split's gold from all that they get except the items' texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import Message, Problem, excerpt, quoted
from ..gold.items import Gold
from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.id_index import IdIndex
from ..tables.table import Table
from ..task.export import given_rows
from ..task.overlap import Overlap, Rows, RowsCache, find_overlap
from ..task.spec import ColumnsSpec
from . import order_leaks
from .findings import Finding
from .predicting import Leak, column_leaks, subset_leak

MOST_ITEMS = 20_000
"""Columns are tried on a random sample of this many items, which bounds the time on large tasks."""
_REMOVE_COLUMN = Message("Remove the column from the participants' file.")


@dataclass(frozen=True, eq=False)
class _Source:
    """Rows that participants get and can join to the items."""

    table: Table
    rows: np.ndarray
    """For each item, its row of the table, or -1."""
    certain: np.ndarray
    """A mask of the items whose row has their id, and no other text."""
    track: str | None = None
    """The track whose items these rows are, if they are not the items themselves."""
    by_chance: bool = False
    """The rows match by a few texts alone, as natural repeats do."""


class _ColumnName(NamedTuple):
    path: str
    column: str


def gold_leaks(cache: RowsCache, track: str, split: str) -> Iterator[Finding]:
    """What tells the split's gold: columns, which items a file holds, the ids, and the order of rows."""
    task = cache.task
    gold = task.gold(track, split)
    label, scored = gold.items.label, np.flatnonzero(gold.scored)
    sample = np.sort(np.random.default_rng(0).permutation(scored)[:MOST_ITEMS])
    codes, has_classes = gold.answers[sample].astype(np.intp), np.ptp(gold.answers[sample]) > 0
    has_context = any(other.context for other in task.spec.tracks.values())
    given = given_rows(task, task.spec.splits_out_during(split)) if has_context else {}
    sources = [source for source in _sources(cache, track, split, given) if (source.rows >= 0).any()]
    columns: dict[_ColumnName, Column] = {}
    for source in sources:
        table = source.table
        if table.find(label) and not table.column(label).take(source.rows[source.certain]).is_blank():
            cause = Message("Participants get this file, and it holds the label “%(label)s”.", label=label)
            yield Finding("error", Problem("labels-left", cause, _REMOVE_COLUMN), table.name)
            continue
        if has_classes and (leak := subset_leak(source.rows[sample] >= 0, codes)):
            yield _subset_finding(leak, table.name, track, label, source.track, source.by_chance)
            continue
        for place in _other_columns(table, task.spec.columns):
            cells = table.columns[place].take(source.rows[sample])
            _add_column(columns, _ColumnName(table.name, table.header[place]), cells)
    if not has_classes:
        return
    ids = gold.items.index.ids.take(sample)
    columns |= _edge_columns(cache, ids, columns, given)
    for names, leak in column_leaks(columns, codes):
        yield _column_finding(leak, names, label)
    for path in filter(None, dict.fromkeys([*task.spec.pages.values(), task.spec.terms])):
        named = IdIndex(Column.of(set(re.findall(r"\w+(?:[-.:/]\w+)*", task.text(path))))).find(ids) >= 0
        if leak := subset_leak(named, codes):
            yield _subset_finding(leak, path, track, label)
    yield from _order_findings(gold, [source for source in sources if not source.by_chance], sample)


def _sources(cache: RowsCache, track: str, split: str, given: dict[str, np.ndarray]) -> Iterator[_Source]:
    """The items' own table first, then the other items, context and training data that are out with it."""
    task, spec = cache.task, cache.task.spec
    ours, every = cache.of_split(track, split), np.arange(len(task.items(track, split)))
    yield _Source(ours.table, every, every >= 0)
    out = spec.splits_out_during(split)
    others = {cache.of_split(other, name): other for other, name, _ in spec.splits() if name in out}
    yield from (_joined(ours, theirs, other) for theirs, other in others.items() if theirs is not ours)
    for path in spec.training_paths():
        if not task.table(path).find(task.track(track).label):  # With the label, it is an overlap of its own.
            yield _joined(ours, cache.of_file(path))
    for path in dict.fromkeys(
        path for other in spec.tracks.values() if other.context for path in other.context.posts
    ):
        table = task.table(path).take(given[path])
        yield _joined(ours, Rows(table, table.column(spec.columns.id), None))


def _joined(ours: Rows, theirs: Rows, track: str | None = None) -> _Source:
    overlap = find_overlap(ours, theirs)
    by_id = overlap.by_number if _ids_name_the_same_posts(overlap, theirs) else overlap.by_id
    rows = np.where(by_id >= 0, by_id, overlap.by_text)
    return _Source(theirs.table, rows, overlap.by_id >= 0, track, overlap.natural and not (by_id >= 0).any())


def _ids_name_the_same_posts(overlap: Overlap, theirs: Rows) -> bool:
    """Whether equal ids join rows whose texts differ, as a cleaned text does. Mere row numbers do not."""
    if theirs.ids is None or np.array_equal(overlap.by_number, overlap.by_id):
        return False
    numbers = [int(found[-1]) for id in theirs.ids if (found := re.findall(r"\d{1,18}", id))]
    return not numbers or max(numbers) - min(numbers) > 1.1 * len(numbers)


def _other_columns(table: Table, names: ColumnsSpec) -> list[int]:
    """The places of all columns but the ids, the texts and saved row numbers, which count as an order."""
    known = {table.place(names.id), table.place(names.text)}
    if is_unnamed(table.header[0]) and not len(IdIndex(table.columns[0]).repeated_rows()):
        known |= {0} if all(map(str.isdecimal, table.columns[0])) else set()
    return [place for place in range(len(table.header)) if place not in known]


def _add_column(columns: dict[_ColumnName, Column], name: _ColumnName, cells: Column) -> None:
    """Adds the column. Two splits may take different rows of one file, and their cells then go together."""
    if name in columns and columns[name] != cells:
        cells = Column.of(f"{old} {new}".strip() for old, new in zip(columns[name], cells, strict=True))
    columns[name] = cells


def _edge_columns(
    cache: RowsCache, ids: Column, columns: dict[_ColumnName, Column], given: dict[str, np.ndarray]
) -> dict[_ColumnName, Column]:
    """For each item, how many edges start and end at its author (or itself), and its first edge's cells."""
    found: dict[_ColumnName, Column] = {}
    for context in filter(None, (track.context for track in cache.task.spec.tracks.values())):
        nodes = ids
        if context.author:
            named = (_ColumnName(path, cache.task.table(path).find(context.author) or "") for path in given)
            authors = [columns[name] for name in named if name in columns]
            nodes = Column.of(map(max, zip([""] * len(ids), *authors, strict=True)))
        index = IdIndex(nodes)
        places = index.find(nodes)
        for path in context.edge_paths():
            table = cache.task.table(path).take(given[path])
            first = np.full(len(nodes) + 1, -1)
            for end in ("target", "source"):
                ends = index.find(table.column(end))
                first[ends[::-1]] = np.arange(len(table))[::-1]
                degrees = np.bincount(ends[ends >= 0], minlength=len(nodes))[places]
                found[_ColumnName(path, end)] = Column.of(map(str, degrees.tolist()))
            for place in set(range(len(table.header))) - {table.place("source"), table.place("target")}:
                found[_ColumnName(path, table.header[place])] = table.columns[place].take(first[places])
    return found


def _effect(leak: Leak, label: str) -> Message:
    score = f"{leak.macro_f1:.2f}"
    if not leak.fixed:
        return Message(
            "That predicts the label “%(label)s” with a macro-F1 of %(score)s, without the text.",
            label=label,
            score=score,
        )
    return Message(
        "That gives away the label “%(label)s” of %(share)s%% of the items, and reaches a macro-F1 of "
        "%(score)s without the text.",
        label=label,
        share=max(round(100 * leak.fixed), 1),
        score=score,
    )


def _column_finding(leak: Leak, names: list[_ColumnName], label: str) -> Finding:
    effect, columns = _effect(leak, label), dict.fromkeys(name.column for name in names)
    if len(names) == 1:
        cause = Message(
            "Participants get the column “%(name)s”. %(effect)s", name=excerpt(names[0].column), effect=effect
        )
    else:
        cause = Message(
            "Participants can combine the columns %(names)s. %(effect)s", names=quoted(columns), effect=effect
        )
    source = ", ".join(dict.fromkeys(name.path for name in names))
    if leak.is_large:
        fix = Message("Keep such columns in the gold file only.")
        return Finding("error", Problem("labels-left", cause, fix), source)
    fix = Message("Keep such columns in the gold file only, unless systems are meant to use them.")
    return Finding("warning", Problem("telling-column", cause, fix), source)


def _subset_finding(
    leak: Leak, path: str, track: str, label: str, other: str | None = None, by_chance: bool = False
) -> Finding:
    cause = Message(
        "Participants can see which items of the track “%(track)s” are also in this file. %(effect)s",
        track=track,
        effect=_effect(leak, label),
    )
    fix = Message("Let the file hold all of those items or none.")
    if other and other != track:
        fix = Message(
            "Give the track “%(other)s” all the items, or give its items a split of their own, with a phase "
            "that opens once “%(track)s” has closed. A sub-task may follow the main task in that way.",
            other=other,
            track=track,
        )
    problem = Problem("telling-items", cause, fix)
    return Finding("error" if leak.is_large and not by_chance else "warning", problem, path)


def _order_findings(gold: Gold, sources: list[_Source], sample: np.ndarray) -> Iterator[Finding]:
    """The order and form of the ids, and the order of each source's rows. The first source is the items."""
    scored = np.flatnonzero(gold.scored)
    ids, codes = gold.items.index.ids.take(scored), gold.answers[scored].astype(np.intp)

    def leak_of(cells: Column) -> Leak | None:
        return next(
            (leak for _, leak in column_leaks({"": cells}, gold.answers[sample].astype(np.intp))), None
        )

    def describe(what: Message, pattern: order_leaks.Pattern, leak: Leak | None) -> Message:
        found = Message(
            "%(what)s tells the label “%(label)s”: it points to %(size)s items of which %(hits)s are "
            "“%(value)s”, against %(share)s%% of all %(total)s.",
            what=what,
            label=gold.items.label,
            size=pattern.size,
            hits=pattern.hits,
            value=gold.items.labels[pattern.code],
            share=round(100 * float(np.mean(codes == pattern.code))),
            total=len(codes),
        )
        if leak is None:
            return found
        score = f"{leak.macro_f1:.2f}"
        return Message("%(found)s That reaches a macro-F1 of %(score)s.", found=found, score=score)

    path, fix = sources[0].table.name, Message("Give the items new, random ids.")
    leak = leak_of(gold.items.index.ids.take(sample))
    if pattern := order_leaks.telling_id_form(ids, codes) or order_leaks.telling_order(
        codes[order_leaks.id_order(ids)]
    ):
        cause = describe(Message("The order or form of the ids"), pattern, leak)
        yield Finding("warning", Problem("telling-ids", cause, fix), path)
    elif leak:
        cause = Message("Participants see the ids. %(effect)s", effect=_effect(leak, gold.items.label))
        yield Finding("warning", Problem("telling-ids", cause, fix), path)
    for source in sources:
        rows, table = source.rows[scored], source.table
        rows, labels = rows[rows >= 0], codes[rows >= 0]
        orders = [np.argsort(rows, kind="stable")]
        # A data frame that is shuffled and saved with its index still shows its old order.
        if is_unnamed(table.header[0]):
            orders.append(order_leaks.id_order(table.columns[0].take(rows)))
        patterns = (order_leaks.telling_order(labels[order]) for order in orders if len(order))
        if pattern := next(filter(None, patterns), None):
            leak = leak_of(Column.of(map(str, source.rows[sample].tolist())))
            cause = describe(Message("The order of the rows"), pattern, leak)
            fix = Message("Shuffle the rows, and save no row numbers.")
            yield Finding("warning", Problem("telling-rows", cause, fix), table.name)
