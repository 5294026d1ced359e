"""Which column holds the items' ids. A name suggests one, and its cells must confirm it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from giuria_data_schema.errors import Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.option_names import Option
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, loose_name, named_column
from giuria_scorer.judgments.columns.names import (
    ITEM_NAMES,
    TEXT_NAMES,
    is_bookkeeping,
    is_id_name,
    may_identify_item,
)
from giuria_scorer.judgments.columns.profile import TableProfile, titled_columns, varies

_USUAL_NAMES = [loose_name(name) for name in ITEM_NAMES]
# Names that leave no doubt. A plain `id` is not among them, since it may number the judgments.
_CERTAIN_IN_WIDE = frozenset(map(loose_name, ("item", "item_id")))
_CERTAIN_IN_LONG = _CERTAIN_IN_WIDE | {loose_name("unit_id")}
_MOST_REPEATED = 0.2
"""The share of rows that may judge again what their annotator has judged, if a column holds the items."""


@dataclass(frozen=True)
class _ItemFit:
    """How well a column fits as the items' ids, in a table with one row a judgment."""

    column: str
    shared: float
    """The share of rows whose item has another annotator too."""
    repeated: float
    """The share of rows whose annotator has judged the item in an earlier row."""


def named_like_ids(columns: Sequence[str]) -> list[str]:
    """The columns that are named like ids, the most usual names first."""

    def rank(column: str) -> int:
        return (
            _USUAL_NAMES.index(loose_name(column))
            if loose_name(column) in _USUAL_NAMES
            else len(_USUAL_NAMES)
        )

    return sorted(filter(is_id_name, columns), key=rank)


def shared_item_column(
    profile: TableProfile, candidates: Sequence[str], who: str, layer: str | None
) -> str | None:
    """In a table with one row a judgment, the column whose values each come once for several annotators.

    `who` is the annotators' column, and `layer` the column that names each row's layer. Returns None if no
    column fits. Refuses the file if several fit and group the rows differently.
    """
    people = profile.distinct(who)[1]
    if not people.any():
        return None
    layers = profile.distinct(layer)[1] if layer else np.zeros_like(people)
    ids = named_like_ids(candidates)
    named_as_item = bool(ids) and loose_name(ids[0]) in _CERTAIN_IN_LONG
    if named_as_item and varies(people, profile.distinct(ids[0])[1]):
        return ids[0]
    texts = [column for column in candidates if find_name(TEXT_NAMES, [column])]
    others = [column for column in candidates if column not in ids and may_identify_item(column)]

    def fitting(columns: Sequence[str]) -> list[_ItemFit]:
        fits = (_measure_fit(profile, column, people, layers) for column in columns)
        return [fit for fit in fits if fit.shared and fit.repeated <= _MOST_REPEATED]

    fits = fitting([*ids, *texts])
    usual = bool(fits) and loose_name(fits[0].column) in _USUAL_NAMES
    if not (fits and fits[0].column in ids):
        # If each annotator has one row, every column of labels would pass for the items.
        fits += fitting(others) if people.max() + 1 < len(people) else []
    fits = [fit for fit in fits if fit.shared >= 0.05 or fit.column in ids]
    if not fits:
        return None
    if named_as_item:
        # By the named column no item has two annotators. Only a column that fits perfectly casts doubt on it.
        if rivals := [fit.column for fit in fits if fit.shared == 1 and not fit.repeated]:
            raise unclear_item([ids[0], *rivals])
        return None
    # Two posts may have one text, so a text is a rival only if it splits the rows of one id.
    if fits[0].column in ids and not any(_splits_items(profile, text, fits[0].column) for text in texts):
        fits = [fit for fit in fits if fit.column not in texts]
    return _best_fit(profile, fits, ids, texts, prefer_first=usual)


def _best_fit(
    profile: TableProfile,
    fits: Sequence[_ItemFit],
    ids: Sequence[str],
    texts: Sequence[str],
    *,
    prefer_first: bool,
) -> str:
    """The column with the fewest repeated judgments. Refuses a tie between different groupings."""
    fewest = min(fit.repeated for fit in fits)
    best = [fit for fit in fits if fit.repeated == fewest]
    if len(best) > 1 and best[0].column not in ids:
        best = [fit for fit in best if fit.shared == 1] or best
    best.sort(key=lambda fit: fit.column in texts)
    if all(_same_groups(profile, best[0].column, fit.column) for fit in best) and (
        best[0].shared >= 0.5 or best[0].column in ids or not ids
    ):
        return fits[0].column if prefer_first and _nearly_same(fits[0], best[0]) else best[0].column
    raise unclear_item([*dict.fromkeys([*(fit.column for fit in best), *ids[:1]])])


def unique_item_column(
    profile: TableProfile, candidates: Sequence[str], layer: str | None = None
) -> str | None:
    """With one row an item: the column whose values differ on nearly every row, or None."""
    table = profile.table
    layers = profile.distinct(layer)[1] if layer else np.zeros(len(table), np.int64)
    ids = named_like_ids(candidates)
    if ids and loose_name(ids[0]) in _CERTAIN_IN_WIDE:
        return ids[0]
    titled = titled_columns(table)
    texts = [column for column in candidates if find_name(TEXT_NAMES, [column])]
    others = [column for column in candidates if column in titled and not is_bookkeeping(column)]
    # pandas writes its index with no name: row numbers if ids follow, and otherwise the ids.
    index = [column for column in candidates if column not in titled]

    def repeats(column: str) -> float:
        """The share of filled rows that repeat an earlier row's value, or 1 if most rows are blank."""
        filled = profile.filled(column)
        keys = (profile.distinct(column)[1] * (layers.max() + 1) + layers)[filled]
        return 1 - _count_distinct(keys) / len(keys) if 2 * len(keys) > len(table) else 1

    def has_own_values(column: str) -> bool:
        """Whether other columns lack most of its values. They would share an annotator's labels."""
        own = profile.labels(column) if profile.is_short(column) else None
        rest = (other for other in others if other != column and profile.is_short(other))
        return not own or not any(2 * len(own & profile.labels(other)) > len(own) for other in rest)

    if ids and loose_name(ids[0]) in _USUAL_NAMES and repeats(ids[0]) <= _MOST_REPEATED:
        return ids[0]
    for column in (*ids, *others[:1], *filter(has_own_values, others[1:]), *index, *texts):
        if repeats(column) <= _MOST_REPEATED and (column in ids or column in index or len(table) < 5):
            return column
        if repeats(column) <= _MOST_REPEATED and has_own_values(column):
            return column
    return next(iter(ids), None)


def unclear_item(candidates: Sequence[str]) -> Refusal:
    return refuse(
        "ambiguous-item",
        Message("It is not clear which column holds the items' ids: %(names)s.", names=quoted(candidates)),
        Message("Name that column (%(option)s).", option=Option("item")),
    )


def check_one_row_an_item(
    profile: TableProfile, item: str | None, candidates: Sequence[str], layer: str | None
) -> None:
    """Refuses a table that was taken for one row an item, if most items are on several rows."""
    if item is None:
        # Without ids, every column must be an annotator's. One that shares no label may be the ids.
        first, *others = [profile.labels(column) for column in candidates] or [set()]
        if first and not any(first & labels for labels in others):
            raise unclear_item(candidates)
        return
    items = profile.distinct(item)[1]
    if layer:
        items = items * len(profile.distinct(layer)[0]) + profile.distinct(layer)[1]
    filled = profile.filled(item)
    rows = int(filled.sum())
    if 3 * _count_distinct(items[filled]) > 2 * rows:
        return
    people = [
        column
        for column in candidates
        if len(np.unique((items * len(profile.table) + profile.distinct(column)[1])[filled])) == rows
    ]
    if people:
        cause = Message(
            "The values of “%(item)s” repeat, on rows that differ in %(names)s.",
            item=excerpt(item),
            names=quoted(people),
        )
        fix = Message(
            "Name the column of the annotators (%(annotator)s), or that of the items (%(item)s).",
            annotator=Option("annotator"),
            item=Option("item"),
        )
        raise refuse("ambiguous-layout", cause, fix)


def _measure_fit(profile: TableProfile, column: str, people: np.ndarray, layers: np.ndarray) -> _ItemFit:
    """The column's fit, given each row's annotator and layer as indices [row]."""
    filled = profile.filled(column)
    if 2 * filled.sum() <= len(filled):
        return _ItemFit(column, 0, 1)
    items, annotator_count = profile.distinct(column)[1][filled], people.max() + 1
    pairs = items * annotator_count + people[filled]
    distinct = np.unique(pairs)
    annotators = np.bincount(distinct // annotator_count)
    if layers.any():
        distinct = np.unique(pairs * (layers.max() + 1) + layers[filled])
    return _ItemFit(column, float((annotators[items] > 1).mean()), 1 - len(distinct) / len(items))


def _count_distinct(keys: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(keys)))) + bool(len(keys))


def _nearly_same(usual: _ItemFit, best: _ItemFit) -> bool:
    """Whether a column with a usual name fits as well as the best, but for a few repeated judgments."""
    return usual is best or (usual.repeated <= 0.02 and usual.shared > best.shared)


def _same_groups(profile: TableProfile, first: str, second: str) -> bool:
    """Whether two columns divide the rows into the same groups."""
    return np.array_equal(profile.distinct(first)[1], profile.distinct(second)[1])


def _splits_items(profile: TableProfile, text: str, item: str) -> bool:
    """Whether many items would have several texts, as when each annotator's rows are numbered afresh."""
    items, filled = profile.distinct(item)[1], profile.filled(text)
    pairs = np.unique((items * len(items) + profile.distinct(text)[1])[filled])
    return len(pairs) > 1.25 * len(np.unique(items[filled]))


def item_column(table: Table, name: str | None = None) -> str:
    """In a table with one row an item: the named column, else one with a usual name, else the first."""
    if name:
        return named_column(table, name)
    titled = titled_columns(table)
    first = (titled or table.header)[0]
    # pandas writes its index with no name: row numbers if ids follow, and otherwise the ids.
    if table.header[0] not in titled and len(set(table.column(first))) < len(table):
        first = table.header[0]
    return find_name(ITEM_NAMES, titled) or first
