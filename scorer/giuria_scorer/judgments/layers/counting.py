"""Counting the labels of each layer, and the pairs of labels of two layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from giuria_data_schema.kinds.spelling import label_key
from giuria_scorer.inputs.label_layers import Layer

ABSENT = frozenset({"no", "0", "false", "none", "absent", "falso", "assente"})


@dataclass(frozen=True)
class Overlap:
    """Of the `items` that have the layer `given` and any label on `layer`, `both` have `layer` too."""

    given: str
    layer: str
    items: int
    both: int
    share: float | None


def _present(layer: Layer) -> np.ndarray:
    """For each of the layer's labels, whether an item with it has the layer: all but those like “no”."""
    return np.array([label_key(value) not in ABSENT for value in layer.values], bool)


def label_counts(layer: Layer) -> dict[str, int]:
    """The number of items with each of the layer's labels."""
    counts = np.bincount(layer.codes[layer.codes >= 0], minlength=len(layer.values))
    return dict(zip(layer.values, counts.tolist(), strict=True))


def label_shares(counts: Mapping[str, int]) -> dict[str, float]:
    """Counts by label as shares of their total."""
    total = max(1, sum(counts.values()))
    return {label: count / total for label, count in counts.items()}


def cross_layers(layers: Sequence[Layer]) -> tuple[dict[str, Any], list[Overlap]]:
    """Item counts as [layer][label][other layer][its label], and the overlaps of layers that have a “no”."""
    crossed: dict[str, Any] = {layer.name: {label: {} for label in layer.values} for layer in layers}
    overlaps = []
    for given, layer in permutations(layers, 2):
        both = (given.codes >= 0) & (layer.codes >= 0)
        pairs = np.zeros((len(given.values), len(layer.values)), int)
        np.add.at(pairs, (given.codes[both], layer.codes[both]), 1)
        for label, row in zip(given.values, pairs.tolist(), strict=True):
            crossed[given.name][label][layer.name] = dict(zip(layer.values, row, strict=True))
        if not _present(given).all() and not _present(layer).all():
            having = pairs[_present(given)]
            items, shared = int(having.sum()), int(having[:, _present(layer)].sum())
            overlaps.append(Overlap(given.name, layer.name, items, shared, shared / items if items else None))
    return crossed, overlaps
