"""Cutting a practice split from training data, and ordering items so that their order hides their labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from random import Random

from ..checks.adversary import ordered_views
from ..checks.order_leaks import order_pattern
from ..checks.texts import normalised_text
from ..errors import Message, refuse
from ..kinds import Kind
from ..tables.id_index import IdIndex
from ..tables.table import Table
from .labels import label_views
from .source_files import SourceFiles, fingerprints


def cut_practice(
    training: Table | None, labels: Mapping[str, Kind], text: str, share: float, seed: int
) -> tuple[Table, Table]:
    """Returns (remaining training rows, practice rows). The practice rows are `share` of each class's.

    The classes are those of the first label, or of the first view of its answers.
    """
    if training is None or not 0 < share <= 0.5:
        raise refuse(
            "bad-practice", Message("A practice phase needs training data, and a share of at most 0.5.")
        )
    random = Random(seed)
    texts = list(map(normalised_text, training.column(text)))
    copies = Counter(texts)
    views = label_views(training, labels)[0]
    by_label: dict[int, list[int]] = defaultdict(list)
    for row, code in enumerate(views[0].codes.tolist() if views else [0] * len(training)):
        by_label[code].append(row)
    cut: list[int] = []
    for rows in by_label.values():
        random.shuffle(rows)
        rows.sort(key=lambda row: copies[texts[row]] > 1)  # A copy left in training would give the answer.
        cut += rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]
    if not cut:
        raise refuse("bad-practice", Message("The training data is too small to spare a practice phase."))
    return training.take(sorted(set(range(len(training))) - set(cut))), training.take(cut)


def items_in_safe_order(files: SourceFiles, text: str, labels: Mapping[str, Kind]) -> Table:
    """The test items, shuffled if their order gives their labels away. CoNLL items have only their order."""
    if files.items.layout.numbered:
        return files.items
    rows = IdIndex(files.gold.column(files.id_column)).find(files.items.column(files.id_column))
    for view in chain.from_iterable(map(ordered_views, label_views(files.gold, labels))):
        codes = view.codes[rows[rows >= 0]]
        if (codes >= 0).any() and order_pattern(codes[codes >= 0]):
            return shuffled(files.items, files.id_column, text)
    return files.items


def shuffled(table: Table, id_column: str, text: str) -> Table:
    """The rows in an order that follows from their ids and texts alone. A seeded shuffle could be undone."""
    keys = fingerprints(map(" ".join, zip(table.column(id_column), table.column(text), strict=True)))
    return table.take(sorted(range(len(keys)), key=keys.__getitem__))
