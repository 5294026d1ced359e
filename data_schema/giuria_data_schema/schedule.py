"""Which phases score the same items, and whether one would give away what another hides."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from .errors import Message, Problem
from .findings import Finding
from .package import Task
from .spec import SPEC_FILE
from .tables import Table
from .texts import normalised_text


def sharing_phases(task: Task) -> set[frozenset[str]]:
    """The pairs of phases that score some of the same items, in any track and under any label."""
    phases = task.spec.phases
    item_table = cache(task.item_table)

    @cache
    def share(one: str, other: str) -> bool:
        pairs = product(_distinct_sets(task, one), _distinct_sets(task, other))
        return one == other or any(_share_items(task, *pair, item_table) for pair in pairs)

    return {
        frozenset(pair) for pair in combinations(phases, 2) if share(*sorted(phases[p].split for p in pair))
    }


def schedule_findings(task: Task, published: Collection[str] = ()) -> list[Finding]:
    """A live phase may score a hidden phase's items only once that one has closed."""
    spec, sharing = task.spec, sharing_phases(task)
    findings = []
    for live, hidden in permutations(spec.phases, 2):
        kinds = spec.phases[live].scores, spec.phases[hidden].scores
        if kinds != ("live", "hidden") or hidden in published or frozenset((live, hidden)) not in sharing:
            continue
        opens, closes = spec.window(live)[0], spec.window(hidden)[1]
        if opens is None or closes is None or opens < closes:
            cause = Message(
                "The live phase “%(live)s” would show scores on items that “%(hidden)s” scores in secret.",
                live=live,
                hidden=hidden,
            )
            fix = Message("Give it other items, or let it open once “%(hidden)s” has closed.", hidden=hidden)
            findings.append(Finding("error", Problem("shared-gold", cause, fix), SPEC_FILE))
    return findings


def _distinct_sets(task: Task, split: str) -> list[tuple[str, str]]:
    """One (track, split) for each different set of items that goes by this name."""
    sets = {
        (s.items, s.gold, *s.where.items()): (track, name)
        for track, name, s in task.spec.splits()
        if name == split
    }
    return list(sets.values())


def _share_items(
    task: Task, one: tuple[str, str], other: tuple[str, str], item_table: Callable[[str, str], Table]
) -> bool:
    positions = task.items(*other).index.find(task.items(*one).index.ids)
    common = np.flatnonzero(positions >= 0)
    if not len(common):
        return False
    gold = task.split(*one).gold
    if gold and gold == task.split(*other).gold:
        return True
    # Two files that both count from 1 share ids but no item. Without texts, the ids have to decide.
    tables, text = (item_table(*one), item_table(*other)), task.spec.columns.text
    if not all(table.find(text) for table in tables):
        return True
    texts = zip(
        tables[0].column(text).take(common), tables[1].column(text).take(positions[common]), strict=True
    )
    return any(normalised_text(a) == normalised_text(b) for a, b in texts)
