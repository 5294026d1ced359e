"""Annotation schemes: the labels and constraints that a template or a task package declares."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from giuria_data_schema.create.templates import TEMPLATES, template
from giuria_data_schema.errors import Message, excerpt, quoted, refuse

if TYPE_CHECKING:
    from giuria_data_schema.task.spec import LabelSpec

Scheme = Mapping[str, "LabelSpec"]
"""Each layer's declared labels, order and constraints, by the layer's name."""
GoldKind = Literal["label", "distribution"]
VOTED_KINDS: tuple[GoldKind, ...] = ("label", "distribution")
"""The kinds of gold that votes for single labels can give."""


def voted_labels(scheme: Scheme) -> Scheme:
    """The scheme without its sets, numbers, spans and tags, which no vote for one label answers."""
    return {name: label for name, label in scheme.items() if label.kind in VOTED_KINDS}


def read_scheme(source: str) -> Scheme:
    """The labels of a template such as `ihsc`, of a task package, or of a task.yaml."""
    # pydantic is slow to import, and most calls have no scheme.
    from giuria_data_schema.task.loading import load_task
    from giuria_data_schema.task.spec_file import parse_spec

    path = Path(source)
    if source.lower() in TEMPLATES and not (path / "task.yaml").exists():
        return parse_spec(template(source.lower())).labels
    if not path.exists():
        raise refuse(
            "unknown-scheme",
            Message("There is no scheme called “%(name)s”.", name=excerpt(source)),
            Message("Give a task package or one of %(names)s.", names=quoted(TEMPLATES)),
        )
    return load_task(path.parent if path.name == "task.yaml" else path).spec.labels
