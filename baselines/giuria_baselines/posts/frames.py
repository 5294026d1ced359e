"""What every baseline takes: a data frame with a `text` column, or just the texts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from giuria_data_schema.errors import Message, refuse

Posts = pd.DataFrame | pd.Series | np.ndarray | Sequence[str]
MISSING_IDS = ("", "0", "nan", "NaN", "NA", "N/A", "#N/A", "None", "null", "NULL", "[deleted]")
"""What exports write in place of an id."""


def _as_text(cells: Sequence[object]) -> list[str]:
    return [cell if isinstance(cell, str) else "" if pd.isna(cell) else str(cell) for cell in cells]


def texts_of(posts: Posts) -> list[str]:
    """The texts, a missing one as the empty string."""
    if isinstance(posts, str) or (isinstance(posts, pd.DataFrame) and "text" not in posts):
        raise refuse("no-texts", Message("A model takes a list of texts, or a frame with a 'text' column."))
    if isinstance(posts, pd.DataFrame):
        return cells_of(posts, "text")
    return _as_text(list(posts))


def encodable(text: str) -> str:
    """The text without lone surrogates, which truncated emoji leave and compiled tokenisers reject."""
    return text.encode(errors="ignore").decode()


def cells_of(posts: Posts, column: str | None) -> list[str]:
    """A column as text; blank where the posts lack it, so that missing context is never an error."""
    if isinstance(posts, pd.DataFrame) and column in posts:
        return _as_text(posts[column].tolist())
    return [""] * len(posts)


def keys_of(posts: Posts, column: str | None) -> list[str]:
    """Ids of authors or groups; blank where unknown, which exports also write as 0 or nan.

    A column of numbers with gaps comes out of pandas with `.0` after each.
    """
    cells = cells_of(posts, column)
    keys = {cell: cell.strip().removesuffix(".0") for cell in set(cells)}
    keys = {cell: "" if key in MISSING_IDS else key for cell, key in keys.items()}
    return [keys[cell] for cell in cells]
