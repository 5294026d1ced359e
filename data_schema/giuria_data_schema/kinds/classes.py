"""The classes of a gold that declares none, and the values among them that are probably no class.

Macro-F1 gives a stray value the weight of a whole class. Being rare is no evidence, since real classes are
rare too: a value is doubted only for what it looks like beside the others.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from ..errors import Message, Refusal, excerpt, refuse
from ..option_names import Option
from ..tables.column_names import name_key
from ..tables.table import Table
from .spelling import MISSING, bare_label, label_key

MOST_LABELS = 5_000

Counts = Mapping[str, int]
"""How many rows have each value, by its `label_key`."""

_INTEGER = r"-?(0|[1-9][0-9]{0,17})"
_REAL = r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e-\d+)"
_UNKNOWN = r"\?+|#(n/[ad]|value!|ref!|div/0!|name\?|num!)|<na>|\\n"
_PLACEHOLDER = r"[-–—−_.*/!\ufffd]+|n\.a\.?|n\.d\.?|n/d|tbd|todo|missing|undefined|unlabell?ed"
_FEW_CLASSES = 4
"""Among so few classes, even short words that differ by a letter are unlikely to be two of them."""


def column_classes(
    table: Table,
    column: str,
    *,
    rows: np.ndarray | None = None,
    as_classes: bool = False,
    otherwise: Message | None = None,
) -> tuple[str, ...]:
    """The classes in a column of gold labels, sorted. Empty cells are ignored.

    Refuses lists, real numbers, marks for a missing label, repeated headers and typos, with their lines.
    If `rows` are given, such values in other rows are only left out of the classes. With `as_classes` every
    value is a class; `otherwise` is the sentence that tells the user how to ask for that.
    """
    spellings, places = table.column(column).factorised()
    return factorised_classes(
        table, column, spellings, places, rows=rows, as_classes=as_classes, otherwise=otherwise
    )


def factorised_classes(
    table: Table,
    column: str,
    spellings: Sequence[str],
    places: np.ndarray,
    *,
    rows: np.ndarray | None = None,
    as_classes: bool = False,
    otherwise: Message | None = None,
) -> tuple[str, ...]:
    """`column_classes`, for a caller that has already factorised the column."""
    if len(spellings) > MOST_LABELS:
        raise _too_many(table, column, spellings)
    if as_classes:
        return _ordered(spellings)
    keys = list(map(label_key, spellings))
    counts: Counter[str] = Counter()
    # In parts, because bincount first widens its input to 64 bits.
    parts = np.array_split(places, len(places) // 100_000 + 1)
    totals = np.sum([np.bincount(part, minlength=len(keys)) for part in parts], axis=0)
    for key, count in zip(keys, totals.tolist(), strict=True):
        counts[key] += count
    del counts[""]
    problems = []
    for code, find, cause, fix in _checks(table, column, keys, places):
        if not (doubted := set(find(counts))):
            continue
        counts = Counter({key: count for key, count in counts.items() if key not in doubted})
        found = np.flatnonzero(np.array([key in doubted for key in keys])[places])
        if len(found := found if rows is None else np.intersect1d(found, rows)):
            advice = Message("%(fix)s %(otherwise)s", fix=fix, otherwise=otherwise) if otherwise else fix
            counted = Message("%(cause)s (rows: %(count)s).", cause=cause, count=len(found))
            problems.append(table.problem(code, counted, advice, found, table.column(column)))
    if problems:
        raise Refusal(*problems, source=table.name)
    return _ordered([spelling for spelling, key in zip(spellings, keys, strict=True) if key in counts])


def _ordered(spellings: Sequence[str]) -> tuple[str, ...]:
    """One spelling of each label, numbers in their order and words in alphabetical order."""
    found = {label_key(cell): cell for cell in sorted(map(bare_label, spellings), reverse=True) if cell}
    if all(map(_is_integer, found)):
        return tuple(sorted(found, key=int))
    return tuple(found[key] for key in sorted(found))


def _too_many(table: Table, column: str, spellings: Sequence[str]) -> Refusal:
    if any(re.fullmatch(_REAL, cell.lower()) for cell in spellings[:100]):
        cause = Message(
            "“%(name)s” holds real numbers, and only classes can be scored.", name=excerpt(column)
        )
    else:
        cause = Message(
            "“%(name)s” holds over %(limit)s different values, so it is not a column of labels.",
            name=excerpt(column),
            limit=MOST_LABELS,
        )
    return refuse(
        "too-many-labels",
        cause,
        Message("Name the right column with %(option)s.", option=Option("label")),
        source=table.name,
    )


def _checks(
    table: Table, column: str, keys: Sequence[str], places: np.ndarray
) -> list[tuple[str, Callable[[Counts], Collection[str]], Message, Message]]:
    """Each check's code, search, cause and fix. A check sees only the values that those before it passed."""
    correct = Message("Correct or remove these rows.")
    return [
        (
            "label-lists",
            _lists,
            Message("The label is a list or an object, not one class"),
            Message("Give each item one label, or give each label a column of its own."),
        ),
        (
            "real-numbers",
            _real_numbers,
            Message("The label is a real number, and only classes can be scored"),
            Message("Choose a column of classes, or turn the numbers into classes."),
        ),
        ("stray-label", _marks, Message("The label looks like a mark for a missing one"), correct),
        (
            "stray-label",
            lambda counts: _headers(counts, table, column, keys, places),
            Message("The row looks like a repeated header"),
            correct,
        ),
        ("stray-label", _typos, Message("The label looks like a misspelling of a more common one"), correct),
        (
            "stray-label",
            _misfits,
            Message("The label is rare, and of another kind than all the others"),
            correct,
        ),
    ]


def _is_integer(key: str) -> bool:
    return re.fullmatch(_INTEGER, key) is not None


def _rare(counts: Counts) -> set[str]:
    """Values of at most 2 rows or 2% of the rows, where the commonest has three times as many."""
    most = min(max(2, sum(counts.values()) // 50), max(counts.values(), default=0) // 3)
    return {key for key, count in counts.items() if count <= most}


def _lists(counts: Counts) -> list[str]:
    """JSON and Python lists and objects, and labels joined by a space, comma, semicolon or bar."""
    parts = {key: [part.strip() for part in re.split(r"[,;|]", key)] for key in counts}
    uses = Counter(part for split in parts.values() for part in set(split))
    return [
        key
        for key, split in parts.items()
        if (key[0] in "[{(" and re.fullmatch(r"""(?s).\s*(["'\[{].*|[-\d][^,]*,.*|[-\d. ]*)[\]})]""", key))
        or (key[0] == "[" and key[-1] == "]" and len(split) > 1)
        or (len(split) > 1 and all(part and uses[part] > 1 for part in split) and counts.keys() & split)
        or (" " in key and counts.keys() >= set(key.split()))
        if not re.fullmatch(_REAL, key)
    ]


def _real_numbers(counts: Counts) -> list[str]:
    """Fractions among numbers. Among mostly words, such as 1.2 beside 1.2a, they are codes."""
    reals = [key for key in counts if key[-1].isdigit() and re.fullmatch(_REAL, key)]
    words = counts.keys() - reals - MISSING
    words = {key for key in words if not _is_integer(key) and any(map(str.isalnum, key))}
    return reals if 20 * sum(counts[key] for key in words) <= sum(counts.values()) else []


def _marks(counts: Counts) -> list[str]:
    marks = [key for key in counts if key in MISSING or re.fullmatch(f"{_UNKNOWN}|{_PLACEHOLDER}", key)]
    others = counts.keys() - marks
    numbers = bool(others) and all(map(_is_integer, others))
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


def _headers(counts: Counts, table: Table, column: str, keys: Sequence[str], places: np.ndarray) -> list[str]:
    """A class may bear its column's name, so that is a header only if another cell of its row is one too."""
    found = [key for key in _rare(counts) if re.fullmatch(r"(gold[ _-]?)?labels?|etichetta", key)]
    if (own := label_key(column)) in counts and counts[own] <= 100 and len(counts) > 1:
        names = set(map(name_key, table.header)) | {"id"}
        named = table.take(np.array([key == own for key in keys])[places])
        if all(sum(name_key(cell) in names for cell in row) > 1 for row in named.rows()):
            found.append(own)
    return found


def _typos(counts: Counts) -> list[str]:
    rare = _rare(counts)
    found = []
    alike: dict[str, list[str]] = defaultdict(list)
    for key in counts:
        alike[re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", "", key.strip(" .,;:!?\"'`\\")) or key].append(key)
    for group in alike.values():  # They differ only in punctuation.
        commonest = max(group, key=lambda key: (counts[key], -len(key)))
        found += [key for key in group if key != commonest and (key in rare or counts[key] == 1)]
    common = [key for key in counts if key not in rare]
    if len(rare) > 20 or len(common) > 200:
        return found
    few = len(common) <= _FEW_CLASSES
    slips = [
        key
        for key in rare.difference(found)
        if sum(counts[other] >= 3 * counts[key] and _is_slip(key, other, few) for other in common) == 1
    ]
    # In a long tail of rare classes, some resemble a common one by chance.
    return found + slips if len(rare) - len(found) - len(slips) <= 2 else found


def _is_slip(typed: str, meant: str, few_classes: bool) -> bool:
    """Whether `typed` is `meant` with one letter added, lost, swapped or changed, or cut short."""
    start = _shared_start(typed, meant)
    end = _shared_start(typed[start:][::-1], meant[start:][::-1])
    new, old = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if any(map(str.isdigit, new + old)) or not any(map(str.isalpha, meant)) or len(meant) < 2:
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
    return (len(new) == 2 and new == old[::-1]) or (few_classes and not new and not end and start <= 3)


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _misfits(counts: Counts) -> list[str]:
    """A rare word among numbers, a rare number among a few words, and 11 or 99 among a few digits."""
    rare = _rare(counts)
    common = counts.keys() - rare
    numbers = set(filter(_is_integer, counts))
    if len(common) < 2:
        return []
    if common <= numbers:
        words = [key for key in rare - numbers if not re.fullmatch(r"[<>]=?\d+|\d+\+", key)]
        doubled = [key for key in rare & numbers if re.fullmatch(r"-?(\d)\1+", key)]
        digits = len(numbers) <= 6 and all(len(key.lstrip("-")) == 1 for key in numbers.difference(doubled))
        return words + doubled if digits else words
    if len(counts) <= 2 * _FEW_CLASSES and not any(map(str.isdigit, "".join(common))):
        return list(numbers)
    return []
