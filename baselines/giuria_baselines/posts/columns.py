"""Finding the columns of a table of posts, by their usual names."""

import re

from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.option_names import Option
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name, named_column

PROVENANCE = "labelled_by"
LABEL_NAME = "label_name"
MODEL_MARK = "model"
TARGET_SEPARATOR = "|"
USUAL_NAMES = {
    "text": "text anonymized_text full_text testo tweet tweet_text body content message post comment",
    "label": "label hs hate hateful hate_speech etichetta class prediction",
    "time": "created_at date time timestamp datetime created created_utc posted_at day data",
    "author": "author author_id anonymized_user_id user_id user username screen_name autore utente",
    "target": "target targets target_group target_ident bersaglio",
    "place": "region regione province provincia place location luogo area state county country",
}
_ID_OR_LINK = re.compile(r"(?=.*[0-9])[!-~]+")
"""One ASCII word with a digit in it."""
_ROWS_TO_SAMPLE = 200


def find_column(table: Table, role: str, name: str | None = None) -> str | None:
    """The column `name`, which must be there; without it, the one with a usual name for `role`."""
    if name:
        return named_column(table, name)
    usual = USUAL_NAMES[role].split()
    candidates = [column for column in table.header if find_name(usual, [column])]
    if role == "text":
        candidates = [column for column in candidates if not _holds_ids(table, column)]
    return find_name(usual, candidates)


def _holds_ids(table: Table, column: str) -> bool:
    """Whether a column such as `tweet` or `post` holds ids or links in place of texts. `text` never does."""
    cells = [cell for cell in table.column(column)[:_ROWS_TO_SAMPLE] if cell]
    ids = sum(bool(_ID_OR_LINK.fullmatch(cell)) for cell in cells)
    return not find_name(["text"], [column]) and ids > 0.9 * len(cells)


def need_column(table: Table, role: str, name: str | None = None) -> str:
    """As `find_column`, but refuses a table that has no such column."""
    if found := find_column(table, role, name):
        return found
    raise refuse(
        "missing-column",
        Message(
            "None of the columns %(columns)s is called “%(role)s”.", columns=quoted(table.header), role=role
        ),
        Message("Name the right one (%(option)s).", option=Option(role)),
        source=table.name,
    )
