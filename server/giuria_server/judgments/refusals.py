"""The libraries' refusals name options of the commands, which a page does not have."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from giuria_data_schema.errors import Message, Refusal, Translate


class _WithoutOptions(Message):
    def render(self, translate: Translate = str) -> str:
        return re.sub(r" \(--[a-z-]+\)", "", super().render(translate))


@contextmanager
def without_options() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.problems = tuple(
            replace(problem, fix=problem.fix and _WithoutOptions(problem.fix.template, **problem.fix.values))
            for problem in refusal.problems
        )
        raise
