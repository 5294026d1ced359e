"""What a labelled corpus holds: each layer's distribution, and how the layers co-occur."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from giuria_data_schema.errors import Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.tables.reading import Source, read_table
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, named_column
from giuria_scorer.inputs.label_layers import encode_layer
from giuria_scorer.judgments.columns.items import item_column
from giuria_scorer.judgments.columns.missing import missing_marks
from giuria_scorer.judgments.columns.names import annotator_column, is_bookkeeping
from giuria_scorer.judgments.columns.profile import TableProfile, titled_columns
from giuria_scorer.judgments.layers.counting import (
    Overlap,
    cross_layers,
    label_counts,
    label_shares,
)
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, ColumnRoles
from giuria_scorer.judgments.scheme import Scheme, voted_labels
from giuria_scorer.reports.report import Records, Report
from giuria_scorer.reports.tables import MISSING, ResultColumn, ResultTable


@dataclass(frozen=True)
class LayerSummary(Report):
    """The labels of a corpus. `counts[layer][label]` and `crossed[a][label of a][b][label of b]` count items.

    `overlaps` reduces `crossed` to whether an item has each layer or not.
    """

    items: int
    counts: Mapping[str, Mapping[str, int]]
    overlaps: tuple[Overlap, ...]
    crossed: Mapping[str, Mapping[str, Mapping[str, Mapping[str, int]]]]
    read: ColumnRoles

    def shares(self, layer: str) -> dict[str, float]:
        """Each label's share of the items that have a label on this layer."""
        return label_shares(self.counts[layer])

    def to_dict(self) -> dict[str, Any]:
        return {
            "items": self.items,
            "layers": {
                name: {"counts": dict(c), "shares": self.shares(name)} for name, c in self.counts.items()
            },
            "cooccurrence": [asdict(overlap) for overlap in self.overlaps],
            "crossed": self.crossed,
            "read": self.read.to_dict(),
        }

    def records(self) -> Records:
        return ("layer", "label", "items", "share"), [
            (layer, label, self.counts[layer][label], share)
            for layer in self.counts
            for label, share in self.shares(layer).items()
        ]

    def tables(self) -> list[ResultTable]:
        labels = [
            [
                [layer, label, f"{counts[label]:,}", f"{share:.2%}"]
                for label, share in self.shares(layer).items()
            ]
            for layer, counts in self.counts.items()
        ]
        columns = [
            ResultColumn("Layer", False),
            ResultColumn("Label", False),
            ResultColumn("Items"),
            ResultColumn("Share"),
        ]
        tables = [ResultTable(columns, labels, f"Labels of {self.items:,} items.")]
        if self.overlaps:
            share = {(o.given, o.layer): f"{o.share:.2%}" for o in self.overlaps if o.share is not None}
            names = list(dict.fromkeys(overlap.given for overlap in self.overlaps))
            rows = [[given, *(share.get((given, layer), MISSING) for layer in names)] for given in names]
            caption = "Of the items that have the row's layer, the share that also have the column's."
            tables.append(
                ResultTable([ResultColumn("Given", False), *map(ResultColumn, names)], [rows], caption)
            )
        return tables

    def chart(self) -> Any:
        # Altair is slow to import, and most calls draw nothing.
        from giuria_scorer.judgments.layers.chart import layers_chart

        return layers_chart(self.counts, self.overlaps)

    def footer(self) -> list[str]:
        return self.read.lines()


def summarise_layers(
    source: Source, *, name: str | None = None, layers: Sequence[str] = (), scheme: Scheme | None = None
) -> LayerSummary:
    """Count the labels of a table with one row an item and one column a layer, and how they co-occur.

    `layers` names the columns to read, and `scheme` declares their labels. `name` is the file's name in
    messages.
    """
    table = read_table(source, name=name)
    scheme = voted_labels(scheme or {})
    item = item_column(table)
    # A table of labels alone has no ids to leave out.
    has_ids = 2 * len(set(table.column(item))) > len(table) and not find_name([item], scheme)
    if (who := annotator_column(table.header)) and not layers and len(set(table.column(item))) < len(table):
        cause = Message(
            "The items repeat, with annotators in “%(name)s”: these are judgments.", name=excerpt(who)
        )
        raise refuse("not-gold", cause, Message("Build the gold from them first."), source=table.name)
    candidates = [column for column in titled_columns(table) if column != item or not has_ids]
    columns = [named_column(table, layer) for layer in layers] or _label_columns(table, candidates, scheme)
    if not columns:
        raise refuse(
            "no-labels",
            Message("None of the columns %(columns)s holds labels.", columns=quoted(table.header)),
            Message("Name the columns that hold labels."),
            source=table.name,
        )
    coded = []
    for column in dict.fromkeys(columns):
        declared = find_name([column], scheme)
        values = scheme[declared].allowed if declared else ()
        marks = missing_marks(set(table.column(column)), values, ())
        cells = ["" if cell in marks else cell for cell in table.column(column)]
        try:
            coded.append(encode_layer(declared or column, cells, table.line, declared=values))
        except Refusal as refusal:
            raise Refusal(*refusal.problems, source=table.name) from None

    crossed, overlaps = cross_layers(coded)
    unused = tuple(column for column in candidates if column not in columns)
    read_as = ColumnRoles("labels", item if has_ids else None, None, tuple(columns), unused, file=table.name)
    counts = {layer.name: label_counts(layer) for layer in coded}
    return LayerSummary(len(table), counts, tuple(overlaps), crossed, read_as)


def _label_columns(table: Table, candidates: Sequence[str], known: Collection[str]) -> list[str]:
    """The candidates that are `known` layers; failing that `label`; failing that all that hold labels."""
    if found := [column for column in candidates if find_name(known, [column])]:
        return found
    if single := find_name([SINGLE_LAYER], candidates):
        return [single]
    profile = TableProfile(table)
    return [column for column in candidates if not is_bookkeeping(column) and profile.holds_labels(column)]
