"""The metrics and classes that a track's form offers."""

from collections.abc import Iterable
from itertools import groupby

from giuria_data_schema.kinds import Kind
from giuria_data_schema.kinds.joint import JointKind
from giuria_data_schema.task.spec import TaskSpec
from giuria_scorer.metrics import declared_metric, metric_names, metric_title, plugin_names

MOST_BOXES = 60
"""A list of more checkboxes leaves out those that name a class. task.yaml can still set them."""


def ranked_metrics(spec: TaskSpec, track: str | None) -> dict[str, str]:
    """Titles by name, of the metrics for any one label of the task and for labels of one kind together."""
    kinds = [label.answer_kind for label in spec.labels.values()]
    together = (list(group) for _, group in groupby(sorted(kinds, key=_name), _name))
    pairs = [JointKind(parts={"a": group[0], "b": group[1]}) for group in together if len(group) > 1]
    names = [name for kind in (*kinds, *map(spec.kind_of, spec.tracks), *pairs) for name in _suited(kind)]
    return _titles([*names, *([spec.tracks[track].metric] if track else [])])


def further_metrics(spec: TaskSpec, track: str) -> dict[str, str]:
    """Titles by name, of the track's further metrics and the others that suit its answers."""
    names = [name for name in _suited(spec.kind_of(track)) if name != spec.tracks[track].metric]
    if len(names) > MOST_BOXES:
        names = [name for name in names if not declared_metric(name).per_class]
    return _titles([*spec.tracks[track].also, *names])


def averaged_classes(spec: TaskSpec, track: str) -> list[str]:
    """The track's `classes`, and the other values of its labels that averages can run over."""
    kinds = spec.kind_of(track).by_label("").values()
    values = [value for kind in kinds if "classes" in kind.keys for value in kind.values]
    return list(dict.fromkeys([*(values if len(values) <= MOST_BOXES else ()), *spec.tracks[track].classes]))


def _name(kind: Kind) -> str:
    return kind.name


def _suited(kind: Kind) -> list[str]:
    return [*metric_names(kind), *plugin_names(kind)]


def _titles(names: Iterable[str]) -> dict[str, str]:
    return {name: metric_title(name) for name in names}
