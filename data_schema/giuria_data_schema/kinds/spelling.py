"""Which spellings mean the same label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence

# A whole number as float columns, Italian spreadsheets and numpy.savetxt write it. 01 is not 1.
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,]0+)?(?:e[+-]?0+)?", re.ASCII)
_LIST_OF_ONE = re.compile(r"""\[\s*(?:"([^"\\]+)"|'([^'\\]+)'|(-?[\d.]+|true|false|True|False))\s*\]""")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null"})
"""The keys of a missing value, as R, pandas and spreadsheets write it. A declared label wins over them."""


def bare_label(cell: str) -> str:
    """The label in a list of one, as annotation tools export it: `["calm"]` is `calm`. Else the cell."""
    found = _LIST_OF_ONE.fullmatch(cell) if cell[:1] == "[" else None
    return (found[1] or found[2] or found[3]).strip() if found else cell


def label_key(cell: str) -> str:
    """What all the spellings of one label have in common."""
    key = unicodedata.normalize("NFKC", bare_label(cell)).strip().casefold()
    whole = _WHOLE.fullmatch(key)
    return key if not whole else "0" if whole[1] == "-0" else whole[1]


def label_matcher(values: Sequence[str]) -> Callable[[str], int | None]:
    """`match_label` for many cells."""
    exact = {value: index for index, value in enumerate(values)}
    loose: dict[str, int | None] = {}
    for value, index in exact.items():
        loose[label_key(value)] = None if label_key(value) in loose else index
    return lambda cell: exact[cell] if cell in exact else loose.get(label_key(cell))


def match_label(cell: str, values: Sequence[str]) -> int | None:
    """The index of the label that the cell means: letter case does not matter, and 1.0 is 1."""
    return values.index(cell) if cell in values else label_matcher(values)(cell.strip())
