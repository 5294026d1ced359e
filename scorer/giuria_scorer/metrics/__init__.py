"""Metrics: one module for each kind of answer, and the one registry in which they are looked up by name.

A kind's module is imported when its metrics are first needed, and installed plug-ins are looked for only
when a name is not built in. So scoring plain labels starts quickly.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from giuria_data_schema.errors import Message, Problem, Refusal, excerpt, refuse
from giuria_data_schema.kinds import Answers, Kind
from giuria_data_schema.kinds.spelling import match_label
from giuria_scorer.metrics.base import Metric, MetricFailure, Statistics

__all__ = [
    "METRICS",
    "Metric",
    "MetricFailure",
    "Statistics",
    "canonical_name",
    "check_metric",
    "declared_metric",
    "default_metric",
    "direction_note",
    "find_metric",
    "gold_problems",
    "metric_names",
    "metric_notes",
    "metric_patterns",
    "metric_title",
    "plugin_names",
    "plugin_records",
    "remember_plugins",
]

MODULES = {
    "label": "label",
    "set": "sets",
    "distribution": "distribution",
    "number": "number",
    "spans": "spans",
    "tags": "tags",
    "joint": "joint",
}
"""The module that declares each kind's metrics, by the kind's name."""
# With more classes, the interval of a metric with statistics for each class would hold up an upload.
MOST_QUICK_CLASSES = 30
_PREFIXES = {"mean": "Mean", "joint": "Joint"}


class _Registry(dict[str, list[Metric]]):
    def __missing__(self, kind_name: str) -> list[Metric]:
        return _module(MODULES[kind_name]).METRICS


METRICS = _Registry()
"""By the name of their kind. Metrics that share a name across kinds must share its title and direction."""


def metric_names(kind: Kind) -> list[str]:
    """Every built-in name by which a track of this kind can rank, with one for each class of `f1`."""
    names = [
        name
        for metric in METRICS[kind.name]
        if metric.suits(kind)
        for name in (
            [f"{metric.name}:{value}" for value in kind.values] if metric.per_class else [metric.name]
        )
    ]
    return _module("joint").names(kind, metric_names, names) if kind.name == "joint" else names


def plugin_names(kind: Kind) -> list[str]:
    """The names by which installed plug-ins can rank a track of this kind. Broken ones are left out."""
    found = _module("plugin_loading").working_plugins()
    names = [metric.name for metric in found if metric.suits(kind) and not _built_in(metric.name)]
    return _module("joint").names(kind, plugin_names, names) if kind.name == "joint" else names


def default_metric(kind: Kind) -> str:
    """The name of the metric that ranks a track which names none."""
    return metric_names(kind)[0]


def metric_patterns() -> list[str]:
    """The names of all built-in metrics, as help texts list them."""
    names = dict.fromkeys(metric.name + ":LABEL" * metric.per_class for metric in _all_metrics())
    return [*names, *(f"{prefix}:METRIC" for prefix in _PREFIXES)]


def canonical_name(typed: str) -> str:
    """The name that a user means, such as `macro_f1` for `Macro-F1`. Refuses an unknown metric."""
    stem, colon, rest = typed.partition(":")
    stem = stem.lower().replace("-", "_")
    if stem in _PREFIXES and rest:
        return f"{stem}:{canonical_name(rest)}"
    return stem + colon + rest if _built_in(stem + colon + rest) else declared_metric(typed).name


def declared_metric(name: str) -> Metric:
    """The declaration behind a name, for its direction and bounds. To score, use `find_metric`."""
    prefix, inner = _split(name)
    metric = _built_in(inner) or _module("plugin_loading").declaration(inner)
    if metric is None:
        raise _unknown(name, metric_patterns())
    return replace(metric, name=name, title=f"{_PREFIXES[prefix]} {metric.title}") if prefix else metric


def metric_title(name: str) -> str:
    """The metric's name in a table or on an axis."""
    metric = declared_metric(name)
    return metric.title.format(_split(name)[1].partition(":")[2]) if metric.per_class else metric.title


def direction_note(name: str) -> str:
    """A sentence for captions if lower scores are better, and otherwise the empty string."""
    return "" if declared_metric(name).higher_is_better else "Lower is better."


def find_metric(name: str, kind: Kind, gold: Answers | None = None) -> Metric:
    """The metric of this name for answers of this kind. Refuses an unknown metric or class.

    For a name such as `f1:hate`, the metric returned gives that one class's value. `gold` holds the scored
    answers. Only callers of the metric's own `statistics` need it: scores, intervals and tests fit the
    metric to their gold themselves.
    """
    metric = _find(name, kind)
    return metric if gold is None else metric.fitted(kind, gold)


def check_metric(name: str, kind: Kind) -> None:
    """Refuse a name by which a track of this kind cannot rank. A remembered plug-in may be missing."""
    try:
        _find(name, kind)
    except MetricFailure:
        if not _module("plugin_loading").is_remembered(_split(name)[1]):
            raise


def gold_problems(name: str, kind: Kind, gold: Answers) -> list[Problem]:
    """Why the metric cannot score runs against these scored answers. It is tried on the perfect run."""
    try:
        metric = _find(name, kind)
        metric.score(kind, gold, gold)
    except Refusal as refusal:
        return list(refusal.problems)
    if metric.is_defined(kind, gold):
        return []
    cause = Message(
        "The metric %(metric)s is undefined, because the gold's answers do not vary.", metric=name
    )
    return [Problem("undefined-metric", cause, Message("Correct the gold, or choose another metric."))]


def metric_notes(name: str, kind: Kind, run: Answers) -> list[Message]:
    """The metric's remarks on a run's answers. They never depend on the gold."""
    return _find(name, kind).notes(kind, run)


def plugin_records(names: Iterable[str]) -> list[dict[str, Any]]:
    """What boards and tables need to know of the plug-ins among these metrics, in a form to store as JSON."""
    inner = dict.fromkeys(_split(name)[1] for name in names)
    plugins = [declared_metric(name) for name in inner if not _built_in(name)]
    fields = "name", "title", "higher_is_better", "version"
    return [{field: getattr(metric, field) for field in fields} for metric in plugins]


def remember_plugins(records: Iterable[Mapping[str, Any]]) -> None:
    """Keep stored `plugin_records`, so that their titles and directions are known without the plug-ins."""
    for record in records:
        _module("plugin_loading").remember(record)


def _find(name: str, kind: Kind) -> Metric:
    prefix, inner = _split(name)
    if prefix and kind.name == "joint":
        metric = _module("joint").COMBINED[prefix](kind, lambda part: _find(inner, part))
        return replace(metric, name=name, title=f"{_PREFIXES[prefix]} {metric.title}")
    metric = next((metric for metric in METRICS[kind.name] if _is_named(metric, name)), None)
    if metric is None and not prefix and not _built_in(name):
        metric = _module("plugin_loading").plugin(name)
        if metric is None:
            raise _unknown(name, _choices(kind))
    if metric is None or not metric.suits(kind):
        raise refuse(
            "unknown-metric",
            Message("The metric %(metric)s does not suit answers of this kind.", metric=excerpt(name)),
            Message("Choose one of %(metrics)s.", metrics=", ".join(_choices(kind))),
        )
    if len(kind.values) > MOST_QUICK_CLASSES:
        metric = replace(metric, slow=True)
    return _of_one_class(metric, name, kind) if metric.per_class else metric


def _of_one_class(metric: Metric, name: str, kind: Kind) -> Metric:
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


def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


def _split(name: str) -> tuple[str, str]:
    """The prefix `mean` or `joint`, or the empty string, and the rest of the name."""
    prefix, _, rest = name.partition(":")
    return (prefix, rest) if prefix in _PREFIXES and rest else ("", name)


def _all_metrics() -> Iterator[Metric]:
    return (metric for kind_name in MODULES for metric in METRICS[kind_name])


def _built_in(name: str) -> Metric | None:
    return next((metric for metric in _all_metrics() if _is_named(metric, name)), None)


def _is_named(metric: Metric, name: str) -> bool:
    stem, _, value = name.partition(":")
    return (stem == metric.name and bool(value)) if metric.per_class else name == metric.name


def _choices(kind: Kind) -> list[str]:
    """The kind's built-in names, with one pattern in place of those that name a class."""
    names = [name.partition("f1:") for name in metric_names(kind)]
    return list(dict.fromkeys(stem + per_class + "LABEL" * bool(per_class) for stem, per_class, _ in names))


def _unknown(name: str, choices: Iterable[str]) -> Refusal:
    return refuse(
        "unknown-metric",
        Message("There is no metric called %(metric)s.", metric=excerpt(name)),
        Message("Choose one of %(metrics)s.", metrics=", ".join(choices)),
    )
