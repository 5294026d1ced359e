"""The rows of a comparison: a run's place in the ranking, and the test of a pair of runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from giuria_scorer.reports.tables import MISSING
from giuria_scorer.stats.bootstrap import LEVEL

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class RunResult:
    name: str
    rank: int | None
    score: float
    interval: tuple[float, float]
    rank_interval: tuple[int, int] | None
    """The best and worst rank that the adjusted tests leave open."""
    ties_best: bool
    """Whether the adjusted test cannot tell this run from one ranked first."""

    @property
    def rank_range(self) -> str:
        return "–".join(map(str, dict.fromkeys(self.rank_interval))) if self.rank_interval else MISSING


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    difference: float
    """The score of `a` minus that of `b`."""
    p: float
    p_adjusted: float

    @property
    def differs(self) -> bool:
        return self.p_adjusted < LEVEL
