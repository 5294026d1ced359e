"""Kinds of answers: what a cell of a gold or a run holds. Each kind has a module of its own."""

from .base import Answers, Kind
from .label import LabelKind

KINDS: tuple[type[Kind], ...] = (LabelKind,)

__all__ = ["KINDS", "Answers", "Kind", "LabelKind"]
