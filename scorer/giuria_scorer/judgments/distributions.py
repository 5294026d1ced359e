"""Gold that keeps the disagreement: each label's share of an item's votes."""

import json
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from giuria_scorer.judgments.model import Judgments

Shares = Mapping[str, float]
"""Each label of a layer, in the layer's order, with its share. The shares sum to 1."""


def vote_shares(
    judgments: Judgments, layer: str, votes: np.ndarray, labels: Sequence[str]
) -> tuple[list[Shares], list[str]]:
    """Each item's shares, from vote counts [item, label], and the same as cells of the kind `distribution`.

    An item with no votes has all its weight on its entry of `labels`.
    """
    values = judgments.layers[layer].values
    kept = [code for code, value in enumerate(values) if not judgments.means_off_topic(value)]
    names = [values[code] for code in kept]

    @cache
    def shares_and_cell(counts: tuple[int, ...]) -> tuple[Shares, str]:
        shares = {name: count / sum(counts) for name, count in zip(names, counts, strict=True)}
        return shares, json.dumps(shares, ensure_ascii=False)

    found = [
        shares_and_cell(tuple(counts if any(counts) else (int(name == label) for name in names)))
        for counts, label in zip(votes[:, kept].tolist(), labels, strict=True)
    ]
    return [shares for shares, _ in found], [cell for _, cell in found]
