"""A task's constraints: which labels may go together on one item."""

from __future__ import annotations

from collections.abc import Mapping

from ..errors import Message
from ..kinds.spelling import match_label
from .spec import LabelSpec


def broken_constraints(labels: Mapping[str, LabelSpec], row: Mapping[str, str]) -> list[Message]:
    """The rules that the row breaks. A rule is skipped if a label that it names is absent or blank."""

    def has(name: str, value: str) -> bool:
        values = labels[name].allowed
        return match_label(row[name], values) == match_label(value, values)

    broken = []
    for name, label in labels.items():
        for rule in label.constraints:
            if not all((row.get(needed) or "").strip() for needed in (name, *rule.condition)):
                continue
            holds = all(has(other, value) for other, value in rule.condition.items())
            values = {
                "label": name,
                "value": rule.value,
                "condition": ", ".join(f"{other} = {value}" for other, value in rule.condition.items()),
            }
            if holds and not has(name, rule.value) and not rule.only_when:
                broken.append(Message("%(label)s must be %(value)s when %(condition)s.", **values))
            if not holds and has(name, rule.value) and not rule.when:
                broken.append(Message("%(label)s may be %(value)s only when %(condition)s.", **values))
    return broken
