"""What a user states about a gold file that comes without a task."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import Message, excerpt, quoted, refuse
from ..kinds import KIND_NAMES, Kind, kind_class
from ..kinds.base import Invalid
from ..kinds.spelling import label_key, match_label
from ..option_names import Option
from .items import Match

AS_CLASSES = Message("If every value is a class as it stands, use %(option)s.", option=Option("as-classes"))


class GoldRequest(NamedTuple):
    """The arguments of `read_gold` that say what the answers are."""

    id: str | None
    labels: tuple[str, ...]
    kind: str
    values: tuple[str, ...]
    absent: str | None
    ordered: bool
    text: str
    as_classes: bool
    classes: tuple[str, ...]
    invalid: Invalid
    match: Match

    @property
    def is_plain(self) -> bool:
        """Whether the gold is one label whose values are in the file, matched by id."""
        stated = self.values or self.absent is not None or len(self.labels) > 1
        return self.kind == "label" and self.match == "id" and not stated

    def check(self) -> None:
        """Refuses a setting that does not exist, or that the kind does not take."""
        choices = {"kind": KIND_NAMES, "invalid": ("refuse", "wrong"), "match": ("id", "position")}
        for option, allowed in choices.items():
            if (value := getattr(self, option)) not in allowed:
                cause = Message(
                    "%(option)s cannot be “%(value)s”.", option=Option(option), value=excerpt(str(value))
                )
                raise refuse("bad-value", cause, Message("Use one of %(names)s.", names=quoted(allowed)))
        given = {
            "values": (self.values, "values"),
            "ordered": (self.ordered, "ordered"),
            "classes": (self.classes, "class"),
            "invalid": (self.invalid == "wrong", "invalid"),
        }
        for key, (is_given, option) in given.items():
            if is_given and key not in kind_class(self.kind).keys:
                cause = Message(
                    "The kind “%(kind)s” does not take %(option)s.", kind=self.kind, option=Option(option)
                )
                raise refuse("key-and-kind", cause)
        for names in (self.labels, self.values):
            if len(set(map(label_key, names))) < len(names):
                raise refuse("repeated-name", Message("A label is named twice."), Message("Keep one."))

    def for_scoring(self, kind: Kind) -> Kind:
        """The gold's kind with `classes` and `invalid`. Refuses a class that is none of its values."""
        values = list(dict.fromkeys(value for part in kind.by_label("").values() for value in part.values))
        for value in self.classes:
            if match_label(value, values) is None:
                cause = Message("The gold has no class called “%(name)s”.", name=excerpt(value))
                raise refuse("unknown-class", cause, Message("Use one of %(names)s.", names=quoted(values)))
        return kind.for_track(self.classes, self.invalid)
