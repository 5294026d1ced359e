"""Gold files that participants would get under another name. Such a package is never exported."""

from __future__ import annotations

import filecmp
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product, zip_longest
from pathlib import Path

import numpy as np

from ..errors import Message, Problem, Refusal
from ..gold.items import Gold
from ..kinds import Answers, Kind, make_kind
from ..tables.cells import Column
from ..tables.text import utf8
from .package import MOST_PAGE_BYTES, TaskPackage

_BETWEEN_CELLS = re.compile(r"[|,;\t]|: |</t[dh]>")
_BETWEEN_COLUMNS = re.compile(r"[|\t]|</?t[dh]>")
_MARKUP = re.compile(r"<[^<>]{1,40}>|[*`\"{}]|^\s*- ")
_MOST_CELLS = 30
_AGREEING_SHARE = 0.9


def gold_exposed(gold: str) -> Problem:
    """The problem of a participants' file that is the gold file at this path."""
    cause = Message(
        "Participants get this file, and it is a link to or a copy of the gold %(gold)s.", gold=gold
    )
    return Problem("gold-exposed", cause, Message("Give participants a file without the labels."))


def gold_copies(task: TaskPackage) -> Iterator[tuple[str, Problem]]:
    """Yields the path and the problem of each participants' file that is a copy of a gold file.

    A page counts as a copy if it holds more than half of the gold's lines, or lists its labels.
    """
    spec = task.spec
    files = {path: task.locate(path) for path in sorted(spec.paths()) if task.locate(path).is_file()}
    pages = {*spec.pages.values(), spec.terms} & files.keys()
    listed = {path: golds_listed_in(task, path) for path in pages if path}
    for gold in sorted(spec.gold_paths() & files.keys()):
        gold_lines = _data_lines(files[gold]) if pages else set()
        for path in sorted(spec.public_paths() & files.keys()):
            page_lines = task.text(path).split("\n") if path in pages else []
            quoted_lines = gold_lines.intersection(map(str.strip, page_lines))
            is_quoted = 2 * len(quoted_lines) > len(gold_lines) or gold in listed.get(path, ())
            if is_quoted or filecmp.cmp(files[path], files[gold], shallow=False):
                yield path, gold_exposed(gold)


def golds_listed_in(task: TaskPackage, page: str) -> set[str]:
    """The paths of the gold files whose labels the page lists for most items, as in a Markdown table."""
    lines = task.text(page).split("\n")
    # A list has commas and quotes of its own, so the lines are also cut at bars and tabs alone.
    cuts = (
        ([_MARKUP.sub("", cell).strip() for cell in _cells(line)] for line in lines),
        ([cell.strip(" `*") for cell in _BETWEEN_COLUMNS.split(line, _MOST_CELLS)] for line in lines),
    )
    tables = [rows for cut in cuts if (rows := [cells for cells in cut if len(cells) > 1])]
    found = set()
    for track, name, split in task.spec.splits():
        with suppress(Refusal):  # The check of the files reports it.
            if split.gold and any(_lists_labels(rows, task.gold(track, name)) for rows in tables):
                found.add(split.gold)
    return found


def _cells(line: str) -> list[str]:
    """The first cells of a line of a table or list. Spaces separate them if nothing else does."""
    cells = _BETWEEN_CELLS.split(line, _MOST_CELLS)
    return cells if len(cells) > 1 else line.split(maxsplit=_MOST_CELLS)


def _lists_labels(rows: Sequence[Sequence[str]], gold: Gold) -> bool:
    """Whether one column of the rows holds most of the gold's ids, and another one their answers."""
    if 2 * len(rows) <= gold.scored.sum():
        return False
    columns = [Column.of(cells) for cells in zip_longest(*rows, fillvalue="")]
    for ids in columns:
        items = gold.items.index.find(ids)
        known = np.flatnonzero((items >= 0) & gold.scored[items])
        if 2 * len(known) <= gold.scored.sum():
            continue
        others = [column.take(known) for column in columns if column is not ids]
        for (kind, expected), cells in product(_single_columns(gold, items[known]), others):
            answers, valid = kind.answers(cells)
            right = valid & kind.equal(answers, expected)
            most_items = 2 * len(np.unique(items[known][right])) > gold.scored.sum()
            # A sample run with one label throughout is right on most items of a skewed gold.
            varied = not kind.equal(expected[right], expected[right][:1]).all()
            if most_items and varied and right.sum() >= _AGREEING_SHARE * valid.sum():
                return True
    return False


def _single_columns(gold: Gold, items: np.ndarray) -> Iterator[tuple[Kind, Answers]]:
    """Yields (kind, answers of these items) for what one column can hold: a label, or one value's share."""
    whole = gold.items.kind
    for label, kind in whole.by_label(gold.items.label).items():
        answers = (gold.answers if kind is whole else gold.answers[label])[items]
        yield kind, answers
        if answers.ndim > 1:
            yield from ((make_kind("number"), column) for column in answers.T.astype(float))


def _data_lines(file: Path) -> set[str]:
    """The file's lines below its header, or none if it is too large to fit in a page."""
    if file.stat().st_size > MOST_PAGE_BYTES:
        return set()
    return {line.strip() for line in utf8(file.read_bytes()).decode().split("\n")[1:]} - {""}
