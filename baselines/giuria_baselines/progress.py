"""One progress figure for nested loops, without passing a callback through scikit-learn's `fit`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from giuria_data_schema.progress import Progress

T = TypeVar("T")
TOTAL = 1000


@dataclass
class _Meter:
    report: Progress
    done: float = 0
    end: float = TOTAL  # of the innermost step under way


_meter: ContextVar[_Meter | None] = ContextVar("meter", default=None)


@contextmanager
def reporting(progress: Progress | None) -> Iterator[None]:
    """Send the progress of all `tracked` loops in the block to `progress`."""
    token = _meter.set(_Meter(progress) if progress else None)
    try:
        yield
    finally:
        _meter.reset(token)
    if progress:
        progress(TOTAL, TOTAL)


def tracked(steps: Sequence[T], share: float = 0.9) -> Iterator[T]:
    """Iterate over steps that together take `share` of what is left of the enclosing step."""
    meter = _meter.get()
    if meter is None:
        yield from steps
        return
    start, end = meter.done, meter.end
    try:
        for number, current in enumerate(steps, 1):
            meter.end = start + (end - start) * share * number / len(steps)
            yield current
            before, meter.done = meter.done, meter.end
            if int(meter.done) > int(before):
                meter.report(int(meter.done), TOTAL)
    finally:
        meter.end = end


@contextmanager
def step(share: float) -> Iterator[None]:
    """A block that takes `share` of what is left of the enclosing step."""
    for _ in tracked([None], share):
        yield
