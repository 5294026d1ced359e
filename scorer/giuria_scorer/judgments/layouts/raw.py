"""The judgments of a table before their labels are encoded, and the columns that they came from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from giuria_data_schema.errors import Message, excerpt, quoted

SINGLE_LAYER = "label"
JudgmentLayout = Literal["long", "wide", "packed", "counts", "files", "labels"]


@dataclass(frozen=True)
class NamedColumns:
    """The columns that the caller has named. The others are found."""

    item: str | None = None
    annotator: str | None = None
    annotators: Sequence[str] = ()
    layers: Sequence[str] = ()
    votes: str | None = None
    counts: Sequence[str] = ()
    known: Collection[str] = ()
    """The layers of the scheme."""
    extra: Collection[str] = ()
    """Names of columns to read beside the layers, if they are there."""


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns of a file gave its items, annotators and labels."""

    layout: JudgmentLayout
    item: str | None
    """None if the items are numbered by their rows."""
    annotator: str | None
    """The column of the annotators' names, if there is one."""
    labels: tuple[str, ...]
    unused: tuple[str, ...] = ()
    export: str | None = None
    """The tool that wrote the file."""
    file: str = ""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"labels": list(self.labels), "unused": list(self.unused)}

    def lines(self) -> list[str]:
        """What a report prints below its tables."""
        return [str(self.summary)]

    @property
    def summary(self) -> Message:
        labels, who = quoted(self.labels), excerpt(self.annotator or "")
        layouts = {
            "long": Message(
                "one row a judgment, with annotators in “%(who)s” and labels in %(labels)s",
                who=who,
                labels=labels,
            ),
            "wide": Message("one column an annotator: %(labels)s", labels=labels),
            "packed": Message("all of an item's votes in one cell of %(labels)s", labels=labels),
            "counts": Message("counts of the votes for %(labels)s", labels=labels),
            "files": Message("one file an annotator, with labels in %(labels)s", labels=labels),
            "labels": Message("one row an item, with labels in %(labels)s", labels=labels),
        }
        layout = layouts[self.layout]
        if self.layout == "long" and self.annotator is None:
            layout = Message("one row a vote, with no annotators and labels in %(labels)s", labels=labels)
        if self.export:
            layout = Message("an export of %(tool)s, %(layout)s", tool=self.export, layout=layout)
        if self.item is None:
            return Message("Read as %(layout)s. The items are numbered by their rows.", layout=layout)
        return Message(
            "Read as %(layout)s. The items are in “%(item)s”.", layout=layout, item=excerpt(self.item)
        )


@dataclass(frozen=True)
class RawJudgments:
    """One entry for each judgment or empty cell, as text. Every sequence is [entry], and `lines` has their
    lines.
    """

    read_as: ColumnRoles
    items: Sequence[str]
    annotators: Sequence[str]
    layers: dict[str, Sequence[str]]
    lines: np.ndarray
    anonymous: bool = False
    """The file does not say who voted, so `annotators` only numbers each item's votes."""
    notes: tuple[Message, ...] = ()
    answers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Layer -> item -> right label, for the test questions that the file itself marks."""
    texts: tuple[Sequence[str], Sequence[str]] = ((), ())
    """Ids and their texts, if the file has texts."""

    def line(self, entry: int) -> int:
        return int(self.lines[entry])
