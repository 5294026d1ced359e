"""Volume and the positive share, over time and by target."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from giuria_baselines.corpus.disclosure import Grouping, one_hot
from giuria_baselines.corpus.reading import Categories, Corpus
from giuria_baselines.corpus.vocabulary import PERSONAL
from giuria_baselines.posts.columns import TARGET_SEPARATOR

MOST_TARGETS = 30
MOST_PERIODS = 1500
_MONDAY = np.datetime64("1970-01-05")


def group_by_target(corpus: Corpus, *, organisers: bool) -> tuple[list[str], Grouping]:
    """The largest targets, and their posts. A post may have several, joined by `|`.

    Targets of few authors, and those that name an account or an address, are only for `organisers`.
    """
    targets = corpus.targets or Categories([], np.full(len(corpus.positive), -1))
    spelling: dict[str, str] = {}
    cells: dict[str, set[int]] = {}
    for code, cell in enumerate(targets.names):
        for name in filter(None, map(str.strip, cell.split(TARGET_SEPARATOR))):
            cells.setdefault(spelling.setdefault(name.casefold(), name), set()).add(code)
    sizes = np.bincount(targets.codes[targets.codes >= 0])
    allowed = (name for name in cells if organisers or not PERSONAL.search(name))
    largest = sorted(allowed, key=lambda name: (-sizes[list(cells[name])].sum(), name))[:MOST_TARGETS]
    named = np.zeros((len(targets.names), len(largest)), np.int32)
    for group, name in enumerate(largest):
        named[list(cells[name]), group] = 1
    members = one_hot(targets.codes, len(targets.names)) @ sparse.csr_matrix(named)
    grouping = Grouping.of(members, corpus.authorship)
    grouping.shown |= organisers
    return largest, grouping


@dataclass(frozen=True)
class Periods:
    """Every day, week or month from the first post to the last."""

    unit: str
    starts: np.ndarray
    codes: np.ndarray
    """Each post's index into `starts`, or -1 if it has no date."""
    focus: list[int] | None
    """The first and last periods of the bulk of the posts, if a few lie far from it."""


def split_periods(all_days: np.ndarray) -> Periods:
    """Periods of the unit that suits the span of the posts' days."""
    dated = ~np.isnat(all_days)
    days = all_days[dated]
    # A few stray old posts should not squeeze all the others into a corner of the chart.
    early, late = np.quantile(days.astype(np.int64), [0.005, 0.995], method="nearest")
    whole = int((days.max() - days.min()).astype(int))
    focused = 2 * (late - early) < whole
    span = late - early if focused else whole
    if span <= 92 and whole <= MOST_PERIODS:
        unit, starts = "day", np.arange(days.min(), days.max() + 1)
    elif span <= 731 and whole <= 7 * MOST_PERIODS:
        monday = days.min() - (days.min() - _MONDAY).astype(int) % 7
        unit, starts = "week", np.arange(monday, days.max() + 1, 7)
    else:
        first, last = (day.astype("datetime64[M]") for day in (days.min(), days.max()))
        unit, starts = "month", np.arange(first, last + 1).astype("datetime64[D]")
    codes = np.where(dated, np.searchsorted(starts, all_days, side="right") - 1, -1)
    focus = np.quantile(codes[dated], [0.005, 0.995], method="nearest").tolist() if focused else None
    return Periods(unit, starts, codes, focus)


def time_view(
    periods: Periods,
    blank: Collection[int],
    days: np.ndarray,
    positive: np.ndarray,
    targets: dict[str, np.ndarray],
) -> dict[str, Any]:
    """Counts for each period, or None for those in `blank`, of all posts and of each target's (a mask)."""
    dated = ~np.isnat(days)

    def counts(posts: np.ndarray) -> list[int | None]:
        found = np.bincount(periods.codes[posts & dated], minlength=len(periods.starts)).tolist()
        return [None if period in blank else count for period, count in enumerate(found)]

    def series(posts: np.ndarray) -> dict[str, list[int | None]]:
        return {"posts": counts(posts), "positive": counts(posts & positive)}

    return {
        "unit": periods.unit,
        "first": str(days[dated].min()),
        "last": str(days[dated].max()),
        "focus": periods.focus,
        "starts": periods.starts.astype(str).tolist(),
        **series(dated),
        "targets": [{"target": name, **series(posts)} for name, posts in targets.items()],
    }
