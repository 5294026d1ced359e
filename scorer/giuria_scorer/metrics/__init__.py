"""Metrics: one module for each kind of answer, and the one registry in which they are looked up by name."""

from collections.abc import Iterator
from dataclasses import replace

from giuria_data_schema.errors import Message, Refusal, refuse
from giuria_data_schema.kinds import Kind, LabelKind
from giuria_data_schema.kinds.spelling import match_label
from giuria_scorer.metrics import label
from giuria_scorer.metrics.base import Metric, Statistics

METRICS: dict[str, list[Metric]] = {LabelKind.name: label.METRICS}
"""By the name of their kind. Metrics that share a name across kinds must share its title and direction."""

__all__ = [
    "METRICS",
    "Metric",
    "Statistics",
    "declared_metric",
    "direction_note",
    "find_metric",
    "metric_names",
    "metric_patterns",
    "metric_title",
]


def metric_names(kind: Kind) -> list[str]:
    """Every name by which a track of this kind can rank, with one for each class of a per-class metric."""
    return [
        name
        for metric in METRICS[kind.name]
        for name in (
            [f"{metric.name}:{value}" for value in kind.values] if metric.per_class else [metric.name]
        )
    ]


def metric_patterns() -> list[str]:
    """The names of all metrics, as help texts list them."""
    return list(dict.fromkeys(metric.name + ":LABEL" * metric.per_class for metric in _all_metrics()))


def declared_metric(name: str) -> Metric:
    """The declaration behind a name, for its direction and bounds. To score, use `find_metric`."""
    for metric in _all_metrics():
        if _is_named(metric, name):
            return metric
    raise _unknown(name)


def metric_title(name: str) -> str:
    """The metric's name in a table or on an axis."""
    metric = declared_metric(name)
    return metric.title.format(name.partition(":")[2]) if metric.per_class else metric.title


def direction_note(name: str) -> str:
    """A sentence for captions if lower scores are better, and otherwise the empty string."""
    return "" if declared_metric(name).higher_is_better else "Lower is better."


def find_metric(name: str, kind: Kind) -> Metric:
    """The metric of this name for answers of this kind. Refuses an unknown metric or class.

    For a name such as `f1:hate`, the metric returned gives that one class's value.
    """
    metric = next((metric for metric in METRICS[kind.name] if _is_named(metric, name)), None)
    if metric is None:
        raise _unknown(name)
    if not metric.per_class:
        return metric
    index = match_label(name.partition(":")[2], kind.values)
    if index is None:
        raise refuse(
            "unknown-metric-label",
            Message("The metric %(metric)s names a label that the gold does not have.", metric=name),
            Message("The labels are %(labels)s.", labels=", ".join(kind.values)),
        )
    return replace(
        metric,
        name=name,
        title=metric_title(name),
        value=lambda totals: metric.value(totals)[index],
        per_class=False,
    )


def _all_metrics() -> Iterator[Metric]:
    return (metric for metrics in METRICS.values() for metric in metrics)


def _is_named(metric: Metric, name: str) -> bool:
    stem, _, value = name.partition(":")
    return (stem == metric.name and bool(value)) if metric.per_class else name == metric.name


def _unknown(name: str) -> Refusal:
    return refuse(
        "unknown-metric",
        Message("There is no metric called %(metric)s.", metric=name),
        Message("Choose one of %(metrics)s.", metrics=", ".join(metric_patterns())),
    )
