"""How each kind of leak is worded, and whether it is an error or a warning."""

from __future__ import annotations

from ..errors import Message, Problem, excerpt, quoted
from .column_leaks import Leak
from .findings import Finding
from .sources import ColumnName


def telling_columns(leak: Leak, names: list[ColumnName], label: str) -> Finding:
    effect, columns = _effect(leak, label), dict.fromkeys(name.column for name in names)
    if len(names) == 1:
        cause = Message(
            "Participants get the column “%(name)s”. %(effect)s", name=excerpt(names[0].column), effect=effect
        )
    else:
        cause = Message(
            "Participants can combine the columns %(names)s. %(effect)s", names=quoted(columns), effect=effect
        )
    source = ", ".join(dict.fromkeys(name.path for name in names))
    if leak.is_large:
        fix = Message("Keep such columns in the gold file only.")
        return Finding("error", Problem("labels-left", cause, fix), source)
    fix = Message("Keep such columns in the gold file only, unless systems are meant to use them.")
    return Finding("warning", Problem("telling-column", cause, fix), source)


def telling_subset(
    leak: Leak, path: str, track: str, label: str, other: str | None = None, by_chance: bool = False
) -> Finding:
    cause = Message(
        "Participants can see which items of the track “%(track)s” are also in this file. %(effect)s",
        track=track,
        effect=_effect(leak, label),
    )
    fix = Message("Let the file hold all of those items or none.")
    if other and other != track:
        fix = Message(
            "Give the track “%(other)s” all the items, or give its items a split of their own, with a phase "
            "that opens once “%(track)s” has closed. A sub-task may follow the main task in that way.",
            other=other,
            track=track,
        )
    problem = Problem("telling-items", cause, fix)
    return Finding("error" if leak.is_large and not by_chance else "warning", problem, path)


def _effect(leak: Leak, label: str) -> Message:
    score = f"{leak.macro_f1:.2f}"
    if not leak.fixed:
        return Message(
            "That predicts the label “%(label)s” with a macro-F1 of %(score)s, without the text.",
            label=label,
            score=score,
        )
    return Message(
        "That gives away the label “%(label)s” of %(share)s%% of the items, and reaches a macro-F1 of "
        "%(score)s without the text.",
        label=label,
        share=max(round(100 * leak.fixed), 1),
        score=score,
    )
