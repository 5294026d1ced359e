"""Turning settled judgments into a proposed version of one of the task's gold files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from sqlalchemy import select

from giuria_data_schema.errors import SHOWN, Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import label_key, match_label
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.constraints import broken_constraints
from giuria_data_schema.task.spec import LabelSpec
from giuria_scorer.inputs.column_names import find_name

from ..database import db
from ..errors import Conflict, NotFound
from ..gold import service as gold_service
from ..tasks.models import GoldVersion
from ..tasks.task import Task
from ..users.models import User
from .models import JudgmentSet
from .sets import PROPOSED_FROM, JudgedGold

_BINARY = {"no": "0", "yes": "1", "0": "no", "1": "yes"}


def likeliest_file(task: Task, outcome: JudgedGold) -> str:
    """The gold file that scores most of the judged items, if the task has any."""

    def shared(path: str) -> int:
        try:
            return len(_scored_ids(task, path).intersection(outcome.judgments.items))
        except Refusal:  # A draft's files may be flawed.
            return -1

    return max(sorted(task.spec.gold_paths()), key=shared, default="")


def _scored_ids(task: Task, path: str) -> set[str]:
    splits = [(track, name) for track, name, split in task.spec.splits() if split.gold == path]
    return {id for split in splits for id in task.package.items(*split).ids}


def suggested_layers(task: Task, outcome: JudgedGold, path: str) -> dict[str, str]:
    """The gold file's label columns, each with the layer that seems meant for it, or with nothing."""
    if path not in task.spec.gold_paths():
        raise NotFound(Message("The task has no such gold file."))
    table, layers = task.package.table(path), outcome.gold.layers
    labels = [name for name in task.spec.labels if table.find(name)]
    if len(labels) == len(layers) == 1:
        return {labels[0]: layers[0]}
    return {name: find_name([name], layers) or "" for name in labels}


def propose(
    task: Task,
    actor: User,
    outcome: JudgedGold,
    path: str,
    layers: Mapping[str, str],
    *,
    reason: str,
    ignore_others: bool = False,
) -> None:
    """Fill each label column in `layers` from its layer, and exclude the off-topic items.

    Other columns, rows that nobody judged and earlier exclusions stay as they are.
    """
    gold, spec = outcome.gold, task.spec
    if gold.unsettled:
        cause = Message("Some items are not settled yet (%(count)s).", count=len(gold.unsettled))
        raise Conflict("unsettled", cause, Message("Settle them first."))
    if not layers:
        raise refuse("no-layer", Message("No column takes a layer."), Message("Choose at least one."))
    table = task.package.table(path)
    ids = table.column(spec.columns.id)[:]
    _require_matching_ids(outcome, ids, path, ignore_others)
    cells = {name: table.column(name)[:] for name in spec.labels if table.find(name)}
    rows = [row for row, id in enumerate(ids) if id in gold.labels]
    changed = set()
    for name, layer in layers.items():
        label, place = spec.labels[name], gold.layers.index(layer)
        judged = [gold.labels[ids[row]][place] for row in rows]
        values = _task_labels(sorted(set(judged)), layer, name, label)
        for row, value in zip(rows, map(values.__getitem__, judged), strict=True):
            if label_key(cells[name][row]) != label_key(value):
                cells[name][row] = value
                changed.add(row)
        table = table.with_column(name, cells[name])
    _require_constraints(
        spec.labels, {ids[row]: {n: cells[n][row] for n in cells} for row in sorted(changed)}
    )
    scored = _scored_ids(task, path)
    exclude = [*gold_service.excluded_ids(task, path), *(id for id in gold.off_topic if id in scored)]
    separator = "\t" if path.lower().endswith(".tsv") else ","
    content = csv_text(table.header, table.rows(), separator=separator).encode() if changed else None
    gold_service.propose(
        task,
        actor,
        path,
        reason=reason,
        gold=content,
        exclude=list(dict.fromkeys(exclude)),
        on_proposed=partial(_link_to_set, outcome),
    )


def _link_to_set(outcome: JudgedGold, version: GoldVersion) -> None:
    """Note the set in the proposal, so that a later change to the set discards it.

    Refuses if the set has already changed since `outcome` was built.
    """
    if db.session.scalar(select(JudgmentSet.revision).filter_by(id=outcome.set_id)) != outcome.revision:
        cause = Message("The judgments or their decisions changed while the version was being made.")
        raise Conflict("changed-meanwhile", cause, Message("Send the form again."))
    version.change = {**version.change, PROPOSED_FROM: outcome.set_id}


def _require_matching_ids(outcome: JudgedGold, ids: Sequence[str], path: str, ignore_others: bool) -> None:
    judged = [*outcome.gold.labels, *outcome.gold.off_topic]
    uses = Counter(ids)
    if not any(map(uses.__contains__, judged)):
        cause = Message(
            "No judged item is in this file. Their ids are like %(judged)s, and its ids like %(ids)s.",
            judged=quoted(judged, 2),
            ids=quoted(ids, 2),
        )
        fix = Message("Choose another gold file, or correct the ids in the judgments.")
        raise refuse("no-id-matches", cause, fix, source=path)
    tests = outcome.questions.answers if outcome.questions else {}
    others = [id for id in judged if id not in uses and id not in tests]
    if others and not ignore_others:
        cause = Message(
            "Some judged items are not in this file (%(count)s of %(total)s): %(ids)s.",
            count=len(others),
            total=len(judged),
            ids=quoted(others, SHOWN),
        )
        fix = Message("Correct their ids, or, if they belong to another file, choose to ignore them.")
        raise refuse("unknown-ids", cause, fix, source=path)
    if repeated := [id for id in judged if uses[id] > 1]:
        cause = Message("These ids are on more than one row: %(ids)s.", ids=quoted(repeated, SHOWN))
        fix = Message("Download the labels, put them in the right rows, and upload that on the Gold page.")
        raise refuse("repeated-id", cause, fix, source=path)


def _task_labels(judged: Sequence[str], layer: str, name: str, label: LabelSpec) -> dict[str, str]:
    """Each judged label as the task spells it: by its value, by its name, or as no and yes for 0 and 1."""

    def code(value: str) -> int | None:
        binary = _BINARY.get(label_key(value), value) if len(label.values) == 2 else value
        readings = ((value, label.values), (value, label.names), (binary, label.values))
        return next((found for reading in readings if (found := match_label(*reading)) is not None), None)

    codes = {value: found for value in judged if (found := code(value)) is not None}
    if unknown := [value for value in judged if value not in codes]:
        cause = Message(
            "The layer “%(layer)s” has labels that the task's “%(name)s” lacks: %(labels)s.",
            layer=excerpt(layer),
            name=name,
            labels=quoted(unknown),
        )
        raise refuse("unknown-label", cause, Message("Use only %(labels)s.", labels=quoted(label.values)))
    return {value: label.values[found] for value, found in codes.items()}


def _require_constraints(labels: Mapping[str, LabelSpec], rows: Mapping[str, Mapping[str, str]]) -> None:
    """A new label may contradict a column that stays, or a rule that the set's scheme does not have."""
    broken = {id: rules[0] for id, row in rows.items() if (rules := broken_constraints(labels, row))}
    if broken:
        cause = Message(
            "The new labels of %(ids)s would break a rule of the task. %(rule)s",
            ids=quoted(broken, SHOWN),
            rule=next(iter(broken.values())),
        )
        raise refuse("broken-constraint", cause, Message("Take each label that it names from a layer."))
