"""Three-way merging of two edits of one task."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class MergeConflict(NamedTuple):
    """A value that two edits changed in different ways."""

    place: tuple[str, ...]
    """The keys that lead to it."""
    theirs: Any
    """What the other edit made of it. None if it removed it."""


def merge(base: Any, mine: Any, theirs: Any, place: tuple[str, ...] = ()) -> tuple[Any, list[MergeConflict]]:
    """`base` with the changes of both sides, and the conflicts, in each of which `mine` was taken.

    Mappings are merged key by key, and other values whole. None stands for a value that is absent.
    """
    if not all(isinstance(side, Mapping) for side in (base, mine, theirs)):
        if mine == base:
            return theirs, []
        return mine, [] if theirs in (base, mine) else [MergeConflict(place, theirs)]
    # The order of pages, tracks and phases shows on the site, so it comes from the side that changed it.
    only_appended = list(mine)[: len(base)] == list(base)
    only_removed = list(mine) == [key for key in base if key in mine]
    first, second = (theirs, mine) if only_appended or only_removed else (mine, theirs)
    merged, conflicts = {}, []
    for key in {**first, **second}:
        value, inner = merge(base.get(key), mine.get(key), theirs.get(key), (*place, key))
        conflicts += inner
        if value is not None:
            merged[key] = value
    return merged, conflicts
