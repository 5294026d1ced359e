"""Rules that relate one part of task.yaml to another, checked once every value is valid by itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from ..errors import Message, Refusal, excerpt, quoted
from ..kinds.spelling import label_key, match_label
from .metric_names import metric_names
from .spec import SPEC_FILE, TaskSpec

_Flaws = Iterator[tuple[tuple[str, ...], str, Message, Message | None]]


def spec_flaws(spec: TaskSpec) -> _Flaws:
    """Yields each broken rule as (the path of its key in task.yaml, problem code, cause, fix)."""
    for rules in (_label_flaws, _track_flaws, _phase_flaws, _name_flaws):
        yield from rules(spec)


def _undeclared(name: str, known: Mapping[str, object] | list[str]) -> tuple[str, Message, Message]:
    cause = Message("“%(name)s” is not declared.", name=excerpt(name))
    return "undeclared", cause, Message("Use one of %(names)s.", names=quoted(known))


def _label_flaws(spec: TaskSpec) -> _Flaws:
    for name, label in spec.labels.items():
        if len(set(map(label_key, label.values))) < len(label.values):
            cause = Message("Two values are the same, or differ only in letter case or number format.")
            yield ("labels", name, "values"), "repeated-value", cause, None
        if label.names and len(label.names) != len(label.values):
            cause = Message("There must be one name for each value.")
            yield ("labels", name, "names"), "names-and-values", cause, None
        key = ("labels", name, "constraints")
        for rule in label.constraints:
            if sum(map(bool, (rule.exactly_when, rule.when, rule.only_when))) != 1:
                cause = Message("A constraint needs exactly one of exactly_when, when and only_when.")
                yield key, "bad-constraint", cause, None
            for other, value in [(name, rule.value), *rule.condition.items()]:
                if other not in spec.labels:
                    yield key, *_undeclared(other, spec.labels)
                elif match_label(value, spec.labels[other].values) is None:
                    yield key, *_undeclared(value, spec.labels[other].values)


def _track_flaws(spec: TaskSpec) -> _Flaws:
    for name, track in spec.tracks.items():
        if track.label not in spec.labels:
            yield ("tracks", name, "label"), *_undeclared(track.label, spec.labels)
            continue
        metrics = metric_names(spec.labels[track.label].answer_kind)
        if track.metric not in metrics:
            yield ("tracks", name, "metric"), *_undeclared(track.metric, metrics)
        if spec.columns.run and not {spec.columns.id, track.label} <= set(spec.columns.run):
            cause = Message("The list must hold %(names)s.", names=quoted([spec.columns.id, track.label]))
            yield ("columns", "run"), "run-columns", cause, None


def _phase_flaws(spec: TaskSpec) -> _Flaws:
    splits = list(dict.fromkeys(split for _, split, _ in spec.splits()))
    for name, phase in spec.phases.items():
        if phase.split not in splits:
            yield ("phases", name, "split"), *_undeclared(phase.split, splits)
        try:
            opens, closes = spec.window(name)
        except Refusal as refusal:
            problem = refusal.problems[0]
            yield ("phases", name), problem.code, problem.cause, problem.fix
            continue
        if opens and closes and closes <= opens:
            yield ("phases", name), "closes-first", Message("The phase must close after it opens."), None


def _name_flaws(spec: TaskSpec) -> _Flaws:
    # Windows and macOS would hold these names and paths in one file.
    groups = {
        "tracks": set(spec.tracks),
        "phases": set(spec.phases),
        "labels": [*spec.labels, spec.columns.id, spec.columns.text],
        "splits": {split for _, split, _ in spec.splits()},
        "paths": [*spec.paths(), SPEC_FILE],
    }
    for group, names in groups.items():
        repeated = sorted(name for name, count in Counter(map(str.casefold, names)).items() if count > 1)
        if repeated:
            cause = Message("%(names)s is used for two things, letter case aside.", names=quoted(repeated))
            yield (group,), "repeated-name", cause, Message("Rename one of them.")
    for path in sorted(spec.public_paths() & spec.gold_paths()):
        cause = Message("%(path)s is a gold file, and participants would get it.", path=path)
        yield ("tracks",), "gold-exposed", cause, Message("Give participants a file without the labels.")
