"""Which spellings mean the same label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence

# A whole number as float columns, Italian spreadsheets and numpy.savetxt write it. 01 is not 1.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,]0+)?(?:e[+-]?0+)?", re.ASCII)
_LIST_OF_ONE = re.compile(r"""\[\s*(?:"([^"\\]+)"|'([^'\\]+)'|(-?[\d.]+|true|false|True|False))\s*\]""")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null"})
"""The keys of a missing value, as R, pandas and spreadsheets write it. A declared label wins over them."""


def bare_label(cell: str) -> str:
    """The label in a list of one, as annotation tools export it: `["calm"]` is `calm`. Else the cell."""
    found = _LIST_OF_ONE.fullmatch(cell) if cell[:1] == "[" else None
    return (found[1] or found[2] or found[3]).strip() if found else cell


def label_key(cell: str) -> str:
    """The form in which labels are compared: letter case and Unicode form do not matter, and 1.0 is 1."""
    key = unicodedata.normalize("NFKC", bare_label(cell)).strip().casefold()
    if number := _WHOLE_NUMBER.fullmatch(key):
        return "0" if number[1] == "-0" else number[1]
    return key


def label_matcher(values: Sequence[str]) -> Callable[[str], int | None]:
    """A function from a trimmed cell to the index of its label in `values`, or None.

    An exact spelling wins. Another matches only if a single value has its `label_key`.
    """
    exact = {value: index for index, value in enumerate(values)}
    by_key: dict[str, int | None] = {}
    for value, index in exact.items():
        by_key[label_key(value)] = None if label_key(value) in by_key else index
    return lambda cell: exact[cell] if cell in exact else by_key.get(label_key(cell))


def match_label(cell: str, values: Sequence[str]) -> int | None:
    """The index of the label that the cell means: letter case does not matter, and 1.0 is 1."""
    return values.index(cell) if cell in values else label_matcher(values)(cell.strip())
