"""Finds organisers' own metrics among the entry points, and guards every call into them."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, Problem
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics.base import Metric, MetricFailure, Scorer, Statistics

GROUP = "giuria.metrics"
# A score may pass its declared bounds by this much, through rounding.
_SLACK = 1e-6
_remembered: dict[str, Metric] = {}


def plugin(name: str) -> Metric | None:
    """The installed plug-in of this name, or None. Raises `MetricFailure` if it is broken, or if it is
    remembered but missing.
    """
    if name in _installed():
        return _load(name)
    if name in _remembered:
        cause = Message("The metric %(metric)s is a plug-in that is not installed.", metric=name)
        fix = Message("Install %(package)s beside Giuria, and restart.", package=_remembered[name].version)
        raise MetricFailure(Problem("metric-missing", cause, fix))
    return None


def declaration(name: str) -> Metric | None:
    """The plug-in, or what is remembered of it if it is missing or broken."""
    try:
        return plugin(name)
    except MetricFailure:
        if name in _remembered:
            return _remembered[name]
        raise


def working_plugins() -> list[Metric]:
    """The installed plug-ins that load, by name."""
    found = []
    for name in sorted(_installed()):
        with suppress(MetricFailure):
            found.append(_load(name))
    return found


def remember(record: Mapping[str, Any]) -> None:
    """Keep a stored plug-in's name, title, direction and version."""
    fields = {field: record[field] for field in ("name", "title", "higher_is_better", "version")}
    _remembered[record["name"]] = Metric(**fields, bounds=(-np.inf, np.inf))


def is_remembered(name: str) -> bool:
    return name in _remembered


def forget() -> None:
    """Drop all that is known of plug-ins, as a restart does."""
    _installed.cache_clear()
    _load.cache_clear()
    _remembered.clear()


@cache
def _installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry_point in entry_points(group=GROUP):
        if ":" not in entry_point.name:
            found.setdefault(entry_point.name, []).append(entry_point)
    return found


def _version(entry_point: EntryPoint) -> str:
    return f"{entry_point.dist.name}-{entry_point.dist.version}" if entry_point.dist else entry_point.module


@cache
def _load(name: str) -> Metric:
    entry_point, *others = _installed()[name]
    if others:
        packages = ", ".join(sorted(map(_version, _installed()[name])))
        raise _failure(name, Message("Several packages declare it: %(packages)s.", packages=packages))
    with _failures_of(name):
        metric = entry_point.load()
    if not isinstance(metric, Metric) or metric.per_class:
        raise _failure(name, Message("Its entry point is not made with item_metric or weighted_metric."))
    return _guarded(replace(metric, name=name, version=_version(entry_point)))


def _guarded(metric: Metric) -> Metric:
    """The same metric, which raises `MetricFailure` where it would raise, or give anything but a score."""

    def called(function: Callable[..., Any], *arguments: Any) -> Any:
        # Copies, because the gold is shared between requests.
        copies = [one.copy() if isinstance(one, np.ndarray) else one for one in arguments]
        with _failures_of(metric.name):
            return function(*copies)

    def checked(scores: Any, shape: tuple[int, ...], bounds: tuple[float, float]) -> np.ndarray:
        scores = np.asarray(scores)
        if scores.dtype.kind not in "biuf" or scores.shape != shape or not np.isfinite(scores).all():
            raise _failure(metric.name, Message("It returned something other than a finite number."))
        if (scores < bounds[0] - _SLACK).any() or (scores > bounds[1] + _SLACK).any():
            raise _failure(metric.name, Message("It returned a score outside its declared bounds."))
        return scores

    def statistics(kind: Kind, gold: Answers, run: Answers) -> Statistics:
        found = called(lambda *answers: Statistics(*metric.statistics(kind, *answers)), gold, run)
        checked(found.values, found.items.shape, (-np.inf, np.inf))
        return found

    def value(totals: np.ndarray) -> np.ndarray:
        return checked(called(metric.value, totals), totals.shape[1:], metric.bounds)

    def weighted(kind: Kind, gold: Answers, run: Answers) -> Scorer:
        scorer = called(metric.scorer, kind, gold, run)
        return lambda weights: checked(called(scorer, weights), weights.shape[1:], metric.bounds)

    def fit(kind: Kind, gold: Answers, counts: np.ndarray) -> dict[str, Any]:
        fitted = _guarded(replace(called(metric.fitted, kind, gold, counts), fit=None))
        return {"statistics": fitted.statistics, "value": fitted.value, "weighted": fitted.weighted}

    return replace(
        metric,
        statistics=statistics,
        value=value,
        weighted=None if metric.additive else weighted,
        fit=fit if metric.fit else None,
    )


@contextmanager
def _failures_of(name: str) -> Iterator[None]:
    """Turn whatever a plug-in raises into a `MetricFailure`, without its text, which could quote the gold."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = (str(Path(__file__).parent), "<")
        theirs = [f for f in frames if not f.filename.startswith(ours) and "importlib" not in f.filename]
        place = f" ({Path(theirs[0].filename).name}:{theirs[0].lineno})" if theirs else ""
        raise _failure(name, Message("It raised %(error)s.", error=type(error).__name__ + place)) from error


def _failure(name: str, reason: Message) -> MetricFailure:
    cause = Message("The plug-in metric %(metric)s failed. %(reason)s", metric=name, reason=reason)
    return MetricFailure(Problem("metric-failed", cause, Message("The plug-in must be repaired.")))
