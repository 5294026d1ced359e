"""What a track's context holds. Quick to import, since the catalog of baselines needs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from giuria_baselines.context.graphs import AuthorGraph


@dataclass(frozen=True)
class Context:
    """Which columns of the posts hold what, and the graph of their authors."""

    author: str | None = None
    time: str | None = None
    groups: Sequence[str] = ()
    metadata: Sequence[str] = ()
    descriptions: Sequence[str] = ()
    graph: AuthorGraph | None = None
