"""Which layout a table of judgments has, and which columns hold its items and annotators."""

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, named_column
from giuria_scorer.judgments.columns.items import (
    named_like_ids,
    shared_item_column,
    unclear_item,
    unique_item_column,
)
from giuria_scorer.judgments.columns.names import (
    ITEM_NAMES,
    TEXT_NAMES,
    USER_NAMES,
    annotator_column,
)
from giuria_scorer.judgments.columns.profile import TableProfile, titled_columns
from giuria_scorer.judgments.layouts.exports import find_export
from giuria_scorer.judgments.layouts.extraction import (
    USUAL_LAYOUTS,
    from_anonymous_rows,
    from_export,
    from_long,
    from_packed,
    from_wide,
    layer_name_column,
    no_judgments,
)
from giuria_scorer.judgments.layouts.packed import (
    PackedColumns,
    find_packed,
)
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, NamedColumns, RawJudgments
from giuria_scorer.judgments.sources.files import FILE_COLUMN


def find_judgments(table: Table, choices: NamedColumns) -> RawJudgments:
    """The table's judgments, read in the first layout that fits. Refuses the table if that is unclear.

    The order is: the caller's columns of annotators or counts, a tool's export, votes packed in one cell,
    one row a judgment, and one row an item.
    """
    _check_header_and_rows(table, choices)
    by_columns = bool(choices.annotators or choices.counts)
    if not by_columns and not choices.votes and (export := find_export(table, choices)):
        return from_export(export, choices)
    profile = TableProfile(table)
    item = named_column(table, choices.item) if choices.item else None
    who = named_column(table, choices.annotator) if choices.annotator else annotator_column(table.header)
    if by_columns:
        return from_wide(profile, item, choices)
    if packed := _packed_columns(profile, item, who, choices):
        return from_packed(profile, item, packed, choices)
    if who:
        return from_long(profile, item or _long_item_column(profile, who, choices), who, choices)
    for guess in filter(None, (find_name(USER_NAMES, table.header), table.find(FILE_COLUMN))):
        if found := _item_column_given_annotators(profile, item, guess, choices):
            return from_long(profile, found, guess, choices)
    if columns := _repeated_items_and_label(profile, item):
        return from_anonymous_rows(profile, *columns, choices)
    return from_wide(profile, item, choices)


def _repeated_items_and_label(profile: TableProfile, item: str | None) -> tuple[str, str] | None:
    """The columns of the items and of the labels, if items repeat and there is nothing else but texts."""
    table = profile.table
    columns = [c for c in titled_columns(table) if c != FILE_COLUMN and not find_name(TEXT_NAMES, [c])]
    item = item or next(iter(named_like_ids(columns)), None) or find_name(ITEM_NAMES, columns)
    others = [column for column in columns if column != item]
    if not item or len(others) != 1 or 3 * len(profile.distinct(item)[0]) > 2 * len(table):
        return None
    return item, others[0]


def _check_header_and_rows(table: Table, choices: NamedColumns) -> None:
    if not len(table):
        raise refuse("no-rows", Message("The file has a header and no rows."))
    if not choices.item and _lacks_header(table):
        cause = Message("The first row holds judgments, and not the columns' names.")
        raise refuse("no-header", cause, USUAL_LAYOUTS)


def _packed_columns(
    profile: TableProfile, item: str | None, who: str | None, choices: NamedColumns
) -> PackedColumns | None:
    """The columns whose cells each hold all of an item's votes, or None."""
    table = profile.table
    if choices.votes:
        named = [named_column(table, choices.votes)]
    else:
        named = [column for layer in choices.layers if (column := table.find(layer))]
    candidates = [column for column in titled_columns(table) if column != item]
    return find_packed(profile, candidates, named, who, certain=bool(choices.votes))


def _lacks_header(table: Table) -> bool:
    """Whether the header looks like a row of data: an id, and then values that their columns have too."""
    first, *others = table.layout.header
    like_an_id = (any(map(str.isdigit, first)) or first.count(" ") > 2) and not first.startswith("Unnamed:")
    return like_an_id and all(cell in column for cell, column in zip(others, table.columns[1:], strict=True))


def _item_candidates(profile: TableProfile, who: str, choices: NamedColumns) -> list[str]:
    """The columns that may hold the items' ids, if `who` holds the annotators."""
    table = profile.table
    labels = (SINGLE_LAYER, *choices.layers, *choices.known)
    taken = (who, FILE_COLUMN, layer_name_column(profile))
    columns = [c for c in table.header if c not in taken and not find_name(labels, [c])]
    return columns or [column for column in table.header if column not in taken][:1]


def _long_item_column(profile: TableProfile, who: str, choices: NamedColumns) -> str:
    """The items' column in a table with one row a judgment. Refuses the table if there is none."""
    candidates, layer = _item_candidates(profile, who, choices), layer_name_column(profile)
    if found := shared_item_column(profile, candidates, who, layer):
        return found
    people = len(profile.distinct(who)[0])
    # With one row an annotator and no ids, the items are probably the columns.
    if people == len(profile.table) > 1 and not named_like_ids(candidates):
        raise refuse(
            "no-item",
            Message("Each annotator has one row, and no column holds the items' ids."),
            USUAL_LAYOUTS,
        )
    if found := unique_item_column(profile, candidates, layer):
        return found
    raise unclear_item(candidates) if candidates else no_judgments(profile.table)


def _item_column_given_annotators(
    profile: TableProfile, item: str | None, who: str, choices: NamedColumns
) -> str | None:
    """The items' column, if `who` gives some item several annotators. If not, `who` may be an author."""
    candidates = _item_candidates(profile, who, choices)
    if not item and who != FILE_COLUMN:
        candidates = (
            named_like_ids(candidates)
            or [c for c in candidates if find_name(TEXT_NAMES, [c])]
            or candidates[:1]
        )
        if candidates and len(profile.distinct(candidates[0])[0]) == len(profile.table):
            candidates = [column for column in candidates[1:] if find_name(ITEM_NAMES, [column])]
    return shared_item_column(profile, [item] if item else candidates, who, layer_name_column(profile))
