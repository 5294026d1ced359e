"""Plays a participant, who tries to predict a split's gold from all that they get except the items' texts."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..errors import Message, Problem
from ..gold.items import Gold
from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.id_index import IdIndex
from ..task.participants import given_rows
from . import leak_findings, order_leaks
from .column_leaks import Leak, column_leaks, subset_leak
from .findings import Finding
from .overlap import RowsCache
from .sources import ColumnName, JoinedTable, add_column, edge_columns, extra_columns, joined_tables

MOST_ITEMS = 20_000
"""Columns are tried on a random sample of this many items, which bounds the time on large tasks."""
_REMOVE_COLUMN = Message("Remove the column from the participants' file.")


def gold_leaks(cache: RowsCache, track: str, split: str) -> Iterator[Finding]:
    """What tells the split's gold: columns, which items a file holds, the ids, and the order of rows."""
    task = cache.task
    gold = task.gold(track, split)
    label, scored = gold.items.label, np.flatnonzero(gold.scored)
    sample = np.sort(np.random.default_rng(0).permutation(scored)[:MOST_ITEMS])
    codes, has_classes = gold.answers[sample].astype(np.intp), np.ptp(gold.answers[sample]) > 0
    has_context = any(other.context for other in task.spec.tracks.values())
    given = given_rows(task, task.spec.splits_out_during(split)) if has_context else {}
    sources = [source for source in joined_tables(cache, track, split, given) if (source.rows >= 0).any()]
    columns: dict[ColumnName, Column] = {}
    for source in sources:
        table = source.table
        if table.find(label) and not table.column(label).take(source.rows[source.certain]).is_blank():
            cause = Message("Participants get this file, and it holds the label “%(label)s”.", label=label)
            yield Finding("error", Problem("labels-left", cause, _REMOVE_COLUMN), table.name)
            continue
        if has_classes and (leak := subset_leak(source.rows[sample] >= 0, codes)):
            yield leak_findings.telling_subset(leak, table.name, track, label, source.track, source.by_chance)
            continue
        for place in extra_columns(table, task.spec.columns):
            cells = table.columns[place].take(source.rows[sample])
            add_column(columns, ColumnName(table.name, table.header[place]), cells)
    if not has_classes:
        return
    ids = gold.items.index.ids.take(sample)
    columns |= edge_columns(cache, ids, columns, given)
    for names, leak in column_leaks(columns, codes):
        yield leak_findings.telling_columns(leak, names, label)
    for path in filter(None, dict.fromkeys([*task.spec.pages.values(), task.spec.terms])):
        named = IdIndex(Column.of(set(re.findall(r"\w+(?:[-.:/]\w+)*", task.text(path))))).find(ids) >= 0
        if leak := subset_leak(named, codes):
            yield leak_findings.telling_subset(leak, path, track, label)
    yield from _order_findings(gold, [source for source in sources if not source.by_chance], sample)


def _order_findings(gold: Gold, sources: list[JoinedTable], sample: np.ndarray) -> Iterator[Finding]:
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
        cause = Message(
            "Participants see the ids. %(effect)s", effect=leak_findings._effect(leak, gold.items.label)
        )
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
