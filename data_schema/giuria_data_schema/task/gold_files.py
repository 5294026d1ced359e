"""Gold files that participants would get under another name. Such a package is never exported."""

from __future__ import annotations

import filecmp
from collections.abc import Iterator
from pathlib import Path

from ..errors import Message, Problem
from ..tables.text import utf8
from .package import MOST_PAGE_BYTES, TaskPackage


def gold_exposed(gold: str) -> Problem:
    """The problem of a participants' file that is the gold file at this path."""
    cause = Message(
        "Participants get this file, and it is a link to or a copy of the gold %(gold)s.", gold=gold
    )
    return Problem("gold-exposed", cause, Message("Give participants a file without the labels."))


def gold_copies(task: TaskPackage) -> Iterator[tuple[str, Problem]]:
    """Yields the path and the problem of each participants' file that is a copy of a gold file.

    A page counts as a copy if it holds more than half of the gold's lines.
    """
    spec = task.spec
    files = {path: task.locate(path) for path in sorted(spec.paths()) if task.locate(path).is_file()}
    pages = {*spec.pages.values(), spec.terms} & files.keys()
    for gold in sorted(spec.gold_paths() & files.keys()):
        gold_lines = _data_lines(files[gold]) if pages else set()
        for path in sorted(spec.public_paths() & files.keys()):
            page_lines = task.text(path).split("\n") if path in pages else []
            quoted_lines = gold_lines.intersection(map(str.strip, page_lines))
            if 2 * len(quoted_lines) > len(gold_lines) or filecmp.cmp(
                files[path], files[gold], shallow=False
            ):
                yield path, gold_exposed(gold)


def _data_lines(file: Path) -> set[str]:
    """The file's lines below its header, or none if it is too large to fit in a page."""
    if file.stat().st_size > MOST_PAGE_BYTES:
        return set()
    return {line.strip() for line in utf8(file.read_bytes()).decode().split("\n")[1:]} - {""}
