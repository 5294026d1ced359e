"""Volume and the positive share, over time and by target."""

from typing import Any

import numpy as np

from giuria_baselines.corpus.columns import TARGET_SEPARATOR
from giuria_baselines.corpus.posts import Categories, Corpus

MOST_TARGETS = 30
MOST_PERIODS = 1500
_MONDAY = np.datetime64("1970-01-05")


def target_masks(targets: Categories) -> dict[str, np.ndarray]:
    """The posts of each of the largest target groups. A post may have several, joined by `|`."""
    spelling: dict[str, str] = {}
    cells: dict[str, set[int]] = {}
    for code, cell in enumerate(targets.names):
        for name in filter(None, map(str.strip, cell.split(TARGET_SEPARATOR))):
            cells.setdefault(spelling.setdefault(name.casefold(), name), set()).add(code)
    sizes = np.bincount(targets.codes[targets.codes >= 0])
    largest = sorted(cells, key=lambda name: (-sizes[list(cells[name])].sum(), name))[:MOST_TARGETS]
    return {name: np.isin(targets.codes, list(cells[name])) for name in largest}


def target_view(corpus: Corpus, masks: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    return [
        {"target": name, "posts": int(posts.sum()), "positive": int(corpus.positive[posts].sum())}
        for name, posts in masks.items()
    ]


def time_view(days: np.ndarray, positive: np.ndarray, masks: dict[str, np.ndarray]) -> dict[str, Any]:
    """Counts for every day, week or month from the first post to the last, whichever suits the span.

    `focus` has the first and last periods of the bulk of the posts, if a few lie far from it.
    """
    dated = ~np.isnat(days)
    days, positive = days[dated], positive[dated]
    # A few stray old posts should not squeeze all the others into a corner of the chart.
    early, late = np.quantile(days.astype(np.int64), [0.005, 0.995], method="nearest")
    whole = int((days.max() - days.min()).astype(int))
    focused = 2 * (late - early) < whole
    span = late - early if focused else whole
    if span <= 92 and whole <= MOST_PERIODS:
        unit, starts = "day", np.arange(days.min(), days.max() + 1)
    elif span <= 731 and whole <= 7 * MOST_PERIODS:
        unit, starts = (
            "week",
            np.arange(days.min() - (days.min() - _MONDAY).astype(int) % 7, days.max() + 1, 7),
        )
    else:
        first, last = (day.astype("datetime64[M]") for day in (days.min(), days.max()))
        unit, starts = "month", np.arange(first, last + 1).astype("datetime64[D]")
    period = np.searchsorted(starts, days, side="right") - 1

    def series(posts: np.ndarray) -> dict[str, list[int]]:
        return {
            "posts": np.bincount(period[posts], minlength=len(starts)).tolist(),
            "positive": np.bincount(period[posts & positive], minlength=len(starts)).tolist(),
        }

    return {
        "unit": unit,
        "first": str(days.min()),
        "last": str(days.max()),
        "focus": np.quantile(period, [0.005, 0.995], method="nearest").tolist() if focused else None,
        "starts": starts.astype(str).tolist(),
        **series(np.ones(len(days), bool)),
        "targets": [{"target": name, **series(posts[dated])} for name, posts in masks.items()],
    }
