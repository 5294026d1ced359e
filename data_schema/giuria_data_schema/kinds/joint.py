"""Several labels that one track ranks together, each of its own kind."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ..errors import Message, Problem, Refusal, quoted, refuse
from ..tables.cells import Column
from ..tables.table import Table
from .base import Answers, Invalid, Kind, factorise_keys
from .classes import MOST_LABELS
from .label import LabelKind

_LENGTH_BYTES = 4


class Rule(NamedTuple):
    """A constraint between labels, with each value as its code."""

    label: str
    code: int
    condition: tuple[tuple[str, int], ...]
    needed: bool
    """The label must have the value when the condition holds."""
    exclusive: bool
    """The label may have the value only when the condition holds."""


def joint_name(labels: Sequence[str]) -> str:
    """What one or several labels are called together."""
    return ", ".join(labels)


@dataclass(frozen=True, kw_only=True)
class JointKind(Kind):
    """Answers are a structured array with a field for each label. The `name` that methods take is unused."""

    name = "joint"

    parts: Mapping[str, Kind] = field(hash=False)
    rules: tuple[Rule, ...] = ()
    seen: tuple[tuple[int, ...], ...] = ()
    """Without a task, the combinations in the gold. They are then the only classes, as its labels are."""

    @property
    def needs_texts(self) -> bool:  # type: ignore[override]
        return any(part.needs_texts for part in self.parts.values())

    @cached_property
    def combinations(self) -> tuple[tuple[int, ...], ...]:
        """The codes of the values that the rules allow together, with the last label changing fastest.

        Empty unless all the parts are plain labels, with at most `MOST_LABELS` combinations in all.
        """
        if self.seen:
            return self.seen
        sizes = [len(part.values) for part in self.parts.values()]
        if (
            not all(isinstance(part, LabelKind) for part in self.parts.values())
            or math.prod(sizes) > MOST_LABELS
        ):
            return ()
        codes = np.indices(sizes).reshape(len(sizes), -1)
        return tuple(map(tuple, codes.T[~self.forbidden(self.join(list(codes)))].tolist()))

    @cached_property
    def combination_names(self) -> tuple[str, ...]:
        """Each of `combinations` as text, such as “irony=1, sarcasm=0”."""
        return tuple(
            ", ".join(
                f"{label}={part.values[code]}"
                for (label, part), code in zip(self.parts.items(), codes, strict=True)
            )
            for codes in self.combinations
        )

    def combination_codes(self, answers: Answers) -> np.ndarray:
        """Each answer's index in `combinations`, or their number if it is forbidden, absent or unreadable."""
        sizes = [len(part.values) for part in self.parts.values()]
        index_of = np.full(sizes, len(self.combinations))
        index_of[tuple(np.transpose(self.combinations))] = np.arange(len(self.combinations))
        columns = [answers[label] for label in self.parts]
        declared = np.all([codes < size for codes, size in zip(columns, sizes, strict=True)], axis=0)
        found = index_of.ravel()[np.ravel_multi_index(columns, sizes, mode="clip")]
        return np.where(declared, found, len(self.combinations))

    def limited_to(self, answers: Answers) -> Self:
        """The kind whose `combinations` are only those among the answers."""
        if not self.combinations:
            return self
        found = np.bincount(self.combination_codes(answers), minlength=len(self.combinations))
        return replace(self, seen=tuple(compress(self.combinations, found)))

    def forbidden(self, answers: Answers) -> np.ndarray:
        """A mask of the answers that break a rule."""
        broken = np.zeros(len(answers), bool)
        for rule in self.rules:
            holds = np.all([answers[label] == code for label, code in rule.condition], axis=0)
            has = answers[rule.label] == rule.code
            broken |= (holds & ~has & rule.needed) | (has & ~holds & rule.exclusive)
        return broken

    def join(self, answers: Sequence[Answers]) -> Answers:
        """The joint answers, from those of each part in order."""
        fields = [
            (label, np.int16 if part.dtype.kind in "iu" else part.dtype, part.shape[1:])
            for label, part in zip(self.parts, answers, strict=True)
        ]
        joined = np.empty(len(answers[0]), fields)
        for label, part in zip(self.parts, answers, strict=True):
            joined[label] = part
        return joined

    def by_label(self, name: str) -> Mapping[str, Kind]:
        return self.parts

    def for_track(self, classes: Sequence[str] = (), invalid: Invalid = "refuse") -> Self:
        parts = {label: part.for_track(classes, invalid) for label, part in self.parts.items()}
        averaged = tuple(dict.fromkeys(value for part in parts.values() for value in part.averaged))
        return replace(self, parts=parts, averaged=averaged, invalid=invalid)

    def describe(self) -> Message:
        sentences = [_about(label, part.describe()) for label, part in self.parts.items()]
        return reduce(
            lambda first, second: Message("%(first)s %(second)s", first=first, second=second), sentences
        )

    def answers(self, cells: Sequence[str]) -> tuple[Answers, np.ndarray]:
        """No single cell holds a joint answer."""
        return self.join([part.answers(cells)[0] for part in self.parts.values()]), np.zeros(len(cells), bool)

    def is_answer(self, cells: Sequence[str]) -> np.ndarray:
        """A mask of the cells that hold an answer for any of the labels."""
        return np.any([part.is_answer(cells) for part in self.parts.values()], axis=0)

    def parse(
        self,
        table: Table,
        cells: Column,
        required: np.ndarray | None = None,
        texts: Sequence[str] | None = None,
    ) -> tuple[Answers, list[Problem]]:
        """As `read`: each label has columns of its own, so `cells` is unused."""
        return self.read(table, "", required, texts)

    def cells(self, answers: Answers) -> list[str]:
        """Each answer as an object from label to cell, for display. `write` gives what is read back."""
        rows = zip(*(part.cells(answers[label]) for label, part in self.parts.items()), strict=True)
        return [json.dumps(dict(zip(self.parts, row, strict=True)), ensure_ascii=False) for row in rows]

    def written_columns(self, name: str) -> tuple[str, ...]:
        return tuple(column for label, part in self.parts.items() for column in part.written_columns(label))

    def columns_in(self, table: Table, name: str) -> tuple[str, ...] | None:
        found = [part.columns_in(table, label) for label, part in self.parts.items()]
        columns = tuple(column for own in found for column in own or ())
        return columns if all(found) and len(set(columns)) == len(columns) else None

    def needs_named_columns(self, table: Table, name: str) -> bool:
        return True

    def missing_columns(self, table: Table, name: str) -> Refusal:
        lacking = [label for label, part in self.parts.items() if part.columns_in(table, label) is None]
        if len(lacking) == 1 and len(self.parts[lacking[0]].written_columns(lacking[0])) > 1:
            return self.parts[lacking[0]].missing_columns(table, lacking[0])
        cause = Message(
            "Several labels are scored together, and these have no column of their own: %(names)s.",
            names=quoted(lacking or self.parts),
        )
        fix = Message("Give the answers in the columns %(names)s.", names=quoted(self.written_columns(name)))
        return refuse("missing-column", cause, fix, source=table.name)

    def read(
        self, table: Table, name: str, required: np.ndarray | None = None, texts: Sequence[str] | None = None
    ) -> tuple[Answers, list[Problem]]:
        if self.columns_in(table, name) is None:
            raise self.missing_columns(table, name)
        answers, problems = [], []
        for label, part in self.parts.items():
            own, faults = part.read(table, label, required, texts)
            answers.append(own)
            problems += [replace(problem, cause=_about(label, problem.cause)) for problem in faults]
        return self.join(answers), problems

    def write(self, answers: Answers, name: str) -> dict[str, list[str]]:
        written = (part.write(answers[label], label) for label, part in self.parts.items())
        return {column: cells for columns in written for column, cells in columns.items()}

    def applies(self, table: Table, name: str) -> np.ndarray:
        return np.all([part.applies(table, label) for label, part in self.parts.items()], axis=0)

    def sample(self, count: int, texts: Sequence[str] | None = None) -> Answers:
        if self.combinations:
            return self.join(list(np.array(self.combinations)[np.arange(count) % len(self.combinations)].T))
        return self.join([part.sample(count, texts) for part in self.parts.values()])

    def equal(self, one: Answers, other: Answers) -> np.ndarray:
        return np.all([part.equal(one[label], other[label]) for label, part in self.parts.items()], axis=0)

    def notes(self, answers: Answers) -> list[Message]:
        notes = [
            _about(label, note) for label, part in self.parts.items() for note in part.notes(answers[label])
        ]
        if count := int(np.count_nonzero(self.forbidden(answers))):
            notes.append(
                Message(
                    "Some items have a combination of labels that the task forbids (%(count)s of %(total)s). "
                    "It is wrong wherever the labels are scored together.",
                    count=count,
                    total=len(answers),
                )
            )
        return notes

    def to_bytes(self, answers: Answers) -> bytes:
        """Each part's bytes in order, after their length."""
        stored = (part.to_bytes(answers[label]) for label, part in self.parts.items())
        return b"".join(len(own).to_bytes(_LENGTH_BYTES, "little") + own for own in stored)

    def from_bytes(self, stored: bytes) -> Answers:
        answers = []
        for part in self.parts.values():
            end = _LENGTH_BYTES + int.from_bytes(stored[:_LENGTH_BYTES], "little")
            answers.append(part.from_bytes(stored[_LENGTH_BYTES:end]))
            stored = stored[end:]
        return self.join(answers)

    def factorise(self, *answers: Answers) -> tuple[Answers, Sequence[np.ndarray]]:
        keys = np.zeros(sum(map(len, answers)), np.int64)
        for label, part in self.parts.items():
            distinct, indices = part.factorise(*(own[label] for own in answers))
            if int(keys.max(initial=0)) >= 1 << 31:  # Ranks keep the order, and the next product fits.
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(distinct) + np.concatenate(indices)
        return factorise_keys(answers, [keys])


def _about(label: str, message: Message) -> Message:
    return Message("%(key)s: %(cause)s", key=quoted([label]), cause=message)
