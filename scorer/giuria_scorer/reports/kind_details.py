"""The details that suit each kind of answer other than a plain label.

Each function takes distinct pairs of a gold and a run answer, and `counts`, the number of items of each.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from giuria_data_schema.errors import Translate
from giuria_data_schema.kinds import Answers, Kind, LabelKind
from giuria_data_schema.kinds.joint import JointKind
from giuria_scorer.metrics import default_metric, find_metric, metric_title
from giuria_scorer.reports.details import (
    ClassScores,
    Detail,
    Measure,
    class_scores,
    confusion_scores,
    label_scores,
)
from giuria_scorer.reports.tables import ResultColumn, ResultTable, Row, decimal

NOT_ALLOWED = "(not allowed)"
"""The column of a joint confusion matrix for forbidden combinations and unreadable labels."""
MOST_COMBINATIONS = 100
CALIBRATION_BINS = 10
FEWEST_IN_BIN = 20
"""The mean of a smaller bin would be noise, and would come close to telling single items' gold."""
SCATTER_CELLS = 60


@dataclass(frozen=True)
class LabelScores(Detail):
    """Each of several labels scored alone."""

    type = "labels"
    has_chart = False
    scores: dict[str, dict[str, float]]
    """By label, then by the name of a metric. Labels of different kinds have different metrics."""
    label: str = ""

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for scores in self.scores.values() for name in scores))

    def to_dict(self) -> dict[str, Any]:
        return {"scores": {label: dict(scores) for label, scores in self.scores.items()}}

    def measures(self) -> Iterator[Measure]:
        return ((label, *score) for label, scores in self.scores.items() for score in scores.items())

    def tables(self) -> list[ResultTable]:
        columns = [
            ResultColumn("Label", numeric=False),
            *(ResultColumn(metric_title(m)) for m in self.metrics),
        ]
        rows: list[Row] = [
            [label, *(decimal(scores.get(name)) for name in self.metrics)]
            for label, scores in self.scores.items()
        ]
        return [ResultTable(columns, [rows])]


@dataclass(frozen=True)
class NumberSummary(Detail):
    """The mean and the standard deviation, over the items, of the gold's numbers and of the run's."""

    type = "numbers"
    has_chart = False
    label: str
    gold_mean: float
    gold_deviation: float
    run_mean: float
    run_deviation: float

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "label"}

    def measures(self) -> Iterator[Measure]:
        return (("", *measure) for measure in self.to_dict().items())

    def tables(self) -> list[ResultTable]:
        columns = [ResultColumn("Numbers", numeric=False), ResultColumn("Mean"), ResultColumn("Std. dev.")]
        rows: list[Row] = [
            ["Gold", decimal(self.gold_mean), decimal(self.gold_deviation)],
            ["Predicted", decimal(self.run_mean), decimal(self.run_deviation)],
        ]
        return [ResultTable(columns, [rows], title=self.label)]


@dataclass(frozen=True, eq=False)
class Scatter(Detail):
    """The gold's numbers against the run's, as arrays [pair]. It is only a figure."""

    type = "scatter"
    discloses_items = True
    label: str
    gold: np.ndarray = field(repr=False)
    run: np.ndarray = field(repr=False)
    counts: np.ndarray = field(repr=False)

    def points(self) -> list[tuple[float, float, int]]:
        """The mean gold, the mean prediction and the items of each occupied cell of a grid over the pairs."""
        cells = np.zeros(len(self.counts), np.intp)
        for side in (self.gold, self.run):
            steps = (side - side.min()) / (np.ptp(side) or 1) * SCATTER_CELLS
            cells = cells * (SCATTER_CELLS + 1) + steps.astype(np.intp)
        items = np.bincount(cells, self.counts)
        used = np.flatnonzero(items)
        gold, run = (
            np.bincount(cells, side * self.counts)[used] / items[used] for side in (self.gold, self.run)
        )
        return list(zip(gold.tolist(), run.tolist(), items[used].astype(int).tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {}

    def chart(self, translate: Translate = str) -> Any:
        from giuria_scorer.reports.detail_figures import scatter_chart

        return scatter_chart(self.points(), translate)


class Bin(NamedTuple):
    """Items with similar predictions: their mean predicted and gold probability, and their number."""

    predicted: float
    gold: float
    items: int


@dataclass(frozen=True)
class ValueCalibration:
    """One value's mean probability in the gold and in the run, and their mean absolute difference."""

    gold_mean: float
    run_mean: float
    mae: float
    bins: tuple[Bin, ...]
    """In ascending order of prediction."""


@dataclass(frozen=True)
class Calibration(Detail):
    """How the predicted probability of each value of a distribution compares with the gold's."""

    type = "calibration"
    label: str
    values: dict[str, ValueCalibration]

    def to_dict(self) -> dict[str, Any]:
        return {
            "values": {
                name: asdict(value) | {"bins": [one._asdict() for one in value.bins]}
                for name, value in self.values.items()
            }
        }

    def measures(self) -> Iterator[Measure]:
        for name, value in self.values.items():
            yield from ((name, key, number) for key, number in vars(value).items() if key != "bins")

    def tables(self) -> list[ResultTable]:
        columns = [
            ResultColumn("Value", numeric=False),
            *(ResultColumn(title, group="Mean probability") for title in ("Gold", "Predicted")),
            ResultColumn("MAE"),
        ]
        rows: list[Row] = [
            [name, *map(decimal, (value.gold_mean, value.run_mean, value.mae))]
            for name, value in self.values.items()
        ]
        return [ResultTable(columns, [rows], title=self.label)]

    def chart(self, translate: Translate = str) -> Any:
        from giuria_scorer.reports.detail_figures import calibration_chart

        curves = {name: value.bins for name, value in self.values.items()}
        # Of two values, each one's curve mirrors the other's.
        return calibration_chart(dict(list(curves.items())[len(curves) == 2 :]), translate)


def _bins(gold: np.ndarray, run: np.ndarray, counts: np.ndarray) -> tuple[Bin, ...]:
    """Bins of about equal size. Equal predictions share one, and none is small unless it is the only one."""
    order = np.argsort(run)
    predictions, running = run[order], np.cumsum(counts[order])
    total = int(running[-1])
    ends = np.flatnonzero(np.diff(predictions)) + 1
    below = running[ends - 1]
    starts, taken = [0], 0
    for share in range(1, CALIBRATION_BINS):
        target = total * share / CALIBRATION_BINS
        at = int(np.searchsorted(below, target, "right"))
        # Many equal predictions may straddle the target: then both ends of their stretch start a bin.
        for end in range(max(at - 1, 0), min(at + 1, len(ends))):
            room = below[end] - taken >= max(FEWEST_IN_BIN, total / CALIBRATION_BINS / 2)
            if room and total - below[end] >= FEWEST_IN_BIN:
                starts.append(int(ends[end]))
                taken = below[end]
    items = np.add.reduceat(counts[order], starts)
    means = (np.add.reduceat((side * counts)[order], starts) / items for side in (run, gold))
    return tuple(map(Bin, *(side.tolist() for side in means), items.tolist()))


def _labels(label: str, kind: Kind, gold: Answers, run: Answers, counts: np.ndarray) -> list[Detail]:
    return [label_scores(label, kind, gold, run, counts)]


def _by_class(of: str, metric: str) -> Callable[..., list[Detail]]:
    """The details of a kind whose `metric` has statistics laid out as those of `label.class_counts`."""

    def details(label: str, kind: Kind, gold: Answers, run: Answers, counts: np.ndarray) -> list[Detail]:
        whole = replace(kind, averaged=())
        totals = find_metric(metric, whole).statistics(whole, gold, run).totals(counts)
        return [ClassScores(label, of, class_scores(kind.values or [""], totals), averaged=kind.averaged)]

    return details


def _numbers(label: str, kind: Kind, gold: Answers, run: Answers, counts: np.ndarray) -> list[Detail]:
    moments = []
    for side in (gold, run):
        mean = np.average(side, weights=counts)
        moments += [float(mean), float(np.sqrt(np.average((side - mean) ** 2, weights=counts)))]
    return [NumberSummary(label, *moments), Scatter(label, gold, run, counts)]


def _distributions(label: str, kind: Kind, gold: Answers, run: Answers, counts: np.ndarray) -> list[Detail]:
    values = {}
    for name, right, given in zip(kind.values, gold.T, run.T, strict=True):
        means = (float(side @ counts / counts.sum()) for side in (right, given, np.abs(right - given)))
        values[name] = ValueCalibration(next(means), next(means), next(means), _bins(right, given, counts))
    return [Calibration(label, values)]


_DETAILS: dict[str, Callable[..., list[Detail]]] = {
    "label": _labels,
    "set": _by_class("value", "micro_f1"),
    "spans": _by_class("type", "span_f1"),
    "tags": _by_class("type", "span_f1"),
    "number": _numbers,
    "distribution": _distributions,
}


def _several_labels(
    kind: JointKind, gold: Answers, run: Answers, counts: np.ndarray, metrics: Sequence[str]
) -> list[Detail]:
    """Each label's scores, the confusion matrix of their combinations, and then each label's own details."""
    means = [name.removeprefix("mean:") for name in metrics if name.startswith("mean:")]
    scores: dict[str, dict[str, float]] = {}
    own: list[Detail] = []
    for label, part in kind.parts.items():
        pairs = part, gold[label], run[label], counts
        scores[label] = {
            name: find_metric(name, part).score(*pairs) for name in means or [default_metric(part)]
        }
        own += _DETAILS[part.name](label, *pairs)
    together: list[Detail] = []
    if 0 < len(kind.combinations) <= MOST_COMBINATIONS:
        right, given = kind.combination_codes(gold), kind.combination_codes(run)
        allowed = right < len(kind.combinations)
        pairs = LabelKind(kind.combination_names), right[allowed], given[allowed], counts[allowed]
        together.append(confusion_scores("", "combination", pairs[0], [NOT_ALLOWED], *pairs[1:]))
    return [LabelScores(scores), *together, *own]


def details_of(
    kind: Kind, gold: Answers, run: Answers, counts: np.ndarray, metrics: Sequence[str]
) -> list[Detail]:
    """The details for answers of any kind. Several labels are each scored by the means among `metrics`."""
    if kind.name == JointKind.name:
        return _several_labels(cast(JointKind, kind), gold, run, counts, metrics)
    return _DETAILS[kind.name]("", kind, gold, run, counts)
