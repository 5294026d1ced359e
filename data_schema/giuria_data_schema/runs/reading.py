"""Reading a run: every item exactly once, with a valid answer.

Nothing here sees gold, so no verdict or message can depend on it.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import Message, Problem, Refusal, TooLarge, refuse
from ..gold.ids import no_rows
from ..gold.items import Items, answers_reading
from ..gold.separators import separator_problems
from ..kinds import Answers
from ..limits import DEFAULT_LIMITS, MB, Limits, size_text
from ..option_names import Option
from ..tables.cells import Column
from ..tables.layout import ConllColumns
from ..tables.provenance import Reading
from ..tables.reading import Source, read_table
from ..tables.table import Table
from .alignment import Alignment, align
from .columns import answer_positions
from .ids import alignment_problems

_SPARE_ROWS = 20_000
"""Beyond twice the items: a run for another test set should still be told so."""
_SPARE_BYTES, _BYTES_PER_ITEM, _MOST_EXPANSION = 4 * MB, 500, 12
_BYTES_PER_TEXT_BYTE = 16


def run_limits(limits: Limits, sent_bytes: int, candidates: Collection[Items]) -> Limits:
    """The limits for a run, or a zip of runs: the work may grow only with its size and with the items."""
    needed = _SPARE_BYTES + max(map(_needed_bytes, candidates), default=0)
    most = max(needed, _MOST_EXPANSION * sent_bytes)
    return replace(limits, unpacked_bytes=min(limits.unpacked_bytes, most))


def _needed_bytes(items: Items) -> int:
    """The most that a run for these items should take. Spans and tags grow with the texts."""
    text_bytes = 0 if items.texts is None else len(Column.of(items.texts).data)
    return _BYTES_PER_ITEM * len(items) + _BYTES_PER_TEXT_BYTE * text_bytes


def _conll_columns(candidates: Collection[Items]) -> ConllColumns | None:
    """The columns of a CoNLL run, if some of the candidates take one."""
    tagged = [items for items in candidates if items.kind.reads_conll]
    labels = tuple(dict.fromkeys(items.label for items in tagged))
    return ConllColumns(tagged[0].id_column, labels=labels) if tagged else None


def read_run_table(
    source: Source,
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    candidates: Collection[Items] = (),
    label: str | None = None,
) -> Table:
    """The run as a table, not yet checked. `candidates` are the items it may be for, and bound its size.

    `label` names the run's column of labels, which is otherwise found from the items.
    """
    if any(items.match == "position" for items in candidates):
        from .by_position import read_both_ways  # Kept out of the start-up of runs that are matched by id.

        tighter = run_limits(limits, _sent_bytes(source, limits), candidates)
        as_table = partial(_read_bounded, limits=limits, candidates=candidates)
        table = read_both_ways(source, name, tighter, _most_rows(candidates), as_table)
    elif candidates:
        table = _read_bounded(source, name, limits, candidates)
    else:
        table = read_table(source, name=name, limits=limits, lenient=True)
    return replace(table, run_label=label) if label else table


def _most_rows(candidates: Collection[Items]) -> int:
    return 2 * max(map(len, candidates)) + _SPARE_ROWS


def _read_bounded(source: Source, name: str | None, limits: Limits, candidates: Collection[Items]) -> Table:
    """The table, refused as soon as it is far larger than the candidates' items could need."""
    expected = {
        column
        for items in candidates
        for column in (items.id_column, items.label, *items.kind.written_columns(items.label))
    }
    most_items = max(map(len, candidates))
    tighter = run_limits(limits, _sent_bytes(source, limits), candidates)
    try:
        return read_table(
            source,
            name=name,
            limits=tighter,
            expected=expected,
            most_rows=_most_rows(candidates),
            lenient=True,
            conll=_conll_columns(candidates),
        )
    except TooLarge as refusal:
        if tighter == limits or refusal.problems[0].code != "too-large":
            raise
        cause = Message(
            "The file holds far more rows or cells than %(count)s items need (limit: %(limit)s unpacked).",
            count=most_items,
            limit=size_text(tighter.unpacked_bytes),
        )
        fix = Message("Keep one row for each item, with only its id and label.")
        raise TooLarge(Problem("too-many-rows", cause, fix), source=refusal.source) from None


def _sent_bytes(source: Source, limits: Limits) -> int:
    """The bytes of a file. A pipe or a data frame has no size, and counts as the largest allowed."""
    if isinstance(source, bytes | bytearray):
        return len(source)
    if isinstance(source, str | os.PathLike) and Path(source).is_file():
        return Path(source).stat().st_size
    return limits.unpacked_bytes


def read_run(
    source: Source, items: Items, *, name: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Answers:
    """The run's answers in the items' order: for labels, their indices in `items.labels`.

    A Refusal lists all the problems of a run that is not valid.
    """
    table = read_run_table(source, name=name, limits=limits, candidates=[items])
    return run_answers(align(table, items), items)[0]


def run_reading(table: Table, items: Items) -> Reading:
    """How a valid run is read against these items. With the ids in a named column, no id is looked up."""
    position = table.position(items.id_column)
    if position is None or len(table) != len(items) or items.match == "position":
        return run_answers(align(table, items), items)[1]
    unmatched = Alignment(table, position, np.empty(0, np.intp), np.empty(0, bool))
    return answers_reading(table, position, answer_positions(unmatched, items) or [0])


def run_answers(run: Alignment, items: Items) -> tuple[Answers, Reading]:
    """The answers of an aligned run in the items' order, and how its file was read. Refuses a faulty run."""
    table = run.table
    # In a single column of one label, every row was dropped as a repeat of the header.
    if not len(table) and not (len(table.header) == 1 and items.kind.is_answer(table.header)[0]):
        raise Refusal(no_rows(), source=table.name)
    if len(table.header) == 1 and run.overlap() < 1:
        cause = Message("The run has only one column, and labels are matched by id.")
        fix = Message(
            "Write each item's id and label on a line, with a comma or a tab between them. "
            "(Without a task, %(option)s position takes one label a line.)",
            option=Option("match"),
        )
        raise refuse("one-column", cause, fix, source=table.name)
    problems = [*table.flaws, *(alignment_problems(run, items) if run.overlap() < 1 else [])]
    try:
        positions = answer_positions(run, items)
    except Refusal as refusal:
        raise Refusal(*problems, *refusal.problems, source=table.name) from None
    if (blank := _blank_label(table, positions, items)) is not None:
        cause = Message("The column “%(label)s” is empty in every row.", label=blank)
        kind = items.kind.by_label(items.label).get(blank, items.kind)
        problems.append(Problem("blank-labels", cause, kind.describe(), count=len(table)))
    else:
        answers, cell_problems = _read_answers(run, positions, items)
        problems += cell_problems
    if problems:
        raise Refusal(*(separator_problems(table) or problems), source=table.name)
    ordered = np.empty_like(answers)
    ordered[run.item_indices] = answers
    return ordered, answers_reading(table, run.id_position, positions)


def _blank_label(table: Table, positions: list[int], items: Items) -> str | None:
    """The name of a label that has no answer in any row, given the positions of the run's answers."""
    if all(table.columns[position].is_blank() for position in positions):
        return items.label
    for label, kind in items.kind.by_label(items.label).items() if len(positions) > 1 else ():
        if all(table.column(column).is_blank() for column in kind.columns_in(table, label) or ()):
            return label
    return None


def _read_answers(run: Alignment, positions: list[int], items: Items) -> tuple[Answers, list[Problem]]:
    """The answers in the columns at these positions, in the run's order, and the problems of their cells."""
    known, texts = None, None
    if items.texts is not None:
        known, texts = run.item_indices >= 0, Column.of(items.texts).take(run.item_indices)
    if len(positions) == 1:
        return items.kind.parse(run.table, run.table.columns[positions[0]], known, texts)
    return items.kind.read(run.table.select(positions), items.label, known, texts)
