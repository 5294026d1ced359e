"""Finds the values in a column of gold labels that are probably no class.

Macro-F1 gives a stray value the weight of a whole class. Being rare is no evidence, since real classes are
rare too: a value is suspect only for what it looks like beside the others. Each `find_` function takes the
counts of the values and returns the keys of the suspect ones.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..tables.column_names import has_digit, name_key
from ..tables.table import Table
from .spelling import MISSING, label_key

Counts = Mapping[str, int]
"""How many rows have each value, by its `label_key`."""
_INTEGER = r"-?(0|[1-9][0-9]{0,17})"
REAL_NUMBER = r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e-\d+)"
_UNKNOWN = r"\?+|#(n/[ad]|value!|ref!|div/0!|name\?|num!)|<na>|\\n"
_PLACEHOLDER = r"[-–—−_.*/!\ufffd]+|n\.a\.?|n\.d\.?|n/d|tbd|todo|missing|undefined|unlabell?ed"
_LITERAL = r"""(?s).\s*(["'\[{].*|[-\d][^,]*,.*|[-\d. ]*)[\]})]"""
"""Brackets around texts, numbers or more brackets."""
_NO_LABEL_CODES = frozenset({"-1", "-9", "-99", "-100", "-999"})
_FEW_CLASSES = 4
"""Among so few classes, even short words that differ by a letter are unlikely to be two of them."""


def is_integer(key: str) -> bool:
    return re.fullmatch(_INTEGER, key) is not None


def _rare_values(counts: Counts) -> set[str]:
    """Values of at most 2 rows or 2% of the rows, where the commonest has three times as many."""
    most = min(max(2, sum(counts.values()) // 50), max(counts.values(), default=0) // 3)
    return {key for key, count in counts.items() if count <= most}


def find_lists(counts: Counts) -> list[str]:
    """JSON and Python lists and objects, and labels joined by a space, comma, semicolon or bar."""
    parts_of = {key: [part.strip() for part in re.split(r"[,;|]", key)] for key in counts}
    uses = Counter(part for parts in parts_of.values() for part in set(parts))

    def is_list(key: str, parts: Sequence[str]) -> bool:
        if key[0] in "[{(" and re.fullmatch(_LITERAL, key):
            return True
        if len(parts) > 1:
            bracketed = key[0] == "[" and key[-1] == "]"
            all_parts_recur = all(part and uses[part] > 1 for part in parts)
            if bracketed or (all_parts_recur and counts.keys() & parts):
                return True
        return " " in key and counts.keys() >= set(key.split())

    return [
        key for key, parts in parts_of.items() if is_list(key, parts) and not re.fullmatch(REAL_NUMBER, key)
    ]


def find_real_numbers(counts: Counts) -> list[str]:
    """Fractions among numbers. Among mostly words, such as 1.2 beside 1.2a, they are codes."""
    reals = [key for key in counts if re.fullmatch(f"{REAL_NUMBER} ?%?", key)]
    words = counts.keys() - reals - MISSING
    words = {key for key in words if not is_integer(key) and any(map(str.isalnum, key))}
    return reals if 20 * sum(counts[key] for key in words) <= sum(counts.values()) else []


def find_missing_marks(counts: Counts) -> list[str]:
    """Marks for a missing label, such as NA, ? or -, unless the other values show that they are classes."""
    marks = [key for key in counts if key in MISSING or re.fullmatch(f"{_UNKNOWN}|{_PLACEHOLDER}", key)]
    others = counts.keys() - marks
    numbers = bool(others) and all(map(is_integer, others))
    # Tags for punctuation, or + beside -.
    symbols = any(key.isascii() and not any(map(str.isalnum, key)) for key in others)

    def is_class(key: str) -> bool:
        if not any(map(str.isalnum, key)) and (symbols or not others):
            return True
        if re.fullmatch(_UNKNOWN, key) or (numbers and (len(others) > 1 or key in MISSING)):
            return False
        # Codes of languages and regions include na and nan.
        if key in ("na", "nan") and sum(len(other) == len(key) for other in others) > _FEW_CLASSES:
            return True
        return len(others) < 2 or (counts[key] > 5 and 5 * counts[key] >= sum(counts.values()))

    return [key for key in marks if not is_class(key)]


def find_missing_codes(counts: Counts) -> list[str]:
    """-1 or a similar code for “no label”, on at most 2% of the rows, beside classes that count from 0 up."""
    classes = counts.keys() - _NO_LABEL_CODES
    if len(classes) < 2 or not all(map(str.isdecimal, classes)):
        return []
    return [key for key in counts.keys() - classes if 50 * counts[key] <= sum(counts.values())]


def find_repeated_headers(
    counts: Counts, table: Table, column: str, keys: Sequence[str], codes: np.ndarray
) -> list[str]:
    """Names of the label column, left among its values by joining files.

    A class may bear its column's name, so that counts only if another cell of its row is a column's name too.
    `keys[codes[row]]` is the value of a row.
    """
    found = [key for key in _rare_values(counts) if re.fullmatch(r"(gold[ _-]?)?labels?|etichetta", key)]
    if (own := label_key(column)) in counts and counts[own] <= 100 and len(counts) > 1:
        names = set(map(name_key, table.header)) | {"id"}
        named = table.take(np.array([key == own for key in keys])[codes])
        if all(sum(name_key(cell) in names for cell in row) > 1 for row in named.rows()):
            found.append(own)
    return found


def find_typos(counts: Counts) -> list[str]:
    """Rare values that differ from a more common one in punctuation, or by one slip of the keyboard."""
    rare = _rare_values(counts)
    variants = _punctuation_variants(counts, rare)
    common = [key for key in counts if key not in rare]
    # A gold of one class is less likely than a rare second one, such as HS beside NHS.
    second_class = len(counts) == 2 and min(counts.values()) > 1
    if second_class or len(rare) > 20 or len(common) > 200:
        return variants
    few_classes = len(common) <= _FEW_CLASSES

    def is_typo(key: str) -> bool:
        more_common = (other for other in common if counts[other] >= 3 * counts[key])
        return sum(_is_typo_of(key, other, few_classes) for other in more_common) == 1

    typos = list(filter(is_typo, rare.difference(variants)))
    # In a long tail of rare classes, some resemble a common one by chance.
    long_tail = len(rare) - len(variants) - len(typos) > 2
    return variants if long_tail else variants + typos


def _punctuation_variants(counts: Counts, rare: set[str]) -> list[str]:
    """The rare values that equal a more common one, but for punctuation or markup."""
    groups: dict[str, list[str]] = defaultdict(list)
    for key in counts:
        letters = re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", "", _without_markup(key).strip(" .,;:!?\"'`\\"))
        groups[letters or key].append(key)
    variants = []
    for group in groups.values():
        commonest = max(group, key=lambda key: (counts[key], -len(key)))
        variants += [key for key in group if key != commonest and (key in rare or counts[key] == 1)]
    return variants


def _without_markup(key: str) -> str:
    """The value up to any tab or line break, without terminal colours, HTML tags or Markdown's bold."""
    first_part = re.split(r"[\t\n]", key, maxsplit=1)[0]
    return re.sub(r"\x1b\[[\d;]*m|</?(?:b|i|p|br|em|strong|span)>|&nbsp;|^\*\*|\*\*$", "", first_part)


def _is_typo_of(typed: str, meant: str, few_classes: bool) -> bool:
    """Whether `typed` is `meant` with one letter added, lost, swapped or changed, or cut short."""
    start = _common_prefix_length(typed, meant)
    end = _common_prefix_length(typed[start:][::-1], meant[start:][::-1])
    new, old = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if has_digit(new + old) or not any(map(str.isalpha, meant)) or len(meant) < 2:
        return False
    if len(meant) < 5 and not few_classes:
        return False
    # A letter that stands alone tells two classes apart: type_a and type_b, B-LOC and I-LOC.
    if not (meant[:start][-1:].isalpha() or meant[len(meant) - end :][:1].isalpha() or len(old) == 2):
        return False
    if len(new) == len(old) == 1:  # Short words often differ by one letter: neg and neu, spam and scam.
        return meant in ("yes", "true", "hate", "none") or (len(meant) > 4 and not meant.startswith("class"))
    if len(new) + len(old) == 1:
        return (start, new) != (0, "a") and new + old not in "+-#"  # Not amoral beside moral, nor C#.
    swapped = len(new) == 2 and new == old[::-1]
    cut_short = few_classes and not new and not end and start <= 3
    return swapped or cut_short


def _common_prefix_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def find_other_types(counts: Counts) -> list[str]:
    """A rare word among numbers, a rare number among a few words, and 11 or 99 among a few digits."""
    rare = _rare_values(counts)
    common = counts.keys() - rare
    numbers = set(filter(is_integer, counts))
    if len(common) < 2:
        return []
    if common <= numbers:
        words = [key for key in rare - numbers if not re.fullmatch(r"[<>]=?\d+|\d+\+", key)]
        doubled = [key for key in rare & numbers if re.fullmatch(r"-?(\d)\1+", key)]
        digits = len(numbers) <= 6 and all(len(key.lstrip("-")) == 1 for key in numbers.difference(doubled))
        return words + doubled if digits else words
    if len(counts) <= 2 * _FEW_CLASSES and not has_digit("".join(common)):
        return list(numbers)
    return []
