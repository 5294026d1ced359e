"""Exports of annotation tools, as plain tables with one row a judgment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.kinds.spelling import label_key
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, loose_name
from giuria_scorer.judgments.columns.names import ITEM_NAMES, TEXT_NAMES
from giuria_scorer.judgments.columns.profile import TableProfile
from giuria_scorer.judgments.layouts.raw import NamedColumns
from giuria_scorer.judgments.sources.nested import as_cell, parse_nested, records_table

_TRUE = frozenset({"true", "t", "1", "vero"})
_CROWDFLOWER_COLUMNS = (
    *("_unit_id", "_worker_id", "_golden", "_tainted", "_missed", "_channel", "_country", "_region", "_city"),
)
_WHOLE_ITEM_ANSWERS = ("choices", "rating", "taxonomy", "number")


@dataclass(frozen=True)
class Export:
    """A tool's export as a table with one row a judgment, and the names of its item and annotator columns."""

    tool: str
    table: Table
    item: str
    annotator: str
    candidates: tuple[str, ...]
    """The columns that may be layers."""
    certain: bool = False
    """The tool says that all the candidates are annotators' answers."""
    notes: tuple[Message, ...] = ()
    answers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Layer -> item -> right label, for the test questions."""


def find_export(table: Table, choices: NamedColumns) -> Export | None:
    """The table as a known tool's export, if it has that tool's own columns."""
    for read in (_crowdflower, _mechanical_turk, _label_studio, _flat_label_studio):
        if export := read(table, choices):
            return export
    return None


def _is_true(table: Table, name: str) -> np.ndarray:
    """A mask [row] of the column's true cells; all false if the table lacks the column."""
    if name not in table.header:
        return np.zeros(len(table), bool)
    cells, codes = table.column(name).factorised()
    return np.array([label_key(cell) in _TRUE for cell in cells])[codes]


def _crowdflower(table: Table, choices: NamedColumns) -> Export | None:
    """The full report of CrowdFlower, later Figure Eight and Appen."""
    header = _crowdflower_header(table.header)
    table = replace(table, header=header)
    if "_unit_id" in header and "_worker_id" not in header and "_trusted_judgments" in header:
        cause = Message("This is CrowdFlower's aggregated report, which does not have the single judgments.")
        raise refuse("aggregated-report", cause, Message("Download the job's full report."))
    if not {"_unit_id", "_worker_id"} <= set(header):
        return None
    item, notes = choices.item or "_unit_id", []
    if (tainted := _is_true(table, "_tainted")).any():
        notes.append(Message("Tainted judgments, left out: %(count)s.", count=int(tainted.sum())))
        table = table.take(~tainted)
    questions = [name for name in header if f"{name}_gold".lower() in map(str.lower, header)]
    answers: dict[str, dict[str, str]] = {}
    if len(table) and len(golden := np.flatnonzero(_is_true(table, "_golden"))):
        tests = table.take(golden)
        for name in questions:
            # A question that accepts several answers lists one on each line, and has no one right label.
            right = zip(tests.column(item), tests.column(f"{name}_gold"), strict=True)
            answers[name] = {id: answer for id, answer in right if answer and "\n" not in answer}
        # A worker can be given a test question again, after seeing its answer.
        first: dict[tuple[str, str], int] = {}
        for row, pair in enumerate(zip(tests.column(item), tests.column("_worker_id"), strict=True)):
            first.setdefault(pair, row)
        table = table.take(np.delete(np.arange(len(table)), np.delete(golden, list(first.values()))))
        count = len(set(tests.column(item)))
        notes.append(Message("Test questions among the items: %(count)s.", count=count))
    own = [
        name
        for name in header
        if not name.lower().startswith(("_", "x_", "orig_"))
        and not name.lower().endswith(("_gold", "_gold_reason"))
    ]
    # What was uploaded is the same in all of a unit's rows, so a column that varies there holds answers.
    profile = TableProfile(table)
    asked = [
        name
        for name in own
        if name in questions or (len(table) and profile.varies_within(name, profile.distinct("_unit_id")[1]))
    ]
    return Export(
        "CrowdFlower", table, item, "_worker_id", tuple(asked or own), bool(asked), tuple(notes), answers
    )


def _crowdflower_header(header: tuple[str, ...]) -> tuple[str, ...]:
    """The report's own spelling of names that a program has rewritten, as R makes `X_unit_id`."""
    own = {loose_name(name): name for name in _CROWDFLOWER_COLUMNS}
    restored = tuple(own.get(loose_name(name.removeprefix("X_")), name) for name in header)
    marked = not {"_golden", "_tainted"}.isdisjoint(restored) and len(set(restored)) == len(restored)
    return restored if marked and "_unit_id" not in header else header


def _mechanical_turk(table: Table, choices: NamedColumns) -> Export | None:
    """The batch results of Mechanical Turk, without rejected assignments."""
    answers = tuple(name for name in table.header if name.startswith("Answer."))
    if not answers or not {"HITId", "WorkerId"} <= set(table.header):
        return None
    notes = []
    if "AssignmentStatus" in table.header:
        rejected = np.array(table.column("AssignmentStatus")) == "Rejected"
        if rejected.any():
            notes.append(Message("Rejected assignments, left out: %(count)s.", count=int(rejected.sum())))
            table = table.take(~rejected)
    return Export("Mechanical Turk", table, choices.item or "HITId", "WorkerId", answers, True, tuple(notes))


def _flat_label_studio(table: Table, choices: NamedColumns) -> Export | None:
    """JSON-MIN and CSV, where the task's data and the answers are columns alike."""
    if not {"id", "annotator", "annotation_id"} <= set(table.header):
        return None
    own = ("id", "annotator", "annotation_id", "agreement", "was_cancelled", "ground_truth")
    table = table.take(~_is_true(table, "was_cancelled") & (table.column("annotation_id").lengths() > 0))
    candidates = tuple(name for name in table.header if name not in own)
    return Export("Label Studio", table, choices.item or "id", "annotator", candidates)


def _label_studio(table: Table, choices: NamedColumns) -> Export | None:
    """The JSON export: one task a row, with its `data` and a list of annotations."""
    column = next((name for name in ("annotations", "completions") if name in table.header), None)
    if not column or not any('"result"' in cell for cell in table.column(column)):
        return None
    tasks = _task_fields(table)
    own_ids = [name for name in tasks.header if name != "task" and all(tasks.column(name))]
    item = (tasks.find(choices.item) or choices.item) if choices.item else None
    if item == "id" and "id" not in tasks.header:
        item = "task"
    item = item or find_name(ITEM_NAMES, own_ids) or "task"
    text = find_name(TEXT_NAMES, tasks.header)
    carried = {name: tasks.column(name)[:] for name in (item, text) if name}
    rows, records = [], []
    layers: dict[str, None] = {}
    others: dict[str, None] = {}
    cancelled = unjudged = 0
    for row, cell in enumerate(table.column(column)):
        annotations = [each for each in parse_nested(cell) or () if isinstance(each, dict)]
        kept = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
        cancelled, unjudged = cancelled + len(annotations) - len(kept), unjudged + (not kept)
        for annotation in kept:
            answers, skipped = _answers(annotation.get("result"))
            layers |= dict.fromkeys(answers)
            others |= dict.fromkeys(skipped)
            who = annotation.get("completed_by")
            who = who.get("email") or who.get("id") if isinstance(who, dict) else who
            rows.append(row)
            records.append(
                {name: cells[row] for name, cells in carried.items()} | answers | {"completed_by": who}
            )
    if not layers:
        cause = Message("This export of Label Studio has no choices or ratings of whole items.")
        raise refuse("no-judgments", cause, Message("Spans, regions and free text cannot be compared here."))
    notes = []
    if cancelled:
        notes.append(Message("Cancelled annotations, left out: %(count)s.", count=cancelled))
    if unjudged:
        notes.append(Message("Items that nobody judged, left out: %(count)s.", count=unjudged))
    if others:
        notes.append(Message("Spans, regions and free text, left out: %(names)s.", names=quoted(others)))
    judged = records_table(table, rows, records)
    return Export("Label Studio", judged, item, "completed_by", tuple(layers), True, tuple(notes))


def _task_fields(table: Table) -> Table:
    """The fields of each task's `data`, and its id as `task`."""
    ids = table.column("id")[:] if "id" in table.header else map(str, range(1, len(table) + 1))
    data = map(parse_nested, table.column("data") if "data" in table.header else [""] * len(table))
    records = [
        (fields if isinstance(fields, dict) else {}) | {"task": id}
        for id, fields in zip(ids, data, strict=True)
    ]
    return records_table(table, range(len(table)), records)


def _answers(results: Any) -> tuple[dict[str, Any], list[str]]:
    """An annotation's answers about the whole item by question, and the names of its other questions."""
    answers, others = {}, []
    for result in results if isinstance(results, list) else ():
        value = result.get("value") if isinstance(result, dict) else None
        if not isinstance(value, dict):
            continue
        name, kind = as_cell(result.get("from_name")), find_name(_WHOLE_ITEM_ANSWERS, value)
        if kind is None or len(value) > 1:
            others.append(name)
        elif kind == "taxonomy" and isinstance(value[kind], list):
            answers[name] = ["/".join(map(as_cell, path)) for path in value[kind] if isinstance(path, list)]
        else:
            answers[name] = value[kind]
    return answers, others
