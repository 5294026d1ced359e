"""What a check of a task reports."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import Problem, Refusal, Translate


@dataclass(frozen=True)
class Finding:
    """An error blocks the launch. A warning is for the organiser to acknowledge."""

    level: Literal["error", "warning"]
    problem: Problem
    source: str | None = None

    @property
    def key(self) -> str:
        """The same for as long as the flaw is the same, so that an acknowledgement can be stored."""
        about = f"{self.source}\n{self.problem.cause}"
        return f"{self.problem.code}-{hashlib.sha256(about.encode()).hexdigest()[:12]}"

    def render(self, translate: Translate = str) -> str:
        """The finding as a sentence that starts with its file."""
        return Refusal(self.problem, source=self.source).render(translate)

    def to_dict(self) -> dict[str, Any]:
        """The finding as `giuria task check --format json` prints it."""
        return {
            "level": self.level,
            "code": self.problem.code,
            "key": self.key,
            "source": self.source,
            "message": self.problem.render(),
            "count": self.problem.count,
            "lines": list(self.problem.lines),
            "examples": list(self.problem.examples),
        }


def errors(problems: Iterable[Problem], source: str | None) -> Iterator[Finding]:
    """The problems of the file `source`, each as an error."""
    return (Finding("error", problem, source) for problem in problems)
