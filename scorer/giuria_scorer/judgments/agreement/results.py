"""The agreement on one layer: overall, for each annotator, and for each pair of annotators."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from giuria_scorer.judgments.agreement.coefficients import (
    Estimate,
)


@dataclass(frozen=True)
class AnnotatorAgreement:
    """One annotator against the others, on the `items` that someone else judged too."""

    name: str
    judgments: int
    items: int
    estimates: Mapping[str, Estimate]
    alpha_without: float | None

    def to_dict(self) -> dict[str, Any]:
        counts = {"name": self.name, "judgments": self.judgments, "items": self.items}
        return counts | estimates_dict(self.estimates) | {"alpha_without": self.alpha_without}


@dataclass(frozen=True)
class PairAgreement:
    """The annotators `a` and `b` on the `items` that both judged."""

    a: str
    b: str
    items: int
    estimates: Mapping[str, Estimate]

    def to_dict(self) -> dict[str, Any]:
        return {"a": self.a, "b": self.b, "items": self.items} | estimates_dict(self.estimates)


@dataclass(frozen=True)
class LayerAgreement:
    """One layer's coefficients by name in `estimates`, and those of its annotators and their pairs."""

    name: str
    labels: tuple[str, ...]
    ordered: bool
    items: int
    judgments: int
    estimates: Mapping[str, Estimate]
    annotators: tuple[AnnotatorAgreement, ...]
    pairs: tuple[PairAgreement, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "layer": self.name,
            "labels": list(self.labels),
            "level": "ordinal" if self.ordered else "nominal",
            "items": self.items,
            "judgments": self.judgments,
            **estimates_dict(self.estimates),
            "annotators": [annotator.to_dict() for annotator in self.annotators],
            "pairs": [pair.to_dict() for pair in self.pairs],
        }


def estimates_dict(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    """Each coefficient's value by name, and all their intervals under `intervals`."""
    intervals = {name: each.interval and list(each.interval) for name, each in estimates.items()}
    return {name: each.value for name, each in estimates.items()} | {"intervals": intervals}
