"""The ways in which what participants get can give the gold away."""

from __future__ import annotations

import filecmp
from collections.abc import Iterator

import numpy as np

from . import telling
from .errors import Message, Problem, excerpt
from .findings import Finding
from .gold import is_unnamed, label_codes
from .overlap import RowsCache, find_overlap
from .package import MOST_PAGE_BYTES, Task, gold_exposed
from .sources import utf8
from .tables import Table
from .texts import normalised_text

_AGREEING_SHARE = 0.75
_REMOVE_TEXTS = Message("Remove them from one of the two, unless such repeats are natural in this data.")


def gold_copies(task: Task) -> Iterator[Finding]:
    """Files for participants that are a gold file, and pages that quote most of one."""
    spec = task.spec
    files = {path: task.locate(path) for path in sorted(spec.paths()) if task.locate(path).is_file()}
    pages = {*spec.pages.values(), spec.terms} & files.keys()
    for gold in sorted(spec.gold_paths() & files.keys()):
        small = files[gold].stat().st_size <= MOST_PAGE_BYTES
        lines = set(utf8(files[gold].read_bytes()).decode().split("\n")[1:]) if small and pages else set()
        lines = {line.strip() for line in lines} - {""}
        for path in sorted(spec.public_paths() & files.keys()):
            shown = lines.intersection(map(str.strip, task.text(path).split("\n"))) if path in pages else ()
            if 2 * len(shown) > len(lines) or filecmp.cmp(files[path], files[gold], shallow=False):
                yield Finding("error", gold_exposed(gold), path)


def labels_left(task: Task, track: str, split: str) -> Iterator[Finding]:
    """Columns of the items, or of their context, that hold the label or stand for it."""
    items = task.items(track, split)
    fix = Message("Remove the column from the participants' file.")
    for table, rows, positions in _public_rows(task, track, split):
        if table.find(items.label) and not table.column(items.label).take(rows).is_blank():
            cause = Message(
                "Participants get this file, and it holds the label “%(label)s”.", label=items.label
            )
            yield Finding("error", Problem("labels-left", cause, fix), table.name)
            continue
        codes = task.gold(track, split).codes[positions]
        for name, cells in zip(table.header, table.columns, strict=True):
            is_text = name == table.find(task.spec.columns.text)
            if (
                not is_text
                and (codes >= 0).any()
                and telling.gives_labels(cells.take(rows[codes >= 0]), codes[codes >= 0])
            ):
                cause = Message(
                    "Participants get this file, and its column “%(name)s” gives away the label “%(label)s”.",
                    name=excerpt(name),
                    label=items.label,
                )
                yield Finding("error", Problem("labels-left", cause, fix), table.name)


def telling_order(task: Task, track: str, split: str) -> Iterator[Finding]:
    gold = task.gold(track, split)
    scored = np.flatnonzero(gold.codes >= 0)
    ids, codes = gold.items.index.ids.take(scored), gold.codes[scored].astype(np.intp)

    def warning(code: str, what: Message, pattern: telling.Pattern, fix: Message, source: str) -> Finding:
        cause = Message(
            "%(what)s tells the label “%(label)s”: it points to %(size)s items of which %(hits)s are "
            "“%(value)s”, against %(share)s%% of all %(total)s.",
            what=what,
            label=gold.items.label,
            size=pattern.size,
            hits=pattern.hits,
            value=gold.items.labels[pattern.code],
            share=round(100 * float(np.mean(codes == pattern.code))),
            total=len(codes),
        )
        return Finding("warning", Problem(code, cause, fix), source)

    by_id = codes[telling.id_order(ids)]
    if (
        pattern := telling.telling_id_form(ids, codes)
        or telling.telling_stretch(by_id)
        or telling.telling_rhythm(by_id)
    ):
        what, fix = Message("The order or form of the ids"), Message("Give the items new, random ids.")
        yield warning("telling-ids", what, pattern, fix, task.split(track, split).items)
    for table, rows, positions in _public_rows(task, track, split):
        kept = gold.codes[positions] >= 0
        by_row = gold.codes[positions][kept].astype(np.intp)
        orders = [by_row]
        # A data frame that is shuffled and saved with its index still shows its old order.
        if is_unnamed(table.header[0]):
            orders.append(by_row[telling.id_order(table.columns[0].take(rows[kept]))])
        for ordered in orders if len(by_row) else []:
            if pattern := telling.telling_stretch(ordered) or telling.telling_rhythm(ordered):
                what, fix = (
                    Message("The order of the rows"),
                    Message("Shuffle the rows, and save no row numbers."),
                )
                yield warning("telling-rows", what, pattern, fix, table.name)
                break


def training_overlap(rows: RowsCache, track: str, split: str) -> Iterator[Finding]:
    """Items that are also in a training file that has their label. Participants get those of every track."""
    task = rows.task
    spec, items, ours = task.spec, task.items(track, split), rows.of_split(track, split)
    table, ids = ours.table, items.index.ids
    for path in spec.training_paths():
        if not task.table(path).find(items.label):
            continue
        overlap = find_overlap(ours, rows.of_file(path), task.excluded(track, split))
        # Another track's corpus may use the same numbers for other posts.
        same = (overlap.by_number if path in spec.tracks[track].train else overlap.by_id) >= 0
        if same.any():
            cause = Message(
                "Ids of items are also in %(train)s (items: %(count)s).", train=path, count=int(same.sum())
            )
            fix = Message(
                "Remove them from one of the two; if they are different posts, give them different ids."
            )
            yield Finding(
                "error", table.problem("id-overlap", cause, fix, np.flatnonzero(same), ids), table.name
            )
        if len(copied := np.flatnonzero((overlap.by_text >= 0) & ~same)):
            cause = Message(
                "Texts of items are also in %(train)s (items: %(count)s).", train=path, count=len(copied)
            )
            if overlap.natural or not _labels_agree(task, track, split, path, overlap.by_text):
                yield Finding(
                    "warning", table.problem("text-overlap", cause, _REMOVE_TEXTS, copied, ids), table.name
                )
                continue
            fix = Message(
                "That is too many for natural repeats, and participants get their labels. Remove them from "
                "one of the two, or list their ids under “exclude”."
            )
            yield Finding("error", table.problem("text-overlap", cause, fix, copied, ids), table.name)


def _labels_agree(task: Task, track: str, split: str, path: str, matches: np.ndarray) -> bool:
    """Whether the training rows that match the items have the items' gold labels.

    They do not where one text is asked about several times, as with each target of a stance task.
    """
    if not task.split(track, split).gold:
        return False
    gold, found = task.gold(track, split), matches >= 0
    given = label_codes(task.table(path).column(gold.items.label).take(matches[found]), gold.items.labels)
    return float(np.mean(given == gold.codes[found])) >= _AGREEING_SHARE


def live_overlap(rows: RowsCache, track: str, split: str) -> Iterator[Finding]:
    """A few hidden items whose texts a live phase scores. More are an error of the schedule."""
    task = rows.task
    phases = task.spec.phases.values()
    if not any(phase.split == split and phase.scores == "hidden" for phase in phases):
        return
    ours, ids = rows.of_split(track, split), task.items(track, split).index.ids
    live = {phase.split for phase in phases if phase.scores == "live"} - {split}
    for other, name, _ in task.spec.splits():
        if name not in live:
            continue
        overlap = find_overlap(ours, rows.of_split(other, name), task.excluded(track, split))
        if overlap.natural and len(copied := np.flatnonzero((overlap.by_text >= 0) & (overlap.by_id < 0))):
            cause = Message(
                "Texts of items are also in “%(split)s”, whose scores are live (items: %(count)s).",
                split=name,
                count=len(copied),
            )
            problem = ours.table.problem("text-overlap", cause, _REMOVE_TEXTS, copied, ids)
            yield Finding("warning", problem, ours.table.name)


def _texts(task: Task, table: Table) -> list[str]:
    text = task.spec.columns.text
    return list(map(normalised_text, table.column(text))) if table.find(text) else []


def _public_rows(task: Task, track: str, split: str) -> Iterator[tuple[Table, np.ndarray, np.ndarray]]:
    """Each table that gives participants these items: its rows that do, and their items' positions."""
    items, own = task.items(track, split), task.item_table(track, split)
    yield own, np.arange(len(items)), np.arange(len(items))
    spec = task.spec
    posts = {path for other in spec.tracks.values() if other.context for path in other.context.posts}
    other_items = {other.items for _, _, other in spec.splits()}
    for path in sorted((posts | other_items) - {own.name}):
        table = task.table(path)
        positions = items.index.find(table.column(items.id_column))
        rows = np.flatnonzero(positions >= 0)
        if path not in posts and len(rows):  # Another split's file may use the same numbers for other posts.
            theirs, ours = _texts(task, table.take(rows)), _texts(task, own.take(positions[rows]))
            rows = rows[[a == b for a, b in zip(theirs, ours, strict=True)]] if theirs and ours else rows
        if len(rows):
            yield table, rows, positions[rows]
