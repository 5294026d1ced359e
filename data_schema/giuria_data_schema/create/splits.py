"""Cutting a practice split from training data, and ordering items so that their order hides their labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np

from ..checks.order_leaks import order_pattern
from ..checks.texts import normalised_text
from ..errors import Message, refuse
from ..kinds.label import label_codes
from ..kinds.spelling import label_key
from ..tables.id_index import IdIndex
from ..tables.table import Table
from .source_files import SourceFiles, fingerprints


def cut_practice(
    training: Table | None, label: str, text: str, share: float, seed: int
) -> tuple[Table, Table]:
    """Returns (remaining training rows, practice rows). The practice rows are `share` of each label's."""
    if training is None or not 0 < share <= 0.5:
        raise refuse(
            "bad-practice", Message("A practice phase needs training data, and a share of at most 0.5.")
        )
    random = Random(seed)
    texts = list(map(normalised_text, training.column(text)))
    copies = Counter(texts)
    by_label: dict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(training.column(label)):
        by_label[label_key(cell)].append(row)
    cut: list[int] = []
    for rows in by_label.values():
        random.shuffle(rows)
        rows.sort(key=lambda row: copies[texts[row]] > 1)  # A copy left in training would give the answer.
        cut += rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]
    if not cut:
        raise refuse("bad-practice", Message("The training data is too small to spare a practice phase."))
    return training.take(sorted(set(range(len(training))) - set(cut))), training.take(cut)


def items_in_safe_order(files: SourceFiles, text: str, values: Sequence[str]) -> Table:
    """The test items, shuffled if their order gives their labels away."""
    rows = IdIndex(files.gold.column(files.id_column)).find(files.items.column(files.id_column))
    codes = label_codes(files.gold.column(files.label_column).take(rows), values).astype(np.intp)
    tells = (codes >= 0).any() and order_pattern(codes[codes >= 0])
    return shuffled(files.items, files.id_column, text) if tells else files.items


def shuffled(table: Table, id_column: str, text: str) -> Table:
    """The rows in an order that follows from their ids and texts alone. A seeded shuffle could be undone."""
    keys = fingerprints(map(" ".join, zip(table.column(id_column), table.column(text), strict=True)))
    return table.take(sorted(range(len(keys)), key=keys.__getitem__))
