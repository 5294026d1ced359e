"""A problem that is found on several lines of a file."""

from collections.abc import Iterable
from itertools import islice

from giuria_data_schema.errors import SHOWN, Message, Problem, excerpt


def problem_on_lines(
    code: str, cause: Message, fix: Message, lines: Iterable[int], examples: Iterable[str]
) -> Problem:
    """A problem found on `lines`, with its first few distinct examples."""
    found = sorted(set(lines))
    shown = tuple(excerpt(example) for example in islice(dict.fromkeys(examples), SHOWN))
    return Problem(code, cause, fix, len(found), tuple(found[:SHOWN]), shown)
