"""Matches a CoNLL file to the items by position, and finds the first line where it goes astray.

The file must have as many items as there are, each with as many tokens. Tokens may be respelled, as by a
system that normalises them, but not so many that the file is for other texts. Nothing here sees gold.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import ne

import numpy as np

from ..errors import Message, Problem, excerpt
from ..kinds.tags import UNKNOWN_TOKEN, tokens
from ..tables.table import Table
from .items import Items

_FEWEST_TOKENS_TO_RECOGNISE = 3


def match_positions(table: Table, items: Items) -> tuple[np.ndarray, list[Problem]]:
    """For each row of a `numbered` table its item's index, or -1 if it does not fit; and the problems.

    There is a problem unless every row fits and every item has a row.
    """
    indices = np.full(len(table), -1, np.intp)
    if items.texts is None or not items.kind.reads_conll:
        cause = Message("This is a CoNLL file, but “%(label)s” does not take tags.", label=items.label)
        return indices, [Problem("not-tags", cause, items.kind.describe())]
    # A file of tags alone has no column of tokens, and its tags are counted in their place.
    has_tokens, own, given = table.layout.has_tokens, table.columns[1][:], list(items.texts)
    shared = min(len(own), len(given))
    indices[:shared] = np.arange(shared)
    respelled, strangers = 0, []
    for row in np.flatnonzero(np.fromiter(map(ne, own, given), bool, shared)).tolist():
        found, wanted = own[row].casefold().split(" "), tokens(given[row].casefold())
        if len(found) != len(wanted):
            indices[row] = -1
        elif has_tokens and given[row].strip(f" {UNKNOWN_TOKEN}"):
            respelled += (changed := sum(map(ne, found, wanted)))
            strangers += [row] * (2 * changed > len(found))
    astray = np.flatnonzero(indices[:shared] < 0)
    if not len(astray) and respelled and 2 * respelled > sum(text.count(" ") + 1 for text in own[:shared]):
        return np.full(len(table), -1, np.intp), [_other_tokens(table, strangers[0], given)]
    moved = _moved_rows(own, given, strangers)
    indices[moved] = -1
    if len(astray) and astray[0] < min(moved, default=shared):
        problems = [_other_length(table, int(astray[0]), given)]
    else:
        problems = [_other_order(table, moved[0], given)] if moved else []
    return indices, problems + (
        [_other_count(table, given, bool(problems))] if len(own) != len(given) else []
    )


def _moved_rows(own: Sequence[str], given: Sequence[str], strangers: Sequence[int]) -> list[int]:
    """Those of the rows whose tokens mostly differ from their item's that have another item's tokens."""
    texts = {" ".join(tokens(text)) for text in given} if strangers else set()
    return [r for r in strangers if own[r] in texts and own[r].count(" ") + 1 >= _FEWEST_TOKENS_TO_RECOGNISE]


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
