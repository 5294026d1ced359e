"""Finding a column by its name, whatever its letter case, spaces and punctuation."""

import re
import unicodedata
from collections.abc import Iterable

from giuria_data_schema.tables.table import Table


def loose_name(name: str) -> str:
    """A name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_name(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """The first of `wanted` that is among `names`, in the spelling of `names`; None if there is none."""
    by_key = {loose_name(name): name for name in reversed(list(names))}
    return next((by_key[key] for key in map(loose_name, wanted) if key in by_key), None)


def named_column(table: Table, name: str) -> str:
    """The header's spelling of a column. Refuses the table if it lacks the column."""
    table.column(name)
    return table.find(name) or name
