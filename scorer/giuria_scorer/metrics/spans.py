"""The metrics of the kind `spans`. `span_f1` serves the kind `tags` too."""

from typing import cast

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_data_schema.kinds.sequences import SequenceKind
from giuria_scorer.metrics.base import Metric, Statistics, item_means
from giuria_scorer.metrics.item_metrics import item_metric
from giuria_scorer.metrics.label import micro_f1


def match_counts(kind: Kind, items: int, gold: np.ndarray, run: np.ndarray) -> Statistics:
    """Statistics [item, 3 × types] laid out as `label.class_counts`: gold, missed and spurious units.

    `gold` and `run` have a row for each distinct unit, with its item first and its type last. Only equal
    rows match. Units of a type that the track's `classes` leave out are not counted.
    """
    types = max(len(kind.values), 1)
    units = np.concatenate((gold, run))
    order = np.lexsort(units.T)
    equals_next = np.flatnonzero(~np.diff(units[order], axis=0).any(1))
    unmatched = np.ones(len(units), bool)
    unmatched[order[equals_next]] = unmatched[order[equals_next + 1]] = False
    blocks = (gold, gold[unmatched[: len(gold)]], run[unmatched[len(gold) :]])
    rows = np.concatenate([block[:, 0] for block in blocks])
    columns = np.concatenate([number * types + block[:, -1] for number, block in enumerate(blocks)])
    if kind.averaged:
        counted = np.isin(columns % types, [kind.values.index(value) for value in kind.averaged])
        rows, columns = rows[counted], columns[counted]
    return Statistics(rows, columns, np.ones(len(rows), np.int32), (items, 3 * types))


def span_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """`match_counts` of whole spans: the start, the end and the type must all be right."""
    span_rows = cast(SequenceKind, kind).span_rows
    return match_counts(kind, len(gold), span_rows(gold), span_rows(run))


def character_f1s(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """Each item's F1 of the sets of offsets, whatever their types. Two empty sets score 1."""
    sides = [cast(SequenceKind, kind).span_rows(answers) for answers in (gold, run)]
    # All texts lie on one line, far apart. Between two edges of spans, what covers a character is constant.
    edges = np.concatenate([(side[:, 0] << 32) + side[:, edge] for side in sides for edge in (1, 2)])
    order = np.argsort(edges)
    counts = np.repeat([len(side) for side in sides], 2)
    in_gold = np.cumsum(np.repeat([1, -1, 0, 0], counts)[order])[:-1] > 0
    in_run = np.cumsum(np.repeat([0, 0, 1, -1], counts)[order])[:-1] > 0
    items, lengths = edges[order][:-1] >> 32, np.diff(edges[order])
    shared = np.bincount(items, lengths * (in_gold & in_run), len(gold))
    sizes = np.bincount(items, lengths * in_gold + lengths * in_run, len(gold))
    return item_means(np.where(sizes > 0, 2 * shared / np.maximum(sizes, 1), 1.0))


SPAN_F1 = Metric("span_f1", "Span F1", span_counts, micro_f1, needs_every_class=False)
METRICS = [item_metric("char_f1", "Character F1", character_f1s, averaged=False), SPAN_F1]
"""The first is the default."""
