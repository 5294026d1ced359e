"""Which cells of a table are whose judgments: one row a judgment, or one column an annotator."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.scheme import MISSING, label_key
from giuria_data_schema.tables import Table
from giuria_scorer.judgments.labels import LONGEST_LABEL, MOST_LABELS, find_name, holds_labels, name_key

ITEM_NAMES = ("item", "item_id", "id", "unit_id", "tweet_id", "post_id", "comment_id", "text_id", "unit")
ANNOTATOR_NAMES = tuple(
    name + suffix
    for name in ("annotator", "worker", "rater", "coder", "judge", "annotatore", "contributor", "labeler")
    for suffix in ("", "_id", "_name")
)
LAYER_NAMES = ("layer", "question", "dimension")
# Columns that annotation sheets carry beside the judgments.
OTHER_NAMES = frozenset(
    name_key(name)
    for name in (
        *("text", "testo", "tweet", "post", "url", "comment", "comments", "note", "notes", "batch", "split"),
        *("time", "timestamp", "date", "created_at", "confidence", "trust", "gold", "majority", "final"),
        *("labelled_by", "remark", "remarks", "commento", "commenti", "data", "duration", "seconds"),
    )
)
SINGLE_LAYER = "label"
Grid = dict[str, dict[str, str]]
"""Annotator -> layer -> column."""
_SEPARATORS = r"\s*[_.:/|\s-]\s*"
_NUMBERED = re.compile(r"[a-z]*\d+|[a-z]", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """One entry for each table row and annotator. `rows` says which table row each entry came from."""

    item_column: str
    items: Sequence[str]
    annotators: Sequence[str]
    layers: dict[str, Sequence[str]]
    rows: np.ndarray
    unused: tuple[str, ...]


def item_column(table: Table, name: str | None = None) -> str:
    """The named column, else one with a usual name, else the first."""
    if name:
        return named_column(table, name)
    others = [column for column in titled_columns(table) if not find_name(ANNOTATOR_NAMES, [column])]
    first = (others or table.header)[0]
    # pandas writes its index with no name: row numbers if ids follow, and otherwise the ids.
    wide = not find_name(ANNOTATOR_NAMES, table.header)
    if wide and table.header[0] not in titled_columns(table) and len(set(table.column(first))) < len(table):
        first = table.header[0]
    return find_name(ITEM_NAMES, others) or first


def titled_columns(table: Table) -> list[str]:
    written = zip(table.header, table.layout.header, strict=True)
    return [column for column, title in written if title.strip() and not title.startswith("Unnamed:")]


def named_column(table: Table, name: str) -> str:
    """The header's spelling of a column that must be there."""
    table.column(name)
    return table.find(name) or name


def label_columns(table: Table, candidates: Sequence[str], known: Collection[str]) -> list[str]:
    """The `known` layers among the candidates; failing that `label`; failing that all that hold labels."""
    if found := [column for column in candidates if find_name(known, [column])]:
        return found
    if single := find_name([SINGLE_LAYER], candidates):
        return [single]
    return _plausible(table, candidates)


def find_cells(
    table: Table,
    *,
    item: str | None,
    annotator: str | None,
    annotators: Sequence[str],
    layers: Sequence[str],
    known: Collection[str],
    extra: Collection[str],
) -> Cells:
    """Read `layers`, or those of the `known` ones that are there, and any layer named in `extra`."""
    if not len(table):
        raise refuse("no-rows", Message("The file has a header and no rows."))
    layouts = Message("Use the columns item, annotator and label, or item and one column for each annotator.")
    if not item and _lacks_header(table):
        raise refuse(
            "no-header", Message("The first row holds judgments, and not the columns' names."), layouts
        )
    item = item_column(table, item)
    who = named_column(table, annotator) if annotator else find_name(ANNOTATOR_NAMES, table.header)
    layer_column = find_name(LAYER_NAMES, table.header)
    if layer_column and not holds_labels(table.column(layer_column)):
        layer_column = None
    rest = [column for column in titled_columns(table) if column not in (item, who, layer_column)]
    grid: Grid
    if who and not annotators:
        named = [] if layer_column else [named_column(table, layer) for layer in layers]
        chosen = named or label_columns(table, rest, known)
        chosen += [column for column in rest if column not in chosen and find_name(extra, [column])]
        grid = {"": {column: column for column in chosen}}
    else:
        # A column such as off_topic, with no annotator in its name, speaks for all of them.
        common = [column for column in rest if find_name(extra, [column])]
        columns = [named_column(table, name) for name in annotators]
        columns = columns or _annotator_columns(table, [column for column in rest if column not in common])
        grid = _wide_grid(columns, [*layers, *known], extra, next(iter(layers), SINGLE_LAYER))
        if not annotators:
            _check_annotators(table, grid, extra)
        grid = {name: own | {column: column for column in common} for name, own in grid.items()}
    used = {column for columns_of in grid.values() for column in columns_of.values()}
    if not used:
        raise refuse(
            "no-judgments",
            Message("None of the columns %(columns)s holds judgments.", columns=quoted(table.header)),
            layouts,
        )
    blank = [""] * len(table)
    cells: dict[str, Sequence[str]] = {
        layer: [
            cell for own in grid.values() for cell in (table.column(own[layer]) if layer in own else blank)
        ]
        for layer in dict.fromkeys(layer for own in grid.values() for layer in own)
    }
    if layer_column and len(cells) == 1:
        cells = _spread([*table.column(layer_column)] * len(grid), *cells.values())
    return Cells(
        item,
        table.column(item)[:] * len(grid),
        table.column(who)[:] if who and "" in grid else [n for n in grid for _ in blank],
        cells,
        np.tile(np.arange(len(table)), len(grid)),
        tuple(column for column in rest if column not in used),
    )


def _lacks_header(table: Table) -> bool:
    """Whether the header is an id and then cells like those below them."""
    first, *others = table.layout.header
    numbered = any(map(str.isdigit, first)) and not first.startswith("Unnamed:")
    return numbered and all(cell in column for cell, column in zip(others, table.columns[1:], strict=True))


def _plausible(table: Table, columns: Sequence[str]) -> list[str]:
    return [c for c in columns if name_key(c) not in OTHER_NAMES and holds_labels(table.column(c))]


def _annotator_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """With many labels and few items, a column of judgments is known by the labels that it shares."""
    cells = {c: table.column(c)[:] for c in columns if name_key(c) not in OTHER_NAMES}
    used = {column: set(own) - {""} for column, own in cells.items()}
    users = Counter(label for own in used.values() if len(own) <= MOST_LABELS for label in own)
    return [
        column
        for column, own in used.items()
        if holds_labels(cells[column])
        or (2 * sum(users[label] > 1 for label in own) > len(own) and max(map(len, own)) <= LONGEST_LABEL)
    ]


def _spread(names: Sequence[str], labels: Sequence[str]) -> dict[str, Sequence[str]]:
    """Rows that each name their layer, as one column a layer."""
    spelling: dict[str, str] = {}
    names = [spelling.setdefault(name_key(name), name.strip() or SINGLE_LAYER) for name in names]
    return {
        layer: [label if name == layer else "" for name, label in zip(names, labels, strict=True)]
        for layer in spelling.values()
    }


def _wide_grid(columns: Sequence[str], layers: Sequence[str], extra: Collection[str], single: str) -> Grid:
    """From headers such as `anna`, `hs_anna` or `anna:hs`."""
    beside = _by_layer(columns, extra)
    taken = {column for own in beside.values() for column in own.values()}
    columns = [column for column in columns if column not in taken]
    grid = _by_layer(columns, layers) or _by_layer(columns, _guess_layers(columns))
    grid = grid or {column: {single: column} for column in columns}
    return {name: grid.get(name, {}) | beside.get(name, {}) for name in grid | beside}


def _by_layer(columns: Sequence[str], layers: Collection[str]) -> Grid:
    grid: Grid = {}
    for column in columns:
        splits = [(column[: cut.start()], column[cut.end() :]) for cut in re.finditer(_SEPARATORS, column)]
        readings = [(a, find_name([b], layers)) for split in splits for a, b in (split, split[::-1])]
        for name, layer in sorted(readings, key=lambda reading: len(reading[0])):
            if layer:
                grid.setdefault(name, {})[layer] = column
                break
    return grid


def _check_annotators(table: Table, grid: Grid, extra: Collection[str]) -> None:
    """A column such as `source` looks like an annotator's, but shares no label with the others."""
    columns = [column for own in grid.values() for layer, column in own.items() if layer not in extra]
    labels = {column: set(map(label_key, set(table.column(column)))) - MISSING for column in columns}
    users = Counter(label for own in labels.values() for label in own)
    strangers = [column for column, own in labels.items() if all(users[label] == 1 for label in own)]
    if 0 < len(strangers) < len(columns) and len(table) >= 5:
        raise refuse(
            "not-an-annotator",
            Message("These columns share no label with any other: %(columns)s.", columns=quoted(strangers)),
            Message(
                "Name the annotators' columns (--annotators), or the column of their names (--annotator)."
            ),
        )


def _guess_layers(columns: Sequence[str]) -> list[str]:
    """The layers, if the headers cross two names or more with two or more others."""
    for pattern in (f"(.+){_SEPARATORS}(.+)", f"(.+?){_SEPARATORS}(.+)"):
        halves = [found.groups() for column in columns if (found := re.fullmatch(pattern, column))]
        sides = [list(dict.fromkeys(side)) for side in zip(*halves, strict=True)]
        if not sides or min(map(len, sides)) < 2 or 4 * len(halves) < 3 * len(sides[0]) * len(sides[1]):
            continue
        worded = [side for side in sides if not all(_NUMBERED.fullmatch(name_key(name)) for name in side)]
        if len(worded) == 1:
            return worded[0]
        raise refuse(
            "ambiguous-layers",
            Message(
                "The header does not say whether the layers are %(first)s or %(second)s.",
                first=quoted(sides[0]),
                second=quoted(sides[1]),
            ),
            Message("Name the layers (--label), or give a scheme."),
        )
    return []
