"""The metrics of the kind `distribution`, whose answers are probabilities [item, value]."""

from collections.abc import Callable
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import label, ranks
from giuria_scorer.metrics.base import Metric, Scorer, item_means, mean

LEAST_PROBABILITY = 1e-9


def _cross_entropy(gold: Answers, run: Answers) -> np.ndarray:
    return 0 - (gold * np.log(np.maximum(run, LEAST_PROBABILITY))).sum(1)


def _js_distance(gold: Answers, run: Answers) -> np.ndarray:
    """The square root of the Jensen-Shannon divergence, in bits."""
    both = gold + run
    divergence = sum(
        (side * np.log2(np.divide(2 * side, both, out=np.ones(side.shape), where=side > 0))).sum(1)
        for side in (gold, run)
    )
    return np.sqrt(np.clip(divergence / 2, 0, 1))


def _manhattan(gold: Answers, run: Answers) -> np.ndarray:
    return np.abs(gold - run).sum(1)


def _brier(gold: Answers, run: Answers) -> np.ndarray:
    return ((gold - run) ** 2).sum(1)


def _wasserstein(gold: Answers, run: Answers) -> np.ndarray:
    """The earth mover's distance, with neighbouring values one step apart."""
    return np.abs(np.cumsum(gold - run, axis=1)[:, :-1]).sum(1)


def _mean_loss(
    name: str, title: str, loss: Callable[[Answers, Answers], np.ndarray], **fields: Any
) -> Metric:
    """The mean over the items of a loss [item]."""
    return Metric(
        name, title, lambda kind, gold, run: item_means(loss(gold, run)), mean, **label.LOSS | fields
    )


def _ranking(
    name: str, title: str, of_class: Callable[[np.ndarray, np.ndarray], Scorer], undefined: float
) -> Metric:
    """A metric of how one class's probability ranks the items that have that class.

    Of two values, the class is the second. Otherwise the score is the mean over the averaged classes for
    which it is defined, and `undefined` if there are none.
    """

    def weighted(kind: Kind, gold: Answers, run: Answers) -> Scorer:
        classes = (
            [1] if len(kind.values) == 2 and not kind.averaged else label.averaged_classes(kind).tolist()
        )
        scorers = [of_class(gold.argmax(1) == at, run[:, at]) for at in classes]

        def scores(weights: np.ndarray) -> np.ndarray:
            by_class = np.array([scorer(weights) for scorer in scorers])
            defined = np.isfinite(by_class).sum(0)
            return np.where(defined > 0, np.nansum(by_class, axis=0) / np.maximum(defined, 1), undefined)

        return scores

    def require_certain_gold(kind: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        if (gold.max(1) < 1 - LEAST_PROBABILITY).any():
            raise refuse(
                "uncertain-gold",
                Message(
                    "The metric %(metric)s needs a gold with one certain label for each item.", metric=name
                ),
                Message("Give the gold as plain labels, or choose a metric such as cross_entropy."),
            )
        return {}

    def is_defined(kind: Kind, gold: Answers) -> bool:
        present = gold.sum(0) > 0
        return bool(present.sum() > 1 and present[label.averaged_classes(kind)].any())

    return Metric(name, title, weighted=weighted, fit=require_certain_gold, is_defined=is_defined, slow=True)


METRICS = [
    _mean_loss("cross_entropy", "Cross-entropy", _cross_entropy),
    _mean_loss("js_distance", "Jensen-Shannon distance", _js_distance, bounds=(0.0, 1.0)),
    _mean_loss("manhattan", "Manhattan distance", _manhattan, bounds=(0.0, 2.0)),
    _mean_loss("brier", "Brier score", _brier, bounds=(0.0, 2.0)),
    _mean_loss("wasserstein", "Wasserstein distance", _wasserstein, suits=label.is_ordered),
    _ranking("auc", "ROC AUC", ranks.auc, undefined=0.5),
    _ranking("average_precision", "Average precision", ranks.average_precision, undefined=0.0),
    *label.icm_metrics(soft=True),
]
"""The first is the default."""
