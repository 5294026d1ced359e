"""Reads a gold file without a task whose answers are more than one plain label matched by id."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..errors import Message, Refusal, excerpt, refuse
from ..kinds import Kind, make_kind
from ..kinds.joint import JointKind, joint_name
from ..kinds.spelling import label_key
from ..tables.column_names import is_id_name, is_unnamed, name_key, require_column
from ..tables.headless import gold_lacks_header
from ..tables.table import Table
from .columns import id_position, read_gold_table
from .ids import id_problems
from .inference import columns_with_prefix, kind_in_column, kind_in_value_columns, with_values
from .items import Gold, Items, answers_reading
from .request import AS_CLASSES, GoldRequest
from .separators import separator_problems
from .slices import rows_where


def gold_of_table(
    table: Table, request: GoldRequest, where: Mapping[str, str], slices: Sequence[str]
) -> Gold:
    """The gold in a whole table. Its values are those of all the rows, also of those that `where` drops."""
    table, id_column, label, kind = _find_answers(table, request, [*where, *slices])
    columns = kind.columns_in(table, label) or ()
    reading = answers_reading(table, id_column, columns)
    if isinstance(kind, JointKind) and kind.combinations:
        answers, used, _ = kind.read_truth(table, label)
        kind = kind.limited_to(answers[used])
    if where:
        table = table.take(rows_where(table, where))
    others = tuple(name for name in table.header if name not in (id_column, *columns))
    texts = table.column(request.text) if kind.needs_texts and table.find(request.text) else None
    answers, scored, problems = kind.read_truth(table, label, texts=texts)
    known = kind.stand_in_texts(answers) if texts is None else texts
    order = {name: table.column(name) for name in others if name == table.find(request.text)}
    ids = table.column(id_column)
    items = Items(ids, id_column, label, kind, others, texts=known, match=request.match, order_columns=order)
    if problems := id_problems(table, items.index) + problems:
        raise Refusal(*(separator_problems(table) or problems), source=table.name)
    if not scored.any():
        cause = Message("“%(label)s” applies to no item, so none can be scored.", label=excerpt(label))
        raise refuse("all-absent", cause, source=table.name)
    return Gold(items, answers, scored, {name: table.column(name) for name in slices}, reading)


def _find_answers(table: Table, request: GoldRequest, taken: Sequence[str]) -> tuple[Table, str, str, Kind]:
    """The table, its column of ids, the label's name, and the kind. The columns `taken` hold no answers."""
    labels = request.labels
    if len(table.header) == 2 and not (labels or request.id) and _lacks_header(table):
        table = table.headless(["id", "label"])
    id_column = table.header[id_position(table, request.id, labels)]
    if len(labels) > 1:
        named = labels if all(map(table.find, labels)) else ()
        whole = kind_in_value_columns(table, named, request.kind, all_of_them=True)
        if whole is not None:
            return table, id_column, joint_name(labels), _settled(whole, table, request)
        parts = {table.find(label) or label: _kind_of_label(table, label, request) for label in labels}
        return table, id_column, joint_name(list(parts)), JointKind(parts=parts)
    if not labels and not table.find("label"):
        reserved = set(map(name_key, [id_column, request.text, *taken]))
        free = [
            name
            for name in table.header
            if not (name_key(name) in reserved or is_unnamed(name) or is_id_name(name))
        ]
        if (whole := kind_in_value_columns(table, free, request.kind, all_of_them=False)) is not None:
            return table, id_column, "label", _settled(whole, table, request)
        labels = tuple(free) if len(free) == 1 else (read_gold_table(table, id=id_column).table.header[1],)
    label = labels[0] if labels else "label"
    return table, id_column, table.find(label) or label, _kind_of_label(table, label, request)


def _lacks_header(table: Table) -> bool:
    return table.layout.header_guessed and (
        table.layout.header[1].startswith(("[", "{")) or gold_lacks_header(table, label_key)
    )


def _kind_of_label(table: Table, label: str, request: GoldRequest) -> Kind:
    """The kind of the answers in the column `label`, or in those whose names start with it."""
    if table.find(label) is None:
        columns = columns_with_prefix(table, label)
        if (whole := kind_in_value_columns(table, columns, request.kind, all_of_them=False)) is not None:
            return _settled(whole, table, request)
        require_column(table.header, label, table.name)
    kind = make_kind(request.kind, absent=request.absent)
    if not request.values:
        present = ~kind.is_absent(table.column(label))
        used = table if present.all() else table.take(np.flatnonzero(present))
        kind = kind_in_column(used, label, request.kind, request.as_classes, AS_CLASSES)
    return _settled(kind, table, request)


def _settled(kind: Kind, table: Table, request: GoldRequest) -> Kind:
    """The kind with what the user stated."""
    kind = with_values(kind, request.values, table.name) if request.values else kind
    return replace(kind, absent=request.absent, ordered=request.ordered)
