"""Decorators that make an organiser's function a metric. See docs/plugins.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import MODULES
from giuria_scorer.metrics.base import Metric, Scorer, Statistics, item_means, mean

__all__ = ["item_metric", "weighted_metric"]

UNBOUNDED = (-np.inf, np.inf)


def item_metric(
    title: str,
    *,
    kinds: Sequence[str],
    higher_is_better: bool = True,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Callable[[Callable[[Any, Any], float]], Metric]:
    """Make a metric of `function(gold, run)`, which scores one item. A run's score is the mean over items."""
    declared = _declare(title, kinds, higher_is_better, bounds)

    def decorate(function: Callable[[Any, Any], float]) -> Metric:
        def statistics(kind: Kind, gold: Answers, run: Answers) -> Statistics:
            pairs = zip(_plain_answers(kind, gold), _plain_answers(kind, run), strict=True)
            return item_means(np.array([_number(function(*pair)) for pair in pairs]))

        return replace(declared, statistics=statistics, value=mean)

    return decorate


def weighted_metric(
    title: str,
    *,
    kinds: Sequence[str],
    higher_is_better: bool = True,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Callable[[Callable[[list, list, np.ndarray], float]], Metric]:
    """Make a metric of `function(gold, run, weights)`, which scores a whole run.

    It gets two lists of answers and an array of positive whole numbers: how many items have each pair.
    """
    declared = _declare(title, kinds, higher_is_better, bounds)

    def decorate(function: Callable[[list, list, np.ndarray], float]) -> Metric:
        def weighted(kind: Kind, gold: Answers, run: Answers) -> Scorer:
            sides = [np.fromiter(_plain_answers(kind, side), object, len(side)) for side in (gold, run)]

            def score(weights: np.ndarray) -> float:
                drawn = weights > 0
                gold, run = (side[drawn].tolist() for side in sides)
                return _number(function(gold, run, weights[drawn].astype(np.int64)))

            return lambda weights: np.array([score(column) for column in weights.T])

        return replace(declared, weighted=weighted, slow=True)

    return decorate


def _declare(title: str, kinds: Sequence[str], higher_is_better: bool, bounds: tuple[float, float]) -> Metric:
    if not kinds or not set(kinds) <= set(MODULES):
        raise ValueError(f"kinds must be a list of some of {', '.join(MODULES)}")
    return Metric(
        "",
        title,
        higher_is_better=higher_is_better,
        bounds=bounds,
        needs_every_class=False,
        suits=lambda kind: kind.name in kinds,
    )


def _number(returned: Any) -> float:
    """What a function returned, or NaN if it is no number."""
    array = np.asarray(returned)
    return float(array) if array.shape == () and array.dtype.kind in "biuf" else np.nan


def _spans(kind: Any, answers: Answers) -> list:
    types = kind.values or ("",)
    return [tuple((start, end, types[at]) for start, end, at in kind.spans(answer)) for answer in answers]


def _joint(kind: Any, answers: Answers) -> list:
    rows = zip(*(_plain_answers(part, answers[label]) for label, part in kind.parts.items()), strict=True)
    return [dict(zip(kind.parts, row, strict=True)) for row in rows]


_PLAIN: dict[str, Callable[[Kind, Answers], list]] = {
    "label": lambda kind, answers: np.array([*kind.values, "", ""], object)[answers].tolist(),
    "set": lambda kind, answers: [frozenset(np.array(kind.values, object)[row]) for row in answers],
    "distribution": lambda kind, answers: [
        dict(zip(kind.values, row, strict=True)) for row in answers.tolist()
    ],
    "number": lambda kind, answers: answers.tolist(),
    "spans": _spans,
    "tags": _spans,
    "joint": _joint,
}


def _plain_answers(kind: Kind, answers: Answers) -> list:
    """Each answer as the Python value that a plug-in's function gets."""
    return _PLAIN[kind.name](kind, answers)
