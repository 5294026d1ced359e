"""What an experiment found, as one report in all of the scorer's formats."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from giuria_baselines.models.linear import TunedLinear
from giuria_scorer.metrics import metric_title
from giuria_scorer.reports.comparison import Comparison
from giuria_scorer.reports.report import Records, Report
from giuria_scorer.reports.tables import ResultColumn, ResultTable, decimal

SCHEMES = {
    "stratified": "stratified",
    "author": "grouped by author",
    "time": "by time, with a growing window",
}


@dataclass(frozen=True)
class Feature:
    feature: str
    label: str  # the class that it speaks for
    weight: float


def has_named_features(model: Any) -> bool:
    """Whether the model is a linear pipeline whose steps can name their features."""
    linear = isinstance(model, Pipeline) and isinstance(model[-1], TunedLinear)
    return linear and all(hasattr(step, "get_feature_names_out") for _, step in model.steps[:-1])


def strongest_features(model: Pipeline, count: int = 15) -> list[Feature]:
    """The features of a trained linear baseline that most favour one class over the others."""
    head, names = model[-1], model[:-1].get_feature_names_out()
    if len(head.classes_) < 2:
        return []
    ranked = np.sort(head.weights_, axis=1)
    lead = ranked[:, -1] - ranked[:, -2]
    return [
        Feature(names[row], str(head.classes_[head.weights_[row].argmax()]), float(lead[row]))
        for row in np.argsort(-lead, kind="stable")[:count]
        if lead[row] > 0
    ]


@dataclass(frozen=True)
class Ablation:
    """What one source of context is worth, as differences in score with their paired p-values."""

    source: str
    added: float  # to the text alone
    added_p: float
    removed: float  # from the full model
    removed_p: float


@dataclass(frozen=True)
class Experiment(Report):
    """The comparison of the baselines, their strongest features, and the ablation of the context."""

    comparison: Comparison
    by: str
    folds: int
    features: Mapping[str, Sequence[Feature]]
    ablation: Sequence[Ablation]

    @property
    def signature(self) -> str:
        return f"{self.comparison.signature}|by:{self.by}|folds:{self.folds}"

    def footer(self) -> list[str]:
        return [self.signature]

    def to_dict(self) -> dict[str, Any]:
        return self.comparison.to_dict() | {
            "signature": self.signature,
            "by": self.by,
            "folds": self.folds,
            "features": {name: list(map(asdict, features)) for name, features in self.features.items()},
            "ablation": list(map(asdict, self.ablation)),
        }

    def records(self) -> Records:
        return self.comparison.records()

    def chart(self) -> Any:
        return self.comparison.chart()

    def tables(self) -> list[ResultTable]:
        ranking = self.comparison.tables()[0]
        folds = f"Held-out predictions of {self.folds} folds, {SCHEMES[self.by]}."
        tables = [replace(ranking, caption=f"{folds} {ranking.caption}")]
        columns = [
            ResultColumn("Feature", numeric=False),
            ResultColumn("Speaks for", numeric=False),
            ResultColumn("Weight"),
        ]
        for name, features in self.features.items():
            rows = [[f"“{one.feature}”", one.label, decimal(one.weight, 3)] for one in features]
            tables.append(
                ResultTable(columns, [rows], f"The strongest features of {name}, trained on all posts.")
            )
        if self.ablation:
            columns = [ResultColumn("Source", numeric=False)]
            columns += [
                ResultColumn(title, group=group)
                for group in ("Added to the text", "Removed from all")
                for title in ("Change", "p")
            ]
            rows = [
                [
                    one.source,
                    decimal(one.added),
                    decimal(one.added_p, 3),
                    decimal(one.removed),
                    decimal(one.removed_p, 3),
                ]
                for one in self.ablation
            ]
            metric = metric_title(self.comparison.metric)
            caption = f"What each source of context does to {metric}, with unadjusted paired p-values."
            tables.append(ResultTable(columns, [rows], caption))
        return tables
