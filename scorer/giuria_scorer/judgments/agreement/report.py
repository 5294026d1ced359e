"""The report of `giuria agreement`, as tables, data and a chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from giuria_data_schema.errors import Message
from giuria_scorer.judgments.agreement.coefficients import (
    Estimate,
)
from giuria_scorer.judgments.agreement.results import (
    LayerAgreement,
    estimates_dict,
)
from giuria_scorer.judgments.layouts.raw import ColumnRoles
from giuria_scorer.reports.report import Records, Report
from giuria_scorer.reports.tables import MISSING, ResultColumn, ResultTable, decimal

COEFFICIENTS = {
    "cohen_kappa": "Cohen's κ",
    "fleiss_kappa": "Fleiss' κ",
    "krippendorff_alpha": "Krippendorff's α",
}


@dataclass(frozen=True)
class Agreement(Report):
    """The agreement on every layer, with the settings of its intervals."""

    layers: tuple[LayerAgreement, ...]
    resamples: int
    seed: int
    notes: tuple[Message, ...]
    read: ColumnRoles

    def to_dict(self) -> dict[str, Any]:
        """Every layer under `layers`, and the first one's coefficients at the top as well."""
        return {
            "layer": self.layers[0].name,
            **estimates_dict(self.layers[0].estimates),
            "layers": {layer.name: layer.to_dict() for layer in self.layers},
            "resamples": self.resamples,
            "seed": self.seed,
            "read": self.read.to_dict(),
            "notes": [str(note) for note in self.notes],
        }

    def tables(self) -> list[ResultTable]:
        coefficients = [ResultColumn(title) for title in ("Agreement", *COEFFICIENTS.values())]
        layers = [
            [
                layer.name,
                "ordinal" if layer.ordered else "nominal",
                f"{layer.items:,}",
                str(len(layer.annotators) or MISSING),
                *_cells(layer.estimates),
            ]
            for layer in self.layers
        ]
        annotators = [
            [
                [
                    layer.name,
                    one.name,
                    f"{one.items:,}",
                    *_cells(one.estimates),
                    decimal(one.alpha_without, 3),
                ]
                for one in layer.annotators
            ]
            for layer in self.layers
        ]
        name, items = ResultColumn("Layer", False), ResultColumn("Items")
        tables = [
            ResultTable(
                [name, ResultColumn("Level", False), items, ResultColumn("Annotators"), *coefficients],
                [layers],
                "Agreement on each layer, with 95% intervals. Cohen's κ needs two annotators, and Fleiss' κ "
                "as many judgments on every item.",
            ),
            ResultTable(
                [name, ResultColumn("Annotator", False), items, *coefficients, ResultColumn("α without")],
                annotators,
                "Each annotator against the others, and the layer's α without them.",
            ),
        ]
        return tables if any(annotators) else tables[:1]

    def records(self) -> Records:
        scopes = []
        for layer in self.layers:
            scopes.append((layer.name, "", layer.items, layer.estimates))
            scopes += [(layer.name, one.name, one.items, one.estimates) for one in layer.annotators]
        return ("layer", "annotator", "items", "coefficient", "value", "low", "high"), [
            (layer, name, items, coefficient, each.value, *(each.interval or (None, None)))
            for layer, name, items, estimates in scopes
            for coefficient, each in estimates.items()
        ]

    def chart(self) -> Any:
        # Altair is slow to import, and most calls draw nothing.
        from giuria_scorer.judgments.agreement.chart import agreement_chart

        return agreement_chart(self.layers)

    def footer(self) -> list[str]:
        return self.read.lines()


def _cells(estimates: Mapping[str, Estimate]) -> list[str]:
    """A table's cells for the observed agreement and for each coefficient with its interval."""
    observed = estimates["observed_agreement"].value
    cells = [MISSING if observed is None else f"{observed:.1%}"]
    for each in map(estimates.__getitem__, COEFFICIENTS):
        ends = ", ".join(decimal(end, 3) for end in each.interval or ())
        cells.append(decimal(each.value, 3) + (f" [{ends}]" if ends else ""))
    return cells
