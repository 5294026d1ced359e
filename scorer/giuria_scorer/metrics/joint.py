"""The metrics of several labels ranked together, whose answers have a field for each label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.kinds import Answers, Kind, LabelKind
from giuria_data_schema.kinds.joint import JointKind
from giuria_scorer.metrics.base import Metric, Scorer, Statistics
from giuria_scorer.metrics.sets import EXACT_MATCH

METRICS = [EXACT_MATCH]

Find = Callable[[Kind], Metric]
"""Gives the metric named after `mean:` or `joint:`, for the kind of one label or of the combinations."""
# Runs of these kinds hardly ever match the gold exactly.
_CONTINUOUS = ("number", "distribution")


def names(kind: JointKind, names_of: Callable[[Kind], list[str]], own: Sequence[str]) -> list[str]:
    """The kind's `own` names, with the means and joint forms of those that `names_of` gives for a kind."""
    first, *others = map(names_of, kind.parts.values())
    shared = set(first).intersection(*others)
    means = [f"mean:{name}" for name in first if name in shared]
    if any(part.name in _CONTINUOUS for part in kind.parts.values()):
        return [*means, *own]
    joint = names_of(combined_kind(kind)) if kind.combinations else []
    return [*own, *means, *(f"joint:{name}" for name in joint)]


def combined_kind(kind: JointKind) -> LabelKind:
    """The label whose classes are the allowed combinations.

    With a track's `classes`, averages run over the combinations in which no label has a value left out.
    """
    parts = kind.parts.values()
    averaged = [
        name
        for name, codes in zip(kind.combination_names, kind.combinations, strict=True)
        if kind.averaged
        and all(
            part.values[at] in (part.averaged or part.values) for part, at in zip(parts, codes, strict=True)
        )
    ]
    return LabelKind(kind.combination_names, averaged=tuple(averaged))


def over_combinations(kind: JointKind, find: Find) -> Metric:
    """A label's metric on the combinations. A run's forbidden combination is of no class, and so wrong."""
    combined = combined_kind(kind)
    if not combined.values or (kind.averaged and not combined.averaged):
        raise refuse(
            "unknown-metric",
            Message("A joint metric needs plain labels, with some but not too many combinations to average."),
            Message("Choose exact_match, or mean:METRIC."),
        )
    codes = kind.combination_codes

    def adapted(metric: Metric) -> dict[str, Any]:
        def weighted(_: Kind, gold: Answers, run: Answers) -> Scorer:
            return metric.scorer(combined, codes(gold), codes(run))

        return {
            "statistics": lambda _, gold, run: metric.statistics(combined, codes(gold), codes(run)),
            "value": metric.value,
            "weighted": None if metric.additive else weighted,
        }

    def fit(_: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        if (codes(gold) == len(combined.values)).any():
            raise refuse(
                "forbidden-gold",
                Message("The gold has a combination of labels that the constraints forbid."),
                Message("Correct the gold or the constraints."),
            )
        return adapted(metric.fitted(combined, codes(gold), counts))

    metric = find(combined)
    return replace(metric, **adapted(metric), fit=fit, notes=lambda kind, run: [])


def over_labels(kind: JointKind, find: Find) -> Metric:
    """The mean of a metric over the labels."""
    metrics = {label: find(part) for label, part in kind.parts.items()}

    def fit(_: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        fitted = {
            label: metrics[label].fitted(part, gold[label], counts) for label, part in kind.parts.items()
        }
        return (
            _additive_mean(kind, fitted, gold[:1]) if additive else {"weighted": _weighted_mean(kind, fitted)}
        )

    def notes(_: Kind, run: Answers) -> list[Message]:
        return [
            Message("%(key)s: %(cause)s", key=quoted([label]), cause=note)
            for label, part in kind.parts.items()
            for note in metrics[label].notes(part, run[label])
        ]

    first, additive = next(iter(metrics.values())), all(metric.additive for metric in metrics.values())
    return Metric(
        first.name,
        first.title,
        higher_is_better=first.higher_is_better,
        bounds=first.bounds,
        needs_every_class=first.needs_every_class,
        weighted=None if additive else _weighted_mean(kind, metrics),
        fit=fit,
        is_defined=lambda _, gold: all(
            metrics[label].is_defined(part, gold[label]) for label, part in kind.parts.items()
        ),
        notes=notes,
        slow=any(metric.slow for metric in metrics.values()),
        version=first.version,
    )


def _additive_mean(kind: JointKind, metrics: Mapping[str, Metric], example: Answers) -> dict[str, Any]:
    """`statistics`, which sets those of the labels side by side, and `value`. `example` is any answer."""

    def of_labels(gold: Answers, run: Answers) -> list[Statistics]:
        return [
            metrics[label].statistics(part, gold[label], run[label]) for label, part in kind.parts.items()
        ]

    *starts, width = np.cumsum([0, *(part.shape[1] for part in of_labels(example, example))]).tolist()

    def statistics(_: Kind, gold: Answers, run: Answers) -> Statistics:
        parts = of_labels(gold, run)
        return Statistics(
            np.concatenate([part.items for part in parts]),
            np.concatenate([part.columns + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.values for part in parts]),
            (len(gold), width),
        )

    def value(totals: np.ndarray) -> np.ndarray:
        parts = zip(metrics.values(), np.split(totals, starts[1:]), strict=True)
        return np.mean([metric.value(part) for metric, part in parts], axis=0)

    return {"statistics": statistics, "value": value}


def _weighted_mean(
    kind: JointKind, metrics: Mapping[str, Metric]
) -> Callable[[Kind, Answers, Answers], Scorer]:
    def weighted(_: Kind, gold: Answers, run: Answers) -> Scorer:
        scorers = [metrics[label].scorer(part, gold[label], run[label]) for label, part in kind.parts.items()]
        return lambda weights: np.mean([scorer(weights) for scorer in scorers], axis=0)

    return weighted


COMBINED = {"mean": over_labels, "joint": over_combinations}
"""By the prefix of a metric's name."""
