"""Plays a participant, who tries to predict a split's gold from all that they get except the items' texts."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..gold.items import Gold
from ..tables.cells import Column
from ..tables.column_names import is_unnamed
from ..tables.id_index import IdIndex
from ..task.participants import given_rows
from . import leak_findings
from .column_leaks import column_leaks
from .findings import Finding
from .id_leaks import id_leak, order_leak
from .leaks import subset_leak
from .order_leaks import id_form_pattern, id_order, order_pattern
from .overlap import RowsCache
from .sources import ColumnName, JoinedTable, add_column, edge_columns, extra_columns, joined_tables

MOST_ITEMS = 20_000
"""Columns are tried on a random sample of this many items, which bounds the time on large tasks."""
_ID_IN_TEXT = re.compile(r"\w+(?:[-.:/]\w+)*")


def gold_leaks(cache: RowsCache, track: str, split: str) -> Iterator[Finding]:
    """Yields what gives the split's gold away: columns, which items a file holds, ids, and orders of rows."""
    task = cache.task
    gold = task.gold(track, split)
    label = gold.items.label
    sample = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(gold.scored))[:MOST_ITEMS])
    codes = gold.answers[sample].astype(np.intp)
    has_classes = np.ptp(codes) > 0
    has_context = any(other.context for other in task.spec.tracks.values())
    given = given_rows(task, task.spec.splits_out_during(split)) if has_context else {}
    sources = [source for source in joined_tables(cache, track, split, given) if (source.rows >= 0).any()]
    columns: dict[ColumnName, Column] = {}
    for source in sources:
        table = source.table
        if table.find(label) and not table.column(label).take(source.rows[source.is_certain]).is_blank():
            yield leak_findings.label_column(table.name, label)
        elif has_classes and (leak := subset_leak(source.rows[sample] >= 0, codes)):
            yield leak_findings.telling_subset(leak, table.name, track, label, source.track, source.by_chance)
        else:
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
        page_words = IdIndex(Column.of(set(_ID_IN_TEXT.findall(task.text(path)))))
        if leak := subset_leak(page_words.find(ids) >= 0, codes):
            yield leak_findings.telling_subset(leak, path, track, label)
    yield from _id_findings(gold, sources[0].table.name, sample)
    for source in sources:
        if not source.by_chance:
            yield from _row_order_findings(gold, source, sample)


def _id_findings(gold: Gold, path: str, sample: np.ndarray) -> Iterator[Finding]:
    """A finding if the form or the order of the ids in the items' file at `path` gives labels away."""
    scored = np.flatnonzero(gold.scored)
    ids, codes = gold.items.index.ids.take(scored), gold.answers[scored].astype(np.intp)
    pattern = id_form_pattern(ids, codes) or order_pattern(codes[id_order(ids)])
    leak = id_leak(gold.items.index.ids.take(sample), gold.answers[sample].astype(np.intp))
    if pattern:
        yield leak_findings.telling_id_pattern(pattern, leak, gold, path)
    elif leak:
        yield leak_findings.telling_ids(leak, gold.items.label, path)


def _row_order_findings(gold: Gold, source: JoinedTable, sample: np.ndarray) -> Iterator[Finding]:
    """A finding if the order in which the table lists the scored items gives their labels away."""
    listed = gold.scored & (source.rows >= 0)
    rows, codes, table = source.rows[listed], gold.answers[listed].astype(np.intp), source.table
    if not len(rows):
        return
    pattern = order_pattern(codes[np.argsort(rows, kind="stable")])
    positions = source.rows
    if not pattern and is_unnamed(table.header[0]):
        # A data frame that is shuffled and saved with its index still shows its old order.
        pattern = order_pattern(codes[id_order(table.columns[0].take(rows))])
        positions = np.where(positions >= 0, np.argsort(id_order(table.columns[0]))[positions], -1)
    if pattern:
        leak = order_leak(positions[sample].astype(np.intp), gold.answers[sample].astype(np.intp))
        yield leak_findings.telling_rows(pattern, leak, gold, table.name)
