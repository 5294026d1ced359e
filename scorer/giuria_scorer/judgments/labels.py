"""Label layers: which labels a layer has, and each cell as an index into them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from giuria_data_schema.create.templates import TEMPLATES, template
from giuria_data_schema.errors import SHOWN, Message, Problem, Refusal, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import MISSING, label_key, match_label

if TYPE_CHECKING:
    from giuria_data_schema.task.spec import LabelSpec

    Scheme = Mapping[str, LabelSpec]

MOST_LABELS = 200
LONGEST_LABEL = 60


@dataclass(frozen=True)
class Layer:
    """`codes` holds an index into `values` for each row, or -1 where the row has no label."""

    name: str
    values: tuple[str, ...]
    ordered: bool
    codes: np.ndarray


def read_scheme(source: str) -> Scheme:
    """The labels of a template such as `ihsc`, of a task package, or of a task.yaml."""
    # pydantic is slow to import, and most calls have no scheme.
    from giuria_data_schema.task.loading import load_task
    from giuria_data_schema.task.spec_file import parse_spec

    path = Path(source)
    if source.lower() in TEMPLATES and not (path / "task.yaml").exists():
        return parse_spec(template(source.lower())).labels
    if not path.exists():
        raise refuse(
            "unknown-scheme",
            Message("There is no scheme called “%(name)s”.", name=excerpt(source)),
            Message("Give a task package or one of %(names)s.", names=quoted(TEMPLATES)),
        )
    return load_task(path.parent if path.name == "task.yaml" else path).spec.labels


def name_key(name: str) -> str:
    """A name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_name(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """The one of `names` that is spelled like the first of `wanted` to have a match."""
    by_key = {name_key(name): name for name in reversed(list(names))}
    return next((by_key[key] for key in map(name_key, wanted) if key in by_key), None)


def flaw(code: str, cause: Message, fix: Message, lines: Iterable[int], examples: Iterable[str]) -> Problem:
    """A problem found on `lines`, with its first few distinct examples."""
    found = sorted(set(lines))
    shown = tuple(excerpt(example) for example in islice(dict.fromkeys(examples), SHOWN))
    return Problem(code, cause, fix, len(found), tuple(found[:SHOWN]), shown)


def code_layer(
    name: str,
    cells: Sequence[str],
    line: Callable[[int], int],
    *,
    declared: Sequence[str] = (),
    ordered: bool = False,
    skipped: Callable[[str], bool] = lambda cell: False,
) -> Layer:
    """Without `declared` labels, a layer has those in its cells. Undeclared `skipped` cells have no label."""
    spellings = Counter(cells)
    values = tuple(declared) or _labels_seen(spellings)
    if len(values) > MOST_LABELS:
        raise refuse(
            "too-many-labels",
            Message(
                "“%(layer)s” has %(count)s different labels; the limit is %(most)s.",
                layer=excerpt(name),
                count=len(values),
                most=MOST_LABELS,
            ),
            Message("Name the columns that hold labels."),
        )
    code_of = {cell: match_label(cell, values) for cell in spellings}
    stray = {
        c for c, code in code_of.items() if code is None and label_key(c) not in MISSING and not skipped(c)
    }
    if stray:
        rows = [row for row, cell in enumerate(cells) if cell in stray]
        cause = Message("“%(layer)s” has labels that were not declared.", layer=excerpt(name))
        fix = Message("Use only %(labels)s.", labels=quoted(values))
        raise Refusal(flaw("unknown-label", cause, fix, map(line, rows), (cells[row] for row in rows)))
    index = {cell: -1 if code is None else code for cell, code in code_of.items()}
    return Layer(name, values, ordered, np.fromiter(map(index.__getitem__, cells), np.int64, len(cells)))


def _labels_seen(spellings: Counter[str]) -> tuple[str, ...]:
    chosen: dict[str, str] = {}
    for cell in sorted(spellings, key=lambda cell: (-spellings[cell], cell)):
        key = label_key(cell)
        if key not in MISSING:
            chosen.setdefault(key, key if key.lstrip("-").isdecimal() else cell.strip())
    return tuple(chosen[key] for key in sorted(chosen, key=lambda key: (key.isdecimal() and len(key), key)))
