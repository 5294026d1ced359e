"""Which cells of a table are whose judgments, in each of the layouts that files of judgments have."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from giuria_data_schema.errors import Message, Problem, Refusal, quoted, refuse
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, loose_name, named_column
from giuria_scorer.judgments.columns.items import (
    by_name,
    check_one_row_an_item,
    shared_item_column,
    unclear_item,
    unique_item_column,
)
from giuria_scorer.judgments.columns.names import (
    ITEM_NAMES,
    LAYER_NAMES,
    TEXT_NAMES,
    USER_NAMES,
    annotator_column,
    is_bookkeeping,
)
from giuria_scorer.judgments.columns.profile import TableProfile, titled_columns
from giuria_scorer.judgments.layouts.counts import count_columns, counted_votes
from giuria_scorer.judgments.layouts.exports import Export, find_export
from giuria_scorer.judgments.layouts.long import answer_columns, layer_columns, name_the_labels, single_labels
from giuria_scorer.judgments.layouts.packed import (
    WHO,
    PackedColumns,
    check_no_lists,
    find_packed,
    keyed_numbers,
    unpack_votes,
)
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, ColumnRoles, NamedColumns, RawJudgments
from giuria_scorer.judgments.layouts.wide import annotator_grid
from giuria_scorer.judgments.sources.files import FILE_COLUMN
from giuria_scorer.judgments.sources.nested import with_columns

_ITEM = "(item)"
_TOTALS = ("total", "totals", "totale", "totali", "grandtotal", "sum", "somma")
_LAYOUTS = Message("Use the columns item, annotator and label, or item and one column for each annotator.")


def label_columns(table: Table, candidates: Sequence[str], known: Collection[str]) -> list[str]:
    """In a table with one row an item: the `known` layers, else `label`, else all columns of labels."""
    if found := [column for column in candidates if find_name(known, [column])]:
        return found
    if single := find_name([SINGLE_LAYER], candidates):
        return [single]
    profile = TableProfile(table)
    return [column for column in candidates if not is_bookkeeping(column) and profile.holds_labels(column)]


def find_judgments(table: Table, choices: NamedColumns) -> RawJudgments:
    """The table's judgments. What `choices` leaves open is settled by the content, or refused."""
    if not len(table):
        raise refuse("no-rows", Message("The file has a header and no rows."))
    if not choices.item and _lacks_header(table):
        cause = Message("The first row holds judgments, and not the columns' names.")
        raise refuse("no-header", cause, _LAYOUTS)
    by_columns = bool(choices.annotators or choices.counts)
    if not by_columns and not choices.votes and (export := find_export(table, choices)):
        return _from_export(export, choices)
    profile = TableProfile(table)
    item = named_column(table, choices.item) if choices.item else None
    who = named_column(table, choices.annotator) if choices.annotator else annotator_column(table.header)
    if by_columns:
        return _one_row_an_item(profile, item, choices)
    votes = (
        [named_column(table, choices.votes)]
        if choices.votes
        else [*filter(None, map(table.find, choices.layers))]
    )
    packed = find_packed(
        profile, [c for c in titled_columns(table) if c != item], votes, who, bool(choices.votes)
    )
    if packed:
        return _from_packed(profile, item, packed, choices)
    if who:
        return _one_row_a_judgment(profile, item or _long_item(profile, who, choices), who, choices)
    for guess in filter(None, (find_name(USER_NAMES, table.header), table.find(FILE_COLUMN))):
        if found := _confirms_annotators(profile, item, guess, choices):
            return _one_row_a_judgment(profile, found, guess, choices)
    return _one_row_an_item(profile, item, choices)


def _lacks_header(table: Table) -> bool:
    """Whether the header is an id and then cells like those below them."""
    first, *others = table.layout.header
    like_an_id = (any(map(str.isdigit, first)) or first.count(" ") > 2) and not first.startswith("Unnamed:")
    return like_an_id and all(cell in column for cell, column in zip(others, table.columns[1:], strict=True))


def _layer_column(profile: TableProfile) -> str | None:
    column = find_name(LAYER_NAMES, profile.table.header)
    return column if column and profile.holds_labels(column) else None


def _item_candidates(profile: TableProfile, who: str, choices: NamedColumns) -> list[str]:
    table = profile.table
    labels = (SINGLE_LAYER, *choices.layers, *choices.known)
    taken = (who, FILE_COLUMN, _layer_column(profile))
    columns = [c for c in table.header if c not in taken and not find_name(labels, [c])]
    return columns or [column for column in table.header if column not in taken][:1]


def _long_item(profile: TableProfile, who: str, choices: NamedColumns) -> str:
    candidates, layer = _item_candidates(profile, who, choices), _layer_column(profile)
    if found := shared_item_column(profile, candidates, who, layer):
        return found
    people = len(profile.distinct(who)[0])
    # With one row an annotator and no ids, the items are probably the columns.
    if people == len(profile.table) > 1 and not by_name(candidates):
        raise refuse(
            "no-item", Message("Each annotator has one row, and no column holds the items' ids."), _LAYOUTS
        )
    if found := unique_item_column(profile, candidates, layer):
        return found
    raise unclear_item(candidates) if candidates else _no_judgments(profile.table)


def _confirms_annotators(
    profile: TableProfile, item: str | None, who: str, choices: NamedColumns
) -> str | None:
    """The items' column, if `who` gives some item several annotators. Else it may be a post's author."""
    candidates = _item_candidates(profile, who, choices)
    if not item and who != FILE_COLUMN:
        candidates = (
            by_name(candidates) or [c for c in candidates if find_name(TEXT_NAMES, [c])] or candidates[:1]
        )
        if candidates and len(profile.distinct(candidates[0])[0]) == len(profile.table):
            candidates = [column for column in candidates[1:] if find_name(ITEM_NAMES, [column])]
    return shared_item_column(profile, [item] if item else candidates, who, _layer_column(profile))


def _one_row_a_judgment(
    profile: TableProfile, item: str, who: str, choices: NamedColumns, export: Export | None = None
) -> RawJudgments:
    table = profile.table
    layer_column = None if export else _layer_column(profile)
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
        raise _no_judgments(table, name_the_labels())
    chosen += [column for column in rest if column not in chosen and find_name(choices.extra, [column])]
    people = profile.cells(who)
    layers: dict[str, Sequence[str]] = {column: single_labels(profile, column, people) for column in chosen}
    if layer_column and len(layers) == 1:
        layers = _spread(table.column(layer_column), *layers.values())
    unused = tuple(column for column in (candidates if export else rest) if column not in chosen)
    read_as = ColumnRoles("long", item, who, tuple(chosen), unused)
    cells = RawJudgments(read_as, profile.cells(item), people, layers, table.lines, texts=_texts(table, item))
    if who == FILE_COLUMN:
        return _without_unjudged(replace(cells, read_as=replace(read_as, layout="files", annotator=None)))
    return cells


def _without_unjudged(cells: RawJudgments) -> RawJudgments:
    """doccano lists every item of the project in each annotator's file, whether judged or not."""
    judged = {
        item
        for labels in cells.layers.values()
        for item, label in zip(cells.items, labels, strict=True)
        if label
    }
    if not judged or not (unjudged := len(set(cells.items) - judged)):
        return cells
    note = Message("Items that nobody judged, left out: %(count)s.", count=unjudged)
    return replace(cells, items=[item if item in judged else "" for item in cells.items], notes=(note,))


def _from_export(export: Export, choices: NamedColumns) -> RawJudgments:
    table = export.table
    if not len(table):
        raise refuse("no-judgments", Message("There are no judgments."), next(iter(export.notes), None))
    item, who = named_column(table, export.item), named_column(table, choices.annotator or export.annotator)
    cells = _one_row_a_judgment(TableProfile(table), item, who, choices, export)
    read_as = replace(cells.read_as, export=export.tool)
    return replace(cells, read_as=read_as, notes=export.notes, answers=export.answers)


def _from_packed(
    profile: TableProfile, item: str | None, packed: PackedColumns, choices: NamedColumns
) -> RawJudgments:
    table = profile.table
    rest = [column for column in table.header if column not in (*packed.columns, packed.people, FILE_COLUMN)]
    item = item or unique_item_column(profile, rest)
    ids = _ids(table, item)
    unused = tuple(column for column in titled_columns(table) if column in rest and column != item)
    read_as = ColumnRoles("packed", item, packed.people, packed.columns, unused)
    numbers = None if packed.people or choices.votes else keyed_numbers(profile, packed.columns[0])
    if numbers and (counts := count_columns(TableProfile(numbers), numbers.header)):
        cells = _from_counts(TableProfile(numbers), ids, counts, choices)
        return replace(
            cells, read_as=replace(read_as, layout="counts", labels=tuple(counts)), texts=_texts(table, item)
        )
    rows, votes, anonymous = unpack_votes(profile, packed, choices.layers)
    if not len(votes):
        raise _no_judgments(table)
    votes = with_columns(votes, {_ITEM: [ids[row] for row in rows.tolist()]})
    cells = _one_row_a_judgment(TableProfile(votes), _ITEM, WHO, choices)
    read_as = replace(read_as, unused=(*unused, *cells.read_as.unused))
    return replace(cells, read_as=read_as, anonymous=anonymous, texts=_texts(table, item))


def _from_counts(
    profile: TableProfile, ids: Sequence[str], columns: Sequence[str], choices: NamedColumns
) -> RawJudgments:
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


def _one_row_an_item(profile: TableProfile, item: str | None, choices: NamedColumns) -> RawJudgments:
    table = profile.table
    layer_column = _layer_column(profile)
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
        cells = _from_counts(profile, ids, counts, choices)
        read_as = replace(cells.read_as, item=item, unused=tuple(c for c in rest if c not in counts))
        return replace(cells, read_as=read_as, texts=_texts(table, item))
    grid = annotator_grid(profile, rest, named, choices)
    used = tuple(dict.fromkeys(column for own in grid.values() for column in own.values()))
    if not used:
        raise _no_judgments(table)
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
        layers = _spread([*table.column(layer_column)] * len(grid), *layers.values())
    read_as = ColumnRoles("wide", item, None, used, tuple(column for column in rest if column not in used))
    people = [name for name in grid for _ in blank]
    return RawJudgments(
        read_as, ids * len(grid), people, layers, np.tile(table.lines, len(grid)), texts=_texts(table, item)
    )


def _ids(table: Table, item: str | None) -> list[str]:
    return table.column(item)[:] if item else [str(row) for row in range(1, len(table) + 1)]


def _texts(table: Table, item: str | None) -> tuple[Sequence[str], Sequence[str]]:
    text = find_name(TEXT_NAMES, table.header)
    return (table.column(item) if item else _ids(table, item), table.column(text)) if text else ((), ())


def _no_judgments(table: Table, fix: Message = _LAYOUTS) -> Refusal:
    columns = [column for column in table.header if column not in (FILE_COLUMN, WHO, _ITEM)]
    cause = Message("None of the columns %(columns)s holds judgments.", columns=quoted(columns))
    return refuse("no-judgments", cause, fix)


def _spread(names: Sequence[str], labels: Sequence[str]) -> dict[str, Sequence[str]]:
    """Rows that each name their layer, as one column a layer."""
    spelling: dict[str, str] = {}
    layer_of = {
        name: spelling.setdefault(loose_name(name), name or SINGLE_LAYER) for name in dict.fromkeys(names)
    }
    return {
        layer: [label if layer_of[name] == layer else "" for name, label in zip(names, labels, strict=True)]
        for layer in spelling.values()
    }
