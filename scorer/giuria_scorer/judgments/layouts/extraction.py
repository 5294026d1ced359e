"""The judgments of a table whose layout is known, as one entry for each item and annotator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from giuria_data_schema.errors import Message, Problem, Refusal, quoted, refuse
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, loose_name, named_column
from giuria_scorer.judgments.columns.items import (
    check_one_row_an_item,
    unclear_item,
    unique_item_column,
)
from giuria_scorer.judgments.columns.names import (
    ITEM_NAMES,
    LAYER_NAMES,
    TEXT_NAMES,
)
from giuria_scorer.judgments.columns.profile import TableProfile, titled_columns
from giuria_scorer.judgments.layouts.counts import count_columns, counted_votes
from giuria_scorer.judgments.layouts.exports import Export
from giuria_scorer.judgments.layouts.long import answer_columns, layer_columns, name_the_labels, single_labels
from giuria_scorer.judgments.layouts.packed import (
    WHO,
    PackedColumns,
    check_no_lists,
    keyed_numbers,
    unpack_votes,
)
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, ColumnRoles, NamedColumns, RawJudgments
from giuria_scorer.judgments.layouts.wide import AnnotatorGrid, annotator_grid
from giuria_scorer.judgments.sources.files import FILE_COLUMN
from giuria_scorer.judgments.sources.nested import with_columns

_ITEM = "(item)"
_TOTALS = ("total", "totals", "totale", "totali", "grandtotal", "sum", "somma")
USUAL_LAYOUTS = Message(
    "Use the columns item, annotator and label, or item and one column for each annotator."
)


def layer_name_column(profile: TableProfile) -> str | None:
    """The column that names each row's layer, if there is one."""
    column = find_name(LAYER_NAMES, profile.table.header)
    return column if column and profile.holds_labels(column) else None


def from_long(
    profile: TableProfile, item: str, who: str, choices: NamedColumns, export: Export | None = None
) -> RawJudgments:
    """The judgments of a table with one row a judgment. `item` and `who` are its items and annotators."""
    table = profile.table
    layer_column = None if export else layer_name_column(profile)
    rest = [
        column for column in titled_columns(table) if column not in (item, who, layer_column, FILE_COLUMN)
    ]
    candidates = [column for column in rest if not export or column in export.candidates]
    if choices.layers and not layer_column:
        chosen = [named_column(table, layer) for layer in choices.layers]
    elif export and export.certain:
        chosen = answer_columns(profile, candidates, choices)
    else:
        chosen = layer_columns(profile, candidates, item, who, choices)
    if not chosen:
        raise no_judgments(table, name_the_labels())
    chosen += [column for column in rest if column not in chosen and find_name(choices.extra, [column])]
    people = profile.cells(who)
    layers: dict[str, Sequence[str]] = {column: single_labels(profile, column, people) for column in chosen}
    if layer_column and len(layers) == 1:
        layers = _one_column_a_layer(table.column(layer_column), *layers.values())
    unused = tuple(column for column in (candidates if export else rest) if column not in chosen)
    read_as = ColumnRoles("long", item, who, tuple(chosen), unused)
    raw = RawJudgments(read_as, profile.cells(item), people, layers, table.lines, texts=_texts(table, item))
    if who == FILE_COLUMN:
        return _without_unjudged(replace(raw, read_as=replace(read_as, layout="files", annotator=None)))
    return raw


def from_anonymous_rows(profile: TableProfile, item: str, label: str, choices: NamedColumns) -> RawJudgments:
    """The judgments of a table with one row a vote, which does not say whose vote it is."""
    items = profile.cells(item)
    if len(set(zip(items, profile.cells(label), strict=True))) == len(items):
        cause = Message(
            "Items have several rows and no column names the annotators. No item has a label twice, so the "
            "rows may be votes, or one judgment's several labels."
        )
        raise refuse("no-annotator", cause, Message("If they are votes, add a column called “annotator”."))
    seen: Counter[str] = Counter()
    places = []
    for id in items:
        seen[id] += 1
        places.append(str(seen[id]))
    raw = from_long(TableProfile(with_columns(profile.table, {WHO: places})), item, WHO, choices)
    return replace(raw, read_as=replace(raw.read_as, annotator=None), anonymous=True)


def _without_unjudged(raw: RawJudgments) -> RawJudgments:
    """Blank the ids of items without any label: doccano lists every item in each annotator's file."""
    judged = {
        item for labels in raw.layers.values() for item, label in zip(raw.items, labels, strict=True) if label
    }
    if not judged or not (unjudged := len(set(raw.items) - judged)):
        return raw
    note = Message("Items that nobody judged, left out: %(count)s.", count=unjudged)
    return replace(raw, items=[item if item in judged else "" for item in raw.items], notes=(note,))


def from_export(export: Export, choices: NamedColumns) -> RawJudgments:
    """The judgments of an annotation tool's export, with its notes and test questions."""
    table = export.table
    if not len(table):
        raise refuse("no-judgments", Message("There are no judgments."), next(iter(export.notes), None))
    item, who = named_column(table, export.item), named_column(table, choices.annotator or export.annotator)
    raw = from_long(TableProfile(table), item, who, choices, export)
    read_as = replace(raw.read_as, export=export.tool)
    return replace(raw, read_as=read_as, notes=export.notes, answers=export.answers)


def from_packed(
    profile: TableProfile, item: str | None, packed: PackedColumns, choices: NamedColumns
) -> RawJudgments:
    """The judgments of a table that has all of an item's votes in one cell."""
    table = profile.table
    rest = [column for column in table.header if column not in (*packed.columns, packed.people, FILE_COLUMN)]
    item = item or unique_item_column(profile, rest)
    ids = _ids(table, item)
    unused = tuple(column for column in titled_columns(table) if column in rest and column != item)
    read_as = ColumnRoles("packed", item, packed.people, packed.columns, unused)
    numbers = None if packed.people or choices.votes else keyed_numbers(profile, packed.columns[0])
    if numbers and (counts := count_columns(TableProfile(numbers), numbers.header)):
        raw = _from_counts(TableProfile(numbers), ids, counts, choices)
        return replace(
            raw, read_as=replace(read_as, layout="counts", labels=tuple(counts)), texts=_texts(table, item)
        )
    rows, votes, anonymous = unpack_votes(profile, packed, choices.layers)
    if not len(votes):
        raise no_judgments(table)
    votes = with_columns(votes, {_ITEM: [ids[row] for row in rows.tolist()]})
    raw = from_long(TableProfile(votes), _ITEM, WHO, choices)
    read_as = replace(read_as, unused=(*unused, *raw.read_as.unused))
    return replace(raw, read_as=read_as, anonymous=anonymous, texts=_texts(table, item))


def _from_counts(
    profile: TableProfile, ids: Sequence[str], columns: Sequence[str], choices: NamedColumns
) -> RawJudgments:
    """Anonymous judgments from `columns` that count each label's votes. `ids` has each row's item."""
    rows, places, labels = counted_votes(profile, columns)
    layers: dict[str, Sequence[str]] = {next(iter(choices.layers), SINGLE_LAYER): labels}
    items = [ids[row] for row in rows.tolist()]
    return RawJudgments(
        ColumnRoles("counts", None, None, tuple(columns)),
        items,
        places,
        layers,
        profile.table.lines[rows],
        True,
    )


def from_wide(profile: TableProfile, item: str | None, choices: NamedColumns) -> RawJudgments:
    """The judgments of a table with one row an item, whose columns are annotators or counts of votes."""
    table = profile.table
    layer_column = layer_name_column(profile)
    named = [named_column(table, name) for name in choices.annotators]
    counts = [named_column(table, name) for name in choices.counts]
    taken = (layer_column, FILE_COLUMN, *named, *counts)
    item = item or unique_item_column(profile, [c for c in table.header if c not in taken], layer_column)
    rest = [column for column in titled_columns(table) if column not in (item, layer_column, FILE_COLUMN)]
    ids = _ids(table, item)
    if len(ids) > 2 and loose_name(ids[-1]) in _TOTALS and any(map(str.isdigit, ids[0])):
        cause = Message("The last row holds totals, and not an item.")
        raise Refusal(Problem("total-row", cause, Message("Remove it."), lines=(table.line(-1),)))
    if not named and not counts:
        check_one_row_an_item(profile, item, rest, layer_column)
        counts = count_columns(profile, rest)
    if counts:
        raw = _from_counts(profile, ids, counts, choices)
        read_as = replace(raw.read_as, item=item, unused=tuple(c for c in rest if c not in counts))
        return replace(raw, read_as=read_as, texts=_texts(table, item))
    return _from_annotator_columns(
        profile, item, rest, annotator_grid(profile, rest, named, choices), choices
    )


def _from_annotator_columns(
    profile: TableProfile, item: str | None, rest: Sequence[str], grid: AnnotatorGrid, choices: NamedColumns
) -> RawJudgments:
    """The cells of the grid's columns, annotator after annotator. `rest` are all columns but the ids."""
    table, layer_column = profile.table, layer_name_column(profile)
    ids = _ids(table, item)
    used = tuple(dict.fromkeys(column for own in grid.values() for column in own.values()))
    if not used:
        raise no_judgments(table)
    check_no_lists(profile, used)
    if len(used) == 1 and item and not choices.item:
        # One label a row, beside a second id that repeats: the first may number the judgments.
        others = [column for column in rest if find_name(ITEM_NAMES, [column])]
        if any(3 * len(profile.distinct(column)[0]) <= 2 * len(table) for column in others):
            raise unclear_item([item, *others])
    labels = {column: single_labels(profile, column, [column] * len(table)) for column in used}
    blank = [""] * len(table)
    layers: dict[str, Sequence[str]] = {
        layer: [cell for own in grid.values() for cell in (labels[own[layer]] if layer in own else blank)]
        for layer in dict.fromkeys(layer for own in grid.values() for layer in own)
    }
    if layer_column and len(layers) == 1:
        layers = _one_column_a_layer([*table.column(layer_column)] * len(grid), *layers.values())
    read_as = ColumnRoles("wide", item, None, used, tuple(column for column in rest if column not in used))
    people = [name for name in grid for _ in blank]
    return RawJudgments(
        read_as, ids * len(grid), people, layers, np.tile(table.lines, len(grid)), texts=_texts(table, item)
    )


def _ids(table: Table, item: str | None) -> list[str]:
    """Each row's item id, or its number from 1 if the table has no column of ids."""
    return table.column(item)[:] if item else [str(row) for row in range(1, len(table) + 1)]


def _texts(table: Table, item: str | None) -> tuple[Sequence[str], Sequence[str]]:
    """The items' ids and their texts, or two empty tuples if the table has no texts."""
    text = find_name(TEXT_NAMES, table.header)
    return (table.column(item) if item else _ids(table, item), table.column(text)) if text else ((), ())


def no_judgments(table: Table, fix: Message = USUAL_LAYOUTS) -> Refusal:
    columns = [column for column in table.header if column not in (FILE_COLUMN, WHO, _ITEM)]
    cause = Message("None of the columns %(columns)s holds judgments.", columns=quoted(columns))
    return refuse("no-judgments", cause, fix)


def _one_column_a_layer(names: Sequence[str], labels: Sequence[str]) -> dict[str, Sequence[str]]:
    """From each row's layer name and label to a column for each layer, blank on other layers' rows."""
    spelling: dict[str, str] = {}
    layer_of = {
        name: spelling.setdefault(loose_name(name), name or SINGLE_LAYER) for name in dict.fromkeys(names)
    }
    return {
        layer: [label if layer_of[name] == layer else "" for name, label in zip(names, labels, strict=True)]
        for layer in spelling.values()
    }
