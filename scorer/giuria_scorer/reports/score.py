"""One run's score, with its classes, confusion matrix and slices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from giuria_data_schema.gold.items import Gold
from giuria_data_schema.gold.slices import slice_codes
from giuria_data_schema.kinds import Answers, LabelKind
from giuria_scorer.metrics import Metric, find_metric, metric_title
from giuria_scorer.metrics import label as label_metrics
from giuria_scorer.reports.report import FileReadings, Records, Report, make_signature
from giuria_scorer.reports.tables import Cell, ResultColumn, ResultTable, Row, decimal, interval_text
from giuria_scorer.stats.bootstrap import RESAMPLES, bootstrap_settings
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.tally import Tally, scored_indices, tally_indices, tally_run

# With more classes, a column for each would fit no screen or page.
MOST_LABEL_COLUMNS = 20


@dataclass(frozen=True)
class ClassScore:
    """One class's scores. `support` is its number of items in the gold."""

    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class SliceScore:
    """Scores on the items that share a value of a gold column. `support` counts them by gold class.

    If they lack a class, `macro_f1` is None, and so is `score` for a metric that needs every class.
    """

    items: int
    support: dict[str, int]
    accuracy: float
    macro_f1: float | None
    score: float | None


@dataclass(frozen=True)
class Score(Report):
    """One run's result on `items` scored items. `score` is the value of the metric named by `metric`."""

    metric: str
    score: float
    macro_f1: float
    accuracy: float
    items: int
    classes: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]]
    """Items by gold label, then by predicted label."""
    signature: str
    slices: dict[str, dict[str, SliceScore]] = field(default_factory=dict)
    """By column, then by value."""
    interval: tuple[float, float] | None = None
    """Set by `with_interval`."""
    read: FileReadings | None = field(default=None, compare=False)
    """How the files were read, if the score comes from files."""

    @property
    def counts(self) -> np.ndarray:
        """The confusion matrix as an array [gold class, predicted class]."""
        return np.array([list(row.values()) for row in self.confusion.values()])

    def with_interval(self, *, resamples: int = RESAMPLES, seed: int = 0) -> "Score":
        """A copy with the score's 95% bootstrap interval, and with its settings in the signature."""
        kind, counts = LabelKind(tuple(self.classes)), self.counts
        gold, run = counts.nonzero()
        tally = Tally(kind, np.arange(len(counts)), gold, run, counts[gold, run])
        return replace(
            self,
            interval=interval(tally, find_metric(self.metric, kind), resamples=resamples, seed=seed),
            signature=make_signature(
                self.metric, kind.values, self.items, **bootstrap_settings(resamples, seed)
            ),
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "classes": {label: asdict(scores) for label, scores in self.classes.items()},
            "confusion": {label: dict(row) for label, row in self.confusion.items()},
            "slices": {
                column: {value: asdict(part) for value, part in parts.items()}
                for column, parts in self.slices.items()
            },
            "interval": self.interval and list(self.interval),
            "read": self.read and self.read.to_dict(),
        }

    def chart(self) -> Any:
        # Imported here to keep the figures out of `giuria score`'s start-up.
        from giuria_scorer.reports.figures import confusion_chart

        return confusion_chart(self.classes, self.counts)

    def footer(self) -> list[str]:
        return [*(self.read.lines() if self.read else ()), self.signature]

    def records(self) -> Records:
        """One value a row, since classes, confusions and slices have no columns in common."""
        rows: list[tuple[Any, ...]] = [
            ("", "", "", name, value) for name, value in {**self._scores(), "items": self.items}.items()
        ]
        if self.interval:
            rows += [("", "", "", "low", self.interval[0]), ("", "", "", "high", self.interval[1])]
        for label, scores in self.classes.items():
            rows += [("", "", label, name, value) for name, value in asdict(scores).items()]
            rows += [("", "", label, f"predicted:{other}", n) for other, n in self.confusion[label].items()]
        for column, parts in self.slices.items():
            for value, part in parts.items():
                figures = {**self._scores(part), "items": part.items}
                rows += [(column, value, "", name, figure) for name, figure in figures.items()]
                rows += [(column, value, label, "support", n) for label, n in part.support.items()]
        return ("column", "slice", "label", "measure", "value"), rows

    def tables(self) -> list[ResultTable]:
        slices = [self._slice_table(column, parts) for column, parts in self.slices.items()]
        return [self._summary_table(), self._class_table(), *slices]

    def _scores(self, part: SliceScore | None = None) -> dict[str, float | None]:
        """The metric, macro-F1 and accuracy by name, of the whole run or of one slice."""
        source = part or self
        return {self.metric: source.score, "macro_f1": source.macro_f1, "accuracy": source.accuracy}

    def _summary_table(self) -> ResultTable:
        figures = {metric_title(name): decimal(value, 6) for name, value in self._scores().items()}
        if self.interval:
            title = metric_title(self.metric)
            figures = {title: figures[title], "95% interval": interval_text(self.interval, 6)} | figures
        figures["Items"] = f"{self.items:,}"
        return ResultTable([ResultColumn(title) for title in figures], [[list(figures.values())]])

    def _class_table(self) -> ResultTable:
        columns = [
            ResultColumn("Gold label", numeric=False),
            *map(ResultColumn, ("Precision", "Recall", "F1", "Support")),
        ]
        shown = self._label_columns()
        columns += [ResultColumn(label, group="Predicted as") for label in shown]
        rows: list[Row] = [
            [
                label,
                *map(decimal, (scores.precision, scores.recall, scores.f1)),
                f"{scores.support:,}",
                *(Cell(f"{self.confusion[label][other]:,}", bold=other == label) for other in shown),
            ]
            for label, scores in self.classes.items()
        ]
        return ResultTable(columns, [rows], "" if shown else "The confusion matrix is in the JSON and CSV.")

    def _label_columns(self) -> list[str]:
        """The classes that get a column each: all, or none if they are too many."""
        return list(self.classes) if len(self.classes) <= MOST_LABEL_COLUMNS else []

    def _slice_table(self, column: str, parts: Mapping[str, SliceScore]) -> ResultTable:
        figures = {value: self._scores(part) for value, part in parts.items()}
        shown = [name for name in self._scores() if any(row[name] is not None for row in figures.values())]
        columns = [
            ResultColumn(column, numeric=False),
            *(ResultColumn(metric_title(name)) for name in shown),
            ResultColumn("Items"),
            *(ResultColumn(label, group="Support") for label in self._label_columns()),
        ]
        rows = [
            [
                value or "(blank)",
                *(decimal(figures[value][name]) for name in shown),
                f"{part.items:,}",
                *(f"{part.support[label]:,}" for label in self._label_columns()),
            ]
            for value, part in parts.items()
        ]
        lacking = any(part.macro_f1 is None for part in parts.values())
        return ResultTable(columns, [rows], "A slice that lacks a class has no macro-F1." * lacking)


def score_answers(gold: Gold, run: Answers, metric: str = "macro_f1", by: Sequence[str] = ()) -> Score:
    """Score a run's answers, given in the order of the gold's items, and by the gold columns `by`."""
    kind, tally = gold.items.kind, tally_run(gold, run)
    ranking_metric, labels, items = find_metric(metric, kind), kind.values, int(tally.counts.sum())
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    confusion[tally.gold, tally.run] = tally.counts
    totals = label_metrics.class_counts(kind, tally.gold, tally.run).totals(tally.counts)
    precision, recall = label_metrics.precision(totals).tolist(), label_metrics.recall(totals).tolist()
    f1, support = label_metrics.f1(totals).tolist(), confusion.sum(1).tolist()
    return Score(
        metric=metric,
        score=tally.score(ranking_metric),
        macro_f1=float(label_metrics.macro_f1(totals)),
        accuracy=float(label_metrics.accuracy(totals)),
        items=items,
        classes=dict(zip(labels, map(ClassScore, precision, recall, f1, support), strict=True)),
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, confusion.tolist(), strict=True)
        },
        signature=make_signature(metric, labels, items),
        slices={column: slice_scores(gold, run, ranking_metric, column) for column in by},
    )


def slice_scores(gold: Gold, run: Answers, metric: Metric, column: str) -> dict[str, SliceScore]:
    """The run's scores for each value of a gold column that has scored items."""
    kind, (names, slice_of_item) = gold.items.kind, slice_codes(gold.columns[column])
    distinct, (gold_indices, run_indices) = scored_indices(gold, run)
    tally = tally_indices(kind, distinct, gold_indices, run_indices)
    # Equal items of one slice are merged.
    keys = tally.pair_of(gold_indices, run_indices) * len(names) + slice_of_item[gold.scored]
    keys, counts = np.unique(keys, return_counts=True)
    pairs, slices = np.divmod(keys, len(names))
    answers = distinct[tally.gold[pairs]], distinct[tally.run[pairs]]
    metric_totals = metric.statistics(kind, *answers).totals_by_group(counts, slices, len(names))
    totals = label_metrics.class_counts(kind, *answers).totals_by_group(counts, slices, len(names))
    scores = metric.value(metric_totals).tolist()
    macro_f1, accuracy = label_metrics.macro_f1(totals).tolist(), label_metrics.accuracy(totals).tolist()
    supports = label_metrics.class_totals(totals).support.T.astype(int).tolist()
    return {
        name: SliceScore(
            items=sum(support),
            support=dict(zip(kind.values, support, strict=True)),
            accuracy=accuracy[at],
            macro_f1=macro_f1[at] if all(support) else None,
            score=scores[at] if all(support) or not metric.needs_every_class else None,
        )
        for at, (name, support) in enumerate(zip(names, supports, strict=True))
        if any(support)
    }
