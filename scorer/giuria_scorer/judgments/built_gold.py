"""The result of building gold: the settled labels, the disputes, and the report on both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from giuria_data_schema.errors import Message
from giuria_data_schema.tables.writing import csv_text
from giuria_scorer.judgments.distributions import Shares
from giuria_scorer.judgments.layouts.raw import ColumnRoles
from giuria_scorer.judgments.reliability import (
    Reliability,
)
from giuria_scorer.reports.report import Records, Report
from giuria_scorer.reports.tables import MISSING, ResultColumn, ResultTable

Decisions = Mapping[tuple[str, str], str]
"""(item, layer) -> label. The layer `off_topic` takes `no` or `yes`, and `yes` leaves any item out."""
DisputeKind = Literal["tie", "constraint", "unjudged"]
DISPUTES_SHOWN = 20


@dataclass(frozen=True)
class Dispute:
    """One layer of one item that needs a decision. `votes` has every label that the decision may take."""

    item: str
    layer: str
    kind: DisputeKind
    reason: Message
    votes: Mapping[str, int]

    @property
    def tally(self) -> str:
        """The votes as text, such as `yes × 2, no × 2`."""
        return ", ".join(f"{label} × {count}" for label, count in self.votes.items() if count)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"reason": str(self.reason), "votes": dict(self.votes)}


@dataclass(frozen=True)
class BuiltGold(Report):
    """`labels` maps each settled item to its cell on each of `layers`: a label, or a distribution as JSON.

    The other items are in `disputes` or `off_topic`.
    """

    item_column: str
    layers: tuple[str, ...]
    labels: Mapping[str, tuple[str, ...]]
    disputes: tuple[Dispute, ...]
    off_topic: tuple[str, ...]
    annotators: tuple[Reliability, ...]
    decisions: Decisions
    notes: tuple[Message, ...]
    read: ColumnRoles
    distributions: Mapping[str, Mapping[str, Shares]] = field(default_factory=dict)
    """Layer -> settled item -> shares, for the layers whose gold is a distribution."""

    @property
    def unsettled(self) -> tuple[str, ...]:
        """The items that have a dispute, each once."""
        return tuple(dict.fromkeys(dispute.item for dispute in self.disputes))

    def mean_shares(self, layer: str) -> dict[str, float]:
        """Each label's mean share over the settled items, on a layer of `distributions`."""
        rows = list(self.distributions[layer].values())
        return {label: sum(row[label] for row in rows) / len(rows) for label in (rows[0] if rows else ())}

    def to_csv(self) -> str:
        """The gold file: a row for each settled item."""
        rows = ((item, *labels) for item, labels in self.labels.items())
        return csv_text((self.item_column, *self.layers), rows)

    def to_dict(self) -> dict[str, Any]:
        return {
            "layers": list(self.layers),
            "kinds": {
                layer: "distribution" if layer in self.distributions else "label" for layer in self.layers
            },
            "items": len(self.labels),
            "unsettled": len(self.unsettled),
            "off_topic": list(self.off_topic),
            "decisions": len(self.decisions),
            "dropped_annotators": [annotator.name for annotator in self.annotators if not annotator.kept],
            "annotators": [annotator.to_dict() for annotator in self.annotators],
            "disputes": [dispute.to_dict() for dispute in self.disputes],
            "read": self.read.to_dict(),
            "notes": [str(note) for note in self.notes],
        }

    def footer(self) -> list[str]:
        return self.read.lines()

    def records(self) -> Records:
        return ("item", "layer", "reason", "votes"), [
            (dispute.item, dispute.layer, str(dispute.reason), dispute.tally) for dispute in self.disputes
        ]

    def tables(self) -> list[ResultTable]:
        counts = [f"{len(items):,}" for items in (self.labels, self.off_topic, self.unsettled)]
        tables = [
            ResultTable(
                [ResultColumn("In the gold"), ResultColumn("Off topic"), ResultColumn("To adjudicate")],
                [[counts]],
            )
        ]
        if any(one.answered for one in self.annotators):
            rows = [
                [
                    one.name,
                    f"{one.correct} of {one.answered}",
                    MISSING if one.accuracy is None else f"{one.accuracy:.1%}",
                    "kept" if one.kept else "dropped",
                ]
                for one in self.annotators
            ]
            columns = [
                ResultColumn("Annotator", False),
                ResultColumn("Right"),
                ResultColumn("Share"),
                ResultColumn("Verdict", False),
            ]
            tables.append(ResultTable(columns, [rows], "Test questions."))
        if self.disputes:
            header, disputes = self.records()
            first = list(disputes)[:DISPUTES_SHOWN]
            caption = f"To adjudicate: {len(first)} of {len(self.disputes):,} disputes."
            tables.append(
                ResultTable([ResultColumn(name.title(), False) for name in header], [first], caption)
            )
        return tables
