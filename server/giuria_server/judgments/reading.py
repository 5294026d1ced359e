"""How a set's files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from giuria_data_schema.cells import Column
from giuria_data_schema.errors import Refusal
from giuria_data_schema.spec import LabelSpec, parse_spec
from giuria_data_schema.tables import Table, read_table
from giuria_data_schema.templates import template
from giuria_scorer.judgments.layout import SINGLE_LAYER
from giuria_scorer.judgments.reading import Judgments, Repeated, read_judgments
from giuria_scorer.judgments.reliability import Questions, read_questions

from ..settings import settings
from ..storage import files
from ..tasks.campaign import Campaign
from .refusals import without_options

_SOLE_ANNOTATOR = "(file)"


@dataclass(frozen=True)
class Reading:
    file: str
    name: str
    scheme: str = ""
    """`task`, `ihsc` or nothing."""
    labels: Mapping[str, Any] = field(default_factory=dict)
    """A copy of that scheme, so that editing the task cannot make the judgments unreadable."""
    questions: str | None = None
    questions_name: str = ""
    threshold: float = 65
    """In per cent."""
    test_layer: str = ""
    off_topic: str = ""
    item: str = ""
    annotator: str = ""
    annotators: Sequence[str] = ()
    layers: Sequence[str] = ()
    order: Sequence[str] = ()
    repeated: Repeated = "refuse"
    settled: bool = False
    """The file has one row an item and no annotators."""

    def table(self) -> Table:
        return _stored_table(self.file, self.name)

    def read(self) -> tuple[Judgments, Questions | None]:
        with without_options():
            judgments = self._judgments()
            if not self.questions:
                return judgments, None
            questions = _stored_table(self.questions, self.questions_name)
            return judgments, read_questions(questions, judgments, layer=self.test_layer or None)

    def _judgments(self) -> Judgments:
        table = _with_sole_annotator(self.table()) if self.settled else self.table()
        scheme = {name: LabelSpec.model_validate(label) for name, label in self.labels.items()}

        def read(scheme: Mapping[str, LabelSpec]) -> Judgments:
            return read_judgments(
                table,
                item=self.item or None,
                annotator=_SOLE_ANNOTATOR if self.settled else self.annotator or None,
                annotators=() if self.settled else self.annotators,
                layers=self.layers,
                orders={None: self.order} if self.order else None,
                scheme=scheme,
                off_topic=self.off_topic or None,
                repeated=self.repeated,
            )

        try:
            return read(scheme)
        except Refusal as refusal:
            if len(scheme) != 1 or refusal.problems[0].code != "scheme-unused":
                raise
        # A file whose one layer has no name can only mean the task's one label.
        return read({SINGLE_LAYER: next(iter(scheme.values()))})


def scheme_labels(campaign: Campaign, scheme: str) -> dict[str, Any]:
    if not scheme:
        return {}
    return (campaign.spec if scheme == "task" else parse_spec(template("ihsc"))).to_dict()["labels"]


def _stored_table(digest: str, name: str) -> Table:
    return read_table(files().path(digest), name=name, limits=settings().run_limits)


def _with_sole_annotator(table: Table) -> Table:
    return replace(
        table,
        header=(*table.header, _SOLE_ANNOTATOR),
        columns=(*table.columns, Column.of([_SOLE_ANNOTATOR] * len(table))),
        layout=replace(table.layout, header=(*table.layout.header, _SOLE_ANNOTATOR)),
    )
