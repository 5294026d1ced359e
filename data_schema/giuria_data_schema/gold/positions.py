"""Matches a CoNLL file to the items by position, and finds the first line where it goes astray.

The file must have as many items as there are, each with as many tokens. Tokens may be respelled, as by a
system that normalises them, but not so many that the file is for other texts. Nothing here sees gold.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import ne

import numpy as np

from ..errors import Message, Problem, excerpt
from ..kinds.tags import UNKNOWN_TOKEN, token_counts, tokens
from ..tables.cells import Column
from ..tables.table import Table
from .items import Items

_FEWEST_TOKENS_TO_RECOGNISE = 3
_SAMPLE_ITEMS = 2_000


def match_positions(table: Table, items: Items) -> tuple[np.ndarray, list[Problem]]:
    """For each row of a `numbered` table its item's index, or -1 if it does not fit; and the problems.

    There is a problem unless every row fits and every item has a row.
    """
    indices = np.full(len(table), -1, np.intp)
    if items.texts is None or not items.kind.reads_conll:
        cause = Message("This is a CoNLL file, but “%(label)s” does not take tags.", label=items.label)
        return indices, [Problem("not-tags", cause, items.kind.describe())]
    # A file of tags alone has no column of tokens, and its tags are counted in their place.
    found, wanted = table.columns[1], Column.of(items.texts)
    shared = min(len(found), len(wanted))
    indices[:shared] = np.arange(shared)
    if found == wanted:
        return indices, []
    astray = np.flatnonzero(token_counts(found)[:shared] != token_counts(wanted)[:shared]).tolist()
    indices[astray] = -1
    own, given = found[:], wanted[:]
    differing = np.flatnonzero(np.fromiter(map(ne, own, given), bool, shared)).tolist()
    moved = []
    if differing and table.layout.has_tokens and any(text.strip(f" {UNKNOWN_TOKEN}") for text in given):
        # Past an item of another length, the tokens may differ only because the items are out of step.
        if all(_are_other_tokens(own[:end], given[:end]) for end in {shared, *astray[:1]}):
            row = next(row for row in differing if _are_other_tokens([own[row]], [given[row]]))
            return np.full(len(table), -1, np.intp), [_other_tokens(table, row, given)]
        moved = _moved_rows(own, given, differing)
        indices[moved] = -1
    problems = []
    if moved and moved[0] <= min(astray, default=shared):
        problems.append(_other_order(table, moved[0], given))
    elif astray:
        problems.append(_other_length(table, astray[0], given))
    if len(own) != len(given):
        problems.append(_other_count(table, given, bool(problems)))
    return indices, problems


def _are_other_tokens(own: Sequence[str], given: Sequence[str]) -> bool:
    """Whether most tokens differ by more than letter case, judged on texts from all over the file."""
    step = len(own) // _SAMPLE_ITEMS + 1
    differs = [
        differ
        for text, other in zip(own[::step], given[::step], strict=True)
        for differ in map(ne, text.casefold().split(" "), tokens(other.casefold()))
    ]
    return 2 * sum(differs) > len(differs)


def _moved_rows(own: Sequence[str], given: Sequence[str], differing: Sequence[int]) -> list[int]:
    """Those of the `differing` rows that have another item's tokens, and mostly not their own item's."""
    texts = {" ".join(tokens(text)) if text[:1] == "[" else text for text in given}
    return [
        row
        for row in differing
        if own[row] in texts
        and own[row].count(" ") + 1 >= _FEWEST_TOKENS_TO_RECOGNISE
        and _are_other_tokens([own[row]], [given[row]])
    ]


def _beginning(text: str) -> str:
    return excerpt(" ".join(tokens(text)), 40)


def _other_tokens(table: Table, row: int, given: Sequence[str]) -> Problem:
    cause = Message(
        "Most tokens are not those of the items. Here the file has “%(found)s”, and the items “%(wanted)s”.",
        found=_beginning(table.columns[1][row]),
        wanted=_beginning(given[row]),
    )
    fix = Message("Check that the file is for this test set, and has the tokens in its first column.")
    return Problem("other-tokens", cause, fix, lines=(table.line(row),))


def _other_order(table: Table, row: int, given: Sequence[str]) -> Problem:
    cause = Message(
        "Another item stands in the place of item %(item)s, “%(wanted)s”.",
        item=row + 1,
        wanted=_beginning(given[row]),
    )
    fix = Message("Keep every item, in the order in which they were given.")
    return Problem("other-order", cause, fix, lines=(table.line(row),))


def _other_length(table: Table, row: int, given: Sequence[str]) -> Problem:
    """The problem of the first item with another number of tokens, on the line where the two part."""
    found, wanted = table.columns[1][row].split(" "), tokens(given[row])
    comparable = table.layout.has_tokens and set(wanted) != {UNKNOWN_TOKEN}
    position = _parting(found, wanted) if comparable else min(len(found), len(wanted))
    values = {"item": row + 1, "found": len(found), "wanted": len(wanted)}
    fix = Message("Keep every token as it was given, one a line, with a blank line after each item only.")
    if position == len(wanted):
        cause = Message(
            "Item %(item)s should have ended here: it has %(found)s tokens, not %(wanted)s.", **values
        )
    else:
        cause = Message(
            "The token “%(token)s” should be here: item %(item)s has %(found)s tokens, not %(wanted)s.",
            token=excerpt(wanted[position]),
            **values,
        )
    return Problem("token-count", cause, fix, lines=(table.line(row) + position,))


def _parting(found: Sequence[str], wanted: Sequence[str]) -> int:
    """The position from which two lists of tokens are out of step. A respelled token is passed over."""
    shared = min(len(found), len(wanted))
    differs = [one.casefold() != other.casefold() for one, other in zip(found, wanted, strict=False)]
    return next((index for index in range(shared) if all(differs[index : index + 2])), shared)


def _other_count(table: Table, given: Sequence[str], explained: bool) -> Problem:
    """The problem of too few or too many items. It has no line if another has `explained` it."""
    cause = Message("The file has %(found)s items, not %(wanted)s.", found=len(table), wanted=len(given))
    if explained or not len(table):
        return Problem("item-count", cause)
    if len(table) > len(given):
        fix = Message("Remove the items from this line on.")
        return Problem("item-count", cause, fix, lines=(table.line(len(given)),))
    fix = Message("It ends here. Add the items from “%(wanted)s” on.", wanted=_beginning(given[len(table)]))
    return Problem("item-count", cause, fix, lines=(table.line(-1) + table.columns[1][-1].count(" "),))
