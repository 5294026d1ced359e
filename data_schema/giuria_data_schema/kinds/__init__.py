"""Kinds of answers: what a cell of a gold or a run holds. Each kind has a module of its own.

Only the kind `label` is imported here, so that scoring labels does not wait for the others.
"""

from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any

from .base import Answers, Kind
from .label import LabelKind

_CLASSES = {
    "label": "label.LabelKind",
    "set": "sets.SetKind",
    "distribution": "distribution.DistributionKind",
    "number": "number.NumberKind",
    "spans": "spans.SpansKind",
    "tags": "tags.TagsKind",
}
KIND_NAMES = tuple(_CLASSES)
"""What a label's `kind` may be. Several labels together are a `joint.JointKind`."""

__all__ = ["KIND_NAMES", "Answers", "Kind", "LabelKind", "kind_class", "make_kind"]


def kind_class(name: str) -> type[Kind]:
    """The class of the kind with one of `KIND_NAMES`."""
    module, _, class_name = _CLASSES[name].partition(".")
    return getattr(import_module(f".{module}", __name__), class_name)


def make_kind(name: str, values: Sequence[str] = (), **settings: Any) -> Kind:
    """The kind of that name, with those of the settings that it has fields for."""
    kind = kind_class(name)
    own = {field.name for field in fields(kind)}
    return kind(tuple(values), **{key: value for key, value in settings.items() if key in own})
