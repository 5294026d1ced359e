"""The details of a score: what a report shows beyond the metric's value. Here, scores by class.

A detail is plain data, so that the site can word it in its reader's language. Those of the other kinds of
answer are in `kind_details`, and their figures are imported only to draw, to keep start-up short.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from giuria_data_schema.errors import Translate
from giuria_data_schema.kinds import Answers, Kind
from giuria_scorer.metrics import label as label_metrics
from giuria_scorer.reports.tables import Cell, ResultColumn, ResultTable, Row, decimal

# With more classes, a column for each would fit no screen or page.
MOST_LABEL_COLUMNS = 20
UNREADABLE = "(unreadable)"
"""The column of a confusion matrix for answers that are no label, under `invalid: wrong`."""

Measure = tuple[str, str, Any]
"""A class or value (or nothing), the name of a measure, and its number."""


class Detail(ABC):
    """One table or figure about a run."""

    type: ClassVar[str]
    """What sort of detail it is, in JSON and for a page's template."""
    discloses_items: ClassVar[bool] = False
    """Whether single items' gold can be read from it, so that a team may see it only once the gold is out.

    The others hold totals over many items, as a confusion matrix does.
    """
    has_chart: ClassVar[bool] = True
    label: str
    """In a track with several labels, the one that it is about. Empty if it is about the whole answer."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Its numbers, unrounded, as data for JSON."""

    def tables(self) -> list[ResultTable]:
        return []

    def measures(self) -> Iterator[Measure]:
        """Its numbers one by one, for CSV."""
        return iter(())

    def chart(self, translate: Translate = str) -> Any:
        """Its figure as an Altair chart, if it `has_chart`, with the words translated."""
        raise TypeError(f"A detail of the type {self.type} has no figure.")


@dataclass(frozen=True)
class ClassScore:
    """One class's scores. `support` is its number of items, or of spans, in the gold."""

    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class ClassScores(Detail):
    """Precision, recall and F1 by class, with the confusion matrix where an item has one class."""

    type = "classes"
    label: str
    of: str
    """What the classes are: `label`, `combination` (of labels), `value` (of a set) or `type` (of span)."""
    classes: dict[str, ClassScore]
    """Spans without types have one class, whose name is empty."""
    confusion: dict[str, dict[str, int]] | None = None
    """Items by gold class, then by predicted class. Answers that are no class follow, if there are any."""
    averaged: tuple[str, ...] = ()
    """The classes that averages run over, unless these are all of them."""

    @property
    def predicted(self) -> list[str]:
        """The columns of the confusion matrix."""
        return list(next(iter(self.confusion.values()))) if self.confusion else []

    @property
    def counts(self) -> np.ndarray:
        """The confusion matrix as an array [gold class, predicted class]."""
        return np.array([list(row.values()) for row in (self.confusion or {}).values()])

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {"classes": {name: asdict(scores) for name, scores in self.classes.items()}}
        if self.confusion:
            data["confusion"] = {name: dict(row) for name, row in self.confusion.items()}
        return data

    def measures(self) -> Iterator[Measure]:
        for name, scores in self.classes.items():
            yield from ((name, measure, value) for measure, value in asdict(scores).items())
            if self.confusion:
                yield from ((name, f"predicted:{other}", n) for other, n in self.confusion[name].items())

    def tables(self) -> list[ResultTable]:
        heading = {"label": "Gold label", "combination": "Gold labels", "value": "Value", "type": "Type"}
        support = "Gold spans" if self.of == "type" else "Support"
        shown = self.predicted if len(self.classes) <= MOST_LABEL_COLUMNS else []
        # A combination's name is too long for a column, so its row is numbered.
        numbers = {name: f"({at})" for at, name in enumerate(self.classes, 1) if self.of == "combination"}
        columns = [
            ResultColumn(heading[self.of], numeric=False),
            *map(ResultColumn, ("Precision", "Recall", "F1", support)),
            *(ResultColumn(numbers.get(name, name), group="Predicted as") for name in shown),
        ]
        confusion = self.confusion or {}
        rows: list[Row] = [
            [
                f"{numbers.get(name, '')} {name or 'All spans'}",
                *map(decimal, (scores.precision, scores.recall, scores.f1)),
                f"{scores.support:,}",
                *(Cell(f"{confusion[name][other]:,}", bold=other == name) for other in shown),
            ]
            for name, scores in self.classes.items()
        ]
        sentences = [
            "The confusion matrix is in the JSON and CSV." * bool(confusion and not shown),
            "A span is right only if it is exactly one of the gold's." * (self.of == "type"),
            f"Averages run over {', '.join(self.averaged)}." * bool(self.averaged),
        ]
        return [ResultTable(columns, [rows], " ".join(filter(None, sentences)), self.label)]

    def chart(self, translate: Translate = str) -> Any:
        from giuria_scorer.reports import detail_figures, figures

        if self.confusion:
            return figures.confusion_chart(self.classes, self.counts, self.predicted, translate)
        return detail_figures.class_chart(self.classes, self.of == "type", translate)


def class_scores(names: Sequence[str], totals: np.ndarray) -> dict[str, ClassScore]:
    """Each class's scores, from totals laid out as those of `label.class_counts`."""
    figures = (measure(totals).tolist() for measure in (label_metrics.precision, label_metrics.recall))
    support = label_metrics.class_totals(totals).support.round().astype(int).tolist()
    scores = map(ClassScore, *figures, label_metrics.f1(totals).tolist(), support)
    return dict(zip(names, scores, strict=True))


def confusion_scores(
    label: str, of: str, kind: Kind, others: Sequence[str], gold: Answers, run: Answers, counts: np.ndarray
) -> ClassScores:
    """The detail for pairs of class codes that occur `counts` times.

    `others` names the codes after the kind's values, which only a run has.
    """
    names = [*kind.values, *others]
    matrix = np.zeros((len(kind.values), len(names)), np.int64)
    np.add.at(matrix, (gold, run), counts)
    kept = np.flatnonzero((np.arange(len(names)) < len(kind.values)) | matrix.any(0))
    columns = [names[at] for at in kept]
    rows = (dict(zip(columns, row, strict=True)) for row in matrix[:, kept].tolist())
    classes = class_scores(kind.values, label_metrics.class_counts(kind, gold, run).totals(counts))
    return ClassScores(label, of, classes, dict(zip(kind.values, rows, strict=True)), kind.averaged)


def label_scores(label: str, kind: Kind, gold: Answers, run: Answers, counts: np.ndarray) -> ClassScores:
    """The detail for plain labels, from pairs of answers that occur `counts` times."""
    return confusion_scores(label, "label", kind, [kind.absent or "", UNREADABLE], gold, run, counts)
