"""Cutting CSV, TSV and their kin into cells.

A whole block is cut at once, because a Python object for each cell is most of what the `csv` module
costs. The tests hold the result equal to that module's on all that it writes.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from ..limits import Limits, cell_too_large
from .cells import END, PADDING, Column, Grid
from .column_names import is_familiar_header
from .layout import SPACE_SEPARATED

# UTF-8 never holds these bytes.
_ROW_END, _GAP = b"\xff", b"\xfe"
_QUOTE = ord('"')
_SEPARATORS = (b"\t", b";", b",", b"|")
_FORMATS = {
    b"\t": "tab-separated",
    b";": "semicolon-separated",
    b",": "comma-separated",
    b"|": "bar-separated",
    b" ": SPACE_SEPARATED,
    END: "one column",
}
_SAMPLE_LINES = 30
_SAMPLE_LINE_BYTES = 1 << 15
_PREAMBLE = re.compile(rb"(?:(?:#[ #][^\n]*+|[ \t]*+)\n)*+")
_LONE_QUOTE = re.compile(rb'"(?<=[^\t\n"]")[^\t\n"]')


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    quoting: Literal["anywhere", "in-cell", "never"] = "anywhere"
    """`in-cell`: quotes may wrap a cell, but hide no separator or line end."""


def grids(
    blocks: Callable[[], Iterator[bytes]], head: bytes, name: str | None, limits: Limits
) -> Iterator[Grid]:
    """The rows of the text, a block at a time. `head` is its first block."""
    sample = _sample(head)
    dialect = Dialect(_find_separator(sample))
    if dialect.separator == b"\t" and any(b'"' in block for block in blocks()):
        dialect = _tsv_dialect(blocks(), sample)
    cell = rb'"(?:[^"]++|"")++"'
    quoted_top = re.match(rb"(?:%s[,;\t])++%s\n" % (cell, cell), head) is not None
    described = partial(replace, quoted_top=quoted_top, format=_FORMATS[dialect.separator])
    line, unfinished = 1, b""
    for block in blocks():
        block = unfinished + block
        marked, open_cell = _mark(block, dialect, more_follows=True)
        if len(open_cell) > 2 * limits.cell_bytes:
            raise cell_too_large(limits.cell_bytes, line + block.count(b"\n") - open_cell.count(b"\n"), name)
        unfinished = b""
        if open_cell:
            marked = marked[: marked.rfind(_ROW_END) + 1]
            unfinished = block.split(b"\n", marked.count(_ROW_END) + marked.count(b"\n"))[-1]
        # The header is looked for in the first grid, which should not be cut short by a stray quote.
        if open_cell and line == 1 and marked.count(_ROW_END) < _SAMPLE_LINES:
            unfinished = block
        elif marked:
            grid, line = _grid(marked, line)
            yield described(grid)
    if unfinished:
        yield described(_grid(_mark(unfinished, dialect)[0], line)[0])


@cache
def _quoted_cell(dialect: Dialect, more_follows: bool) -> re.Pattern[bytes]:
    """Matches a well-formed quoted cell. Any other quote is an ordinary character."""
    edge = b"[" + re.escape(dialect.separator) + b"\n]"
    plain = rb'[^"]*+' if dialect.quoting == "anywhere" else rb'[^"\t\n]*+'
    opening = rb'"(?:(?<=%s")|(?<=%s "))' % (edge, edge)
    closing = rb'(?:"(?= *?%s)%s)' % (edge, rb"|\Z" if more_follows else b"")
    return re.compile(opening + rb'(%s(?:""%s)*+)' % (plain, plain) + closing)


def _mark(block: bytes, dialect: Dialect, *, more_follows: bool = False) -> tuple[bytes, bytes]:
    """The block without its quoting and with the ends of cells and rows marked, and any cell left open."""
    parts = [block]
    if dialect.quoting != "never" and b'"' in block:
        parts = _quoted_cell(dialect, more_follows).split(b"\n" + block)
        parts[0] = parts[0][1:]
    open_cell = parts[-2] if len(parts) > 1 and not parts[-1] else b""
    outside = _GAP.join(parts[::2])
    if dialect.separator == b" ":
        outside = re.sub(rb"  +", b" ", outside).replace(b" \n", b"\n").replace(b"\n ", b"\n").lstrip(b" ")
    outside = outside.translate(bytes.maketrans(dialect.separator + b"\n", END + _ROW_END))
    if len(parts) == 1:
        return outside, open_cell
    # A space, trimmed later, keeps a quoted # from starting a comment.
    cells = [b" " + cell if cell[:1] == b"#" else cell for cell in parts[1::2]]
    parts[1::2] = [cell.replace(b'""', b'"') if _QUOTE in cell else cell for cell in cells]
    parts[::2] = outside.split(_GAP)
    return b"".join(parts), open_cell


def _grid(marked: bytes, line: int) -> tuple[Grid, int]:
    """The marked rows, the first of which is on `line`, and the line after them."""
    codes = np.frombuffer(marked, np.uint8)
    ends = np.flatnonzero(codes + np.uint8(1) <= 1)  # END or _ROW_END, which wraps around to 0.
    starts = np.concatenate(([0], ends + 1))
    firsts = np.concatenate(([0], np.flatnonzero(codes.take(ends)) + 1))
    lines = np.arange(line, line + len(firsts))
    if b"\n" in marked:
        lines += np.searchsorted(np.flatnonzero(codes == ord("\n")), starts[firsts])
    cells = Column(marked.replace(_ROW_END, END) + PADDING, starts)
    return Grid(cells, firsts, lines[:-1]), int(lines[-1])


def _sample(head: bytes) -> bytes:
    """The first lines of the table, with no more than the last line of the comments above it."""
    preamble = _PREAMBLE.match(head)
    start = head.rfind(b"\n", 0, max(preamble.end() - 1, 0)) + 1 if preamble else 0
    return b"\n".join(map(_shortened, head[start:].split(b"\n", _SAMPLE_LINES)[:-1])) + b"\n"


def _shortened(line: bytes) -> bytes:
    """A very long line without its middle, which is most likely inside one cell of text."""
    if len(line) <= 2 * _SAMPLE_LINE_BYTES:
        return line
    return (line[:_SAMPLE_LINE_BYTES] + line[-_SAMPLE_LINE_BYTES:]).decode(errors="ignore").encode()


def _sample_rows(sample: bytes, dialect: Dialect) -> list[bytes]:
    return [row for row in _mark(sample, dialect)[0].split(_ROW_END) if row.strip(b" \t\0")]


def _widths(rows: list[bytes]) -> list[int]:
    kept = [row for row in rows if not row.startswith((b"#", b"```"))]
    return [row.count(END) + 1 for row in (kept if len(kept) > 1 else rows)]


def _find_separator(sample: bytes) -> bytes:
    """The separator that gives a familiar header, or failing that the most rows of one width."""

    dialects = [Dialect(separator) for separator in _SEPARATORS if separator in sample]
    if b"\t" in sample and b'"' in sample and END in _mark(sample, Dialect(b"\t"))[0]:
        dialects.append(Dialect(b"\t", "never"))
    fits = {dialect: _fit(sample, dialect) for dialect in dialects}
    best = max(fits, key=fits.__getitem__, default=None)
    if best and fits[best].familiar:
        return best.separator
    first = sample.lstrip().split(b"\n", 1)[0].strip(b' "').lower()
    if first not in (b"id", b"text"):
        if best and fits[best].evenness:
            return best.separator
        if _fit(sample, Dialect(b" ")).evenness:
            return b" "
    return END  # One column.


class _Fit(NamedTuple):
    """How well a dialect reads a sample. The fields are in order of weight."""

    familiar: bool = False
    evenness: float = 0
    quotes_explained: int = 0


def _fit(sample: bytes, dialect: Dialect) -> _Fit:
    rows = _sample_rows(sample, dialect)
    widths = _widths(rows)
    split = Counter(width for width in widths if width > 1)
    if not split:
        return _Fit()
    width, rows_of_width = split.most_common(1)[0]
    below_title = len(widths) - widths.index(width)
    if dialect.separator == b" ":  # Sentences have spaces too, so nearly all rows must agree.
        return _Fit(False, rows_of_width > 0.8 * below_title and 2 * rows_of_width >= len(widths))
    familiar = any(END in row and is_familiar_header(row.decode().split("\0")) for row in rows[:10])
    evenness = rows_of_width / len(widths) if familiar or 2 * split.total() > below_title else 0
    return _Fit(familiar, evenness, sample.count(b'"') - b"".join(rows).count(b'"'))


def _tsv_dialect(blocks: Iterator[bytes], sample: bytes) -> Dialect:
    """Tweets are often written raw, and a reader that honours their quotes merges their rows."""
    rows = _sample_rows(sample, Dialect(b"\t", "never"))
    header = next((row for row in rows if END in row and not row.startswith(b"# ")), b"")
    even, begun = True, False
    for block in blocks:
        # A line that starts with # and holds a quote may be the end of a quoted tweet.
        block = re.sub(rb'\n(?:#|```)[^\t\n"]*(?=\n)', b"", b"\n" + block)
        rows_only = re.sub(rb"\n#[^\t\n]*(?=\n)", b"", block)
        start = 0 if begun else max(rows_only.find(header.replace(END, b"\t")), 0)
        # A quoting writer doubles such a quote, except R, which also quotes the header.
        if _LONE_QUOTE.search(rows_only, start) and not header.rstrip(END + b" ").endswith(b'"'):
            return Dialect(b"\t", "never")
        grid = _grid(_mark(block, Dialect(b"\t", "never"))[0], 1)[0]
        widths = np.diff(grid.firsts)[grid.filled(grid.firsts[:-1], grid.firsts[1:])]
        if not begun and len(widths):
            widths, begun = widths[np.argmax(widths > 1) :], True
        even = even and bool(np.all(widths == header.count(END) + 1))
    return Dialect(b"\t", "in-cell" if even else "anywhere")
