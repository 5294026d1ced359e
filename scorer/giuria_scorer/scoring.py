"""One run's score, with its classes, confusion matrix and slices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from giuria_data_schema.slices import slice_codes
from giuria_scorer import metrics
from giuria_scorer.metrics import Margins, metric_function, metric_title
from giuria_scorer.report import Readings, Records, Report, make_signature
from giuria_scorer.tables import Cell, Column, ResultTable, Row, decimal

if TYPE_CHECKING:
    from giuria_data_schema.gold import Gold

# With more classes, a column for each would fit no screen or page.
LABEL_COLUMNS = 20


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class SliceScore:
    """The items that share a value of a gold column. Only accuracy makes sense where they lack a class."""

    items: int
    support: dict[str, int]
    accuracy: float
    macro_f1: float | None
    score: float | None


@dataclass(frozen=True)
class Score(Report):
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
    read: Readings | None = field(default=None, compare=False)
    """How the files were read, if the score comes from files."""

    @property
    def counts(self) -> np.ndarray:
        return np.array([list(row.values()) for row in self.confusion.values()])

    def with_interval(self, *, resamples: int = 10_000, seed: int = 0) -> "Score":
        from giuria_scorer.intervals import bootstrap_settings, interval

        labels = list(self.classes)
        return replace(
            self,
            interval=interval(self.counts, labels, self.metric, resamples=resamples, seed=seed),
            signature=make_signature(self.metric, labels, self.items, **bootstrap_settings(resamples, seed)),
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
        from giuria_scorer.figures import confusion_chart

        return confusion_chart(self)

    def records(self) -> Records:
        """One figure a row, since classes, confusions and slices have no columns in common."""
        rows: list[tuple[Any, ...]] = [
            ("", "", "", name, value) for name, value in {**self._figures(), "items": self.items}.items()
        ]
        if self.interval:
            rows += [("", "", "", "low", self.interval[0]), ("", "", "", "high", self.interval[1])]
        for label, scores in self.classes.items():
            rows += [("", "", label, name, value) for name, value in asdict(scores).items()]
            rows += [("", "", label, f"predicted:{other}", n) for other, n in self.confusion[label].items()]
        for column, parts in self.slices.items():
            for value, part in parts.items():
                figures = {**self._figures(part), "items": part.items}
                rows += [(column, value, "", name, figure) for name, figure in figures.items()]
                rows += [(column, value, label, "support", n) for label, n in part.support.items()]
        return ("column", "slice", "label", "measure", "value"), rows

    def tables(self) -> list[ResultTable]:
        slices = [self._slice_table(column, parts) for column, parts in self.slices.items()]
        return [self._summary_table(), self._class_table(), *slices]

    def _figures(self, part: SliceScore | None = None) -> dict[str, float | None]:
        source = part or self
        return {self.metric: source.score, "macro_f1": source.macro_f1, "accuracy": source.accuracy}

    def _summary_table(self) -> ResultTable:
        figures = {metric_title(name): decimal(value, 6) for name, value in self._figures().items()}
        if self.interval:
            title = metric_title(self.metric)
            figures = {title: figures[title], "95% interval": interval_text(self.interval, 6)} | figures
        figures["Items"] = f"{self.items:,}"
        return ResultTable([Column(title) for title in figures], [[list(figures.values())]])

    def _class_table(self) -> ResultTable:
        columns = [
            Column("Gold label", numeric=False),
            *map(Column, ("Precision", "Recall", "F1", "Support")),
        ]
        shown = self._label_columns()
        columns += [Column(label, group="Predicted as") for label in shown]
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
        return list(self.classes) if len(self.classes) <= LABEL_COLUMNS else []

    def _slice_table(self, column: str, parts: Mapping[str, SliceScore]) -> ResultTable:
        figures = {value: self._figures(part) for value, part in parts.items()}
        shown = [name for name in self._figures() if any(row[name] is not None for row in figures.values())]
        columns = [
            Column(column, numeric=False),
            *(Column(metric_title(name)) for name in shown),
            Column("Items"),
            *(Column(label, group="Support") for label in self._label_columns()),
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


def interval_text(interval: Sequence[float], digits: int = 4) -> str:
    return f"[{decimal(interval[0], digits)}, {decimal(interval[1], digits)}]"


def score_counts(counts: Any, labels: Sequence[str], metric: str = "macro_f1") -> Score:
    """Score a confusion matrix, [gold, predicted], over the declared labels."""
    counts = np.asarray(counts)
    margins = metrics.margins(counts)
    columns = metrics.precision(margins), metrics.recall(margins), metrics.f1(margins), counts.sum(1)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return Score(
        metric=metric,
        score=float(metric_function(metric, labels)(margins)),
        macro_f1=float(metrics.macro_f1(margins)),
        accuracy=float(metrics.accuracy(margins)),
        items=int(counts.sum()),
        classes={label: ClassScore(*row) for label, row in zip(labels, rows, strict=True)},
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
        signature=make_signature(metric, labels, int(counts.sum())),
    )


def score_codes(
    gold: "Gold", predicted: np.ndarray, metric: str = "macro_f1", by: Sequence[str] = ()
) -> Score:
    """Score predictions that are aligned to the gold's items, broken down by the gold columns `by`."""
    labels = gold.items.labels
    score = score_counts(metrics.confusion(gold.codes, predicted, len(labels)), labels, metric)
    return replace(score, slices={column: slice_scores(gold, predicted, metric, column) for column in by})


def slice_scores(gold: "Gold", predicted: np.ndarray, metric: str, column: str) -> dict[str, SliceScore]:
    labels, scored = gold.items.labels, gold.codes >= 0
    names, places = slice_codes(gold.columns[column])
    slices = places[scored]
    true, given = gold.codes[scored].astype(np.intp), predicted[scored].astype(np.intp)

    def count(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        counts = np.bincount(codes * len(names) + slices, weights, len(labels) * len(names))
        return counts.reshape(len(labels), -1).astype(np.float64)

    margins = Margins(count(true, true == given), count(true), count(given))
    function = metric_function(metric, labels)
    scores, macro_f1, accuracy = (f(margins).tolist() for f in (function, metrics.macro_f1, metrics.accuracy))
    return {
        value: SliceScore(
            items=sum(support),
            support=dict(zip(labels, support, strict=True)),
            accuracy=accuracy[at],
            macro_f1=macro_f1[at] if all(support) else None,
            score=scores[at] if all(support) or function is metrics.accuracy else None,
        )
        for at, (value, support) in enumerate(zip(names, margins.support.T.astype(int).tolist(), strict=True))
        if any(support)
    }
