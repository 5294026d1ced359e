"""Explains why a run's ids differ from the items': missing, unknown, repeated or damaged ids."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..errors import SHOWN, Message, Problem, excerpt
from ..gold.ids import EXPONENT_ID, damaged_ids, empty_ids, repeated_ids
from ..gold.items import Items
from ..tables.table import Table
from .alignment import Alignment

_DIAGNOSED = 100_000
_AS_NUMBER = re.compile(rf"{EXPONENT_ID}|\d+[.,]0+|\d{{1,3}}([.,' ]\d{{3}})+")


def alignment_problems(run: Alignment, items: Items) -> list[Problem]:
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
