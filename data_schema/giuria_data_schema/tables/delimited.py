"""Reads CSV, TSV and their kin as grids, a block at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ..limits import Limits, cell_too_large
from .cells import END, Grid
from .dialects import SAMPLE_LINES, find_dialect
from .layout import SPACE_SEPARATED
from .splitting import ROW_END, mark_cells, marked_grid

_FORMATS = {
    b"\t": "tab-separated",
    b";": "semicolon-separated",
    b",": "comma-separated",
    b"|": "bar-separated",
    b" ": SPACE_SEPARATED,
    END: "one column",
}


_QUOTED_ROW = re.compile(rb"(?:%(cell)s[,;\t])++%(cell)s\n" % {b"cell": rb'"(?:[^"]++|"")++"'})


def grids(
    blocks: Callable[[], Iterator[bytes]], head: bytes, name: str | None, limits: Limits
) -> Iterator[Grid]:
    """The rows of the text, a block at a time. Each call of `blocks` starts again, with the block `head`."""
    dialect = find_dialect(blocks, head)
    quoted_header = _QUOTED_ROW.match(head) is not None
    described = partial(replace, quoted_header=quoted_header, format=_FORMATS[dialect.separator])
    line, unfinished = 1, b""
    for block in blocks():
        block = unfinished + block
        marked, open_cell = mark_cells(block, dialect, more_follows=True)
        if len(open_cell) > 2 * limits.cell_bytes:
            raise cell_too_large(limits.cell_bytes, line + block.count(b"\n") - open_cell.count(b"\n"), name)
        unfinished = b""
        if open_cell:  # Its row waits for the next block.
            marked = marked[: marked.rfind(ROW_END) + 1]
            unfinished = block.split(b"\n", marked.count(ROW_END) + marked.count(b"\n"))[-1]
        # The header is looked for in the first grid, which should not be cut short by a stray quote.
        if open_cell and line == 1 and marked.count(ROW_END) < SAMPLE_LINES:
            unfinished = block
        elif marked:
            grid, line = marked_grid(marked, line)
            yield described(grid)
    if unfinished:
        yield described(marked_grid(mark_cells(unfinished, dialect)[0], line)[0])
