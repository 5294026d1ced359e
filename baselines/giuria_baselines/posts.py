"""What every baseline takes: a data frame with a `text` column, or just the texts."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from giuria_data_schema.errors import Message, refuse

Posts = pd.DataFrame | pd.Series | np.ndarray | Sequence[str]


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
    """Without the halves of emoji that cutting a tweet short leaves, which compiled tokenisers reject."""
    return text.encode(errors="ignore").decode()


def cells_of(posts: Posts, column: str | None) -> list[str]:
    """A column as text; blank where the posts lack it, so that missing context is never an error."""
    if isinstance(posts, pd.DataFrame) and column in posts:
        return _as_text(posts[column].tolist())
    return [""] * len(posts)


class Stateless(TransformerMixin, BaseEstimator):
    """A feature that learns nothing from the training posts."""

    def fit(self, posts: Posts, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True
