"""Faults in a task's outline and tables: missing parts, bad ids, undeclared labels and absent classes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from ..errors import Message, Problem, quoted
from ..gold.ids import id_problems, no_rows
from ..kinds.label import label_codes
from ..tables.id_index import IdIndex
from ..tables.table import Table
from ..task.constraints import broken_constraints
from ..task.package import TaskPackage
from ..task.spec import SPEC_FILE
from .findings import Finding, errors


def check_outline(task: TaskPackage) -> Iterator[Finding]:
    """Errors for a task without tracks or phases, a track in no phase, and a phase's split without gold."""
    spec = task.spec
    problems = []
    if not spec.tracks:
        problems.append(Problem("no-tracks", Message("The task has no track."), Message("Add one.")))
    if not spec.phases:
        problems.append(
            Problem("no-phases", Message("The task has no phase, so it takes no runs."), Message("Add one."))
        )
    used = {phase.split for phase in spec.phases.values()}
    for name, track in spec.tracks.items():
        if used and not used & track.splits.keys():
            cause = Message("No phase uses a split of the track “%(track)s”.", track=name)
            problems.append(Problem("idle-track", cause, Message("Give it a split that a phase names.")))
    for name, split, split_spec in spec.splits():
        if split in used and not split_spec.gold:
            cause = Message(
                "The split “%(split)s” of “%(track)s” has no gold to score runs on.", split=split, track=name
            )
            problems.append(Problem("no-gold", cause, Message("Name its gold file.")))
    return errors(problems, SPEC_FILE)


def check_readable(task: TaskPackage, path: str) -> list[Finding]:
    """Reads the page or table, which raises a Refusal if it is missing or unreadable."""
    read = task.text if path in (*task.spec.pages.values(), task.spec.terms) else task.table
    read(path)
    return []


def check_training(task: TaskPackage, track: str) -> Iterator[Finding]:
    """Faults in the track's training files: no rows, bad ids, undeclared labels and absent classes."""
    spec, track_spec = task.spec, task.track(track)
    if not track_spec.train:
        return
    for table in map(task.table, track_spec.train):
        yield from _missing_text_column(task, table)
        yield from _scheme_errors(task, table, track_spec.label)
        if not len(table):
            yield Finding("error", no_rows(), table.name)
        elif table.find(spec.columns.id) or track_spec.context:
            yield from errors(id_problems(table, IdIndex(table.column(spec.columns.id))), table.name)
    table, labels = task.train_table(track), spec.labels[track_spec.label].values
    yield from _absent_classes(
        label_codes(table.column(track_spec.label), labels),
        labels,
        track_spec.label,
        ", ".join(track_spec.train),
    )


def check_context(task: TaskPackage, track: str) -> Iterator[Finding]:
    """Errors for bad ids in the track's context, and for columns that it names but lacks."""
    context = task.track(track).context
    if context is None:
        return
    posts = [task.table(path) for path in context.posts]
    for table in (table for table in posts if len(table)):
        yield from errors(id_problems(table, IdIndex(table.column(task.spec.columns.id))), table.name)
    tables = [*posts, *map(task.table, task.track(track).train)]
    named = filter(None, [context.author, context.time, *context.groups])
    if absent := [name for name in named if not any(table.find(name) for table in tables)]:
        cause = Message(
            "The context of “%(track)s” names columns that no table has: %(names)s.",
            track=track,
            names=quoted(absent),
        )
        yield Finding("error", Problem("missing-column", cause), SPEC_FILE)
    for edges in map(task.table, context.edge_paths()):
        edges.column("source"), edges.column("target")  # Each raises a Refusal if the column is missing.


def check_items(task: TaskPackage, track: str, split: str) -> Iterator[Finding]:
    """Raises a Refusal for bad ids in the split's items, and warns if they have no texts."""
    task.items(track, split)
    return _missing_text_column(task, task.item_table(track, split))


def check_gold(task: TaskPackage, track: str, split: str) -> Iterator[Finding]:
    """Faults in the labels of the split's scored items."""
    table, items = task.gold_table(track, split), task.items(track, split)
    excluded = set(task.split(track, split).exclude)
    scored = table.take([id not in excluded for id in items.ids])
    yield from _scheme_errors(task, scored.take(np.argsort(scored.lines, kind="stable")), items.label)
    gold = task.gold(track, split)
    yield from _absent_classes(gold.answers[gold.scored], items.labels, items.label, table.name)


def _missing_text_column(task: TaskPackage, table: Table) -> Iterator[Finding]:
    if not table.find(text := task.spec.columns.text):
        cause = Message("There is no column called “%(name)s”, so baselines cannot use the file.", name=text)
        fix = Message("The columns are %(names)s.", names=quoted(table.header))
        yield Finding("warning", Problem("no-text", cause, fix), table.name)


def _scheme_errors(task: TaskPackage, table: Table, scored: str) -> Iterator[Finding]:
    """Undeclared values in the table's other labels, and rows that break a constraint."""
    labels = task.spec.labels
    present = {name: table.column(name) for name in labels if table.find(name)}
    for name, cells in present.items():
        if name != scored:
            # A label that is not scored may be left empty.
            _, problems = labels[name].answer_kind.parse(table, cells, required=cells.lengths() > 0)
            yield from errors(problems, table.name)
    if not any(label.constraints for label in labels.values()):
        return
    rules_broken_by = cache(lambda row: broken_constraints(labels, dict(zip(present, row, strict=True))))
    broken: dict[Message, list[int]] = {}
    for place, row in enumerate(zip(*present.values(), strict=True)):
        for rule in rules_broken_by(row):
            broken.setdefault(rule, []).append(place)
    for rule, rows in broken.items():
        cause = Message("The labels break a rule (rows: %(count)s): %(rule)s", count=len(rows), rule=rule)
        yield Finding("error", table.problem("broken-constraint", cause, None, np.array(rows)), table.name)


def _absent_classes(codes: np.ndarray, labels: Iterable[str], label: str, source: str) -> Iterator[Finding]:
    """A warning if some of the declared `labels` never occur among the `codes`."""
    present = set(np.unique(codes).tolist())
    absent = [value for code, value in enumerate(labels) if code not in present]
    if absent and present:
        cause = (
            Message("All %(count)s rows have the same “%(label)s”.", count=len(codes), label=label)
            if len(present) == 1
            else Message("No row has %(values)s as its “%(label)s”.", values=quoted(absent), label=label)
        )
        fix = Message("Macro-F1 averages over every declared label, and one that never occurs counts as 0.")
        yield Finding(
            "warning", Problem("one-class" if len(present) == 1 else "absent-class", cause, fix), source
        )
