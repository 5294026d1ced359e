"""Several runs on one gold: their ranking, and which of its differences are real."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from giuria_data_schema.errors import Message, refuse
from giuria_scorer import jackknife
from giuria_scorer.intervals import BOOTSTRAP_VERSION, LEVEL, RESAMPLES, bootstrap_settings, interval
from giuria_scorer.metrics import confusion, margins, metric_function, metric_title
from giuria_scorer.ranking import ranks, sort_key
from giuria_scorer.report import Readings, Records, Report, make_signature
from giuria_scorer.resampling import resampled_scores
from giuria_scorer.scoring import interval_text, slice_scores
from giuria_scorer.significance import pairwise_p
from giuria_scorer.tables import MISSING, Cell, Column, ResultTable, Row, decimal

if TYPE_CHECKING:
    from giuria_data_schema.gold import Gold

# With fewer, no p-value could fall below the level.
MIN_RESAMPLES = 20
MAX_RESAMPLES = 1_000_000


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


@dataclass(frozen=True)
class Comparison(Report):
    metric: str
    items: int
    signature: str
    runs: tuple[RunResult, ...]
    """Highest score first."""
    pairs: tuple[Pair, ...]
    """Every pair once, with `a` ahead of `b` in `runs`."""
    resamples: int = RESAMPLES
    seed: int = 0
    slices: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """By column and value: `items`, `metric` (accuracy where a class is lacking) and each run's `scores`."""
    read: Readings | None = field(default=None, compare=False)
    """How the files were read, if the runs come from files."""

    def pair(self, a: str, b: str) -> Pair:
        """The test of two runs, in the order asked."""
        for pair in self.pairs:
            if {pair.a, pair.b} == {a, b}:
                return pair if pair.a == a else Pair(a, b, -pair.difference, pair.p, pair.p_adjusted)
        raise KeyError((a, b))

    def pairwise(self) -> "PairwiseTests":
        """The pairs as a report of their own, whose figure is the pairwise matrix."""
        return PairwiseTests(self)

    def to_dict(self) -> dict[str, Any]:
        runs = [
            {key: list(value) if isinstance(value, tuple) else value for key, value in vars(run).items()}
            for run in self.runs
        ]
        data = vars(self) | {"runs": runs, "pairs": [dict(vars(pair)) for pair in self.pairs]}
        del data["read"]  # Left out where no file was read: stored comparisons are checked for equality.
        return data | {"read": self.read.to_dict()} if self.read else data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Comparison":
        def restored(value: Any) -> Any:
            return tuple(value) if isinstance(value, list) else value

        runs = tuple(
            RunResult(**{key: restored(value) for key, value in run.items()}) for run in data["runs"]
        )
        read = Readings.from_dict(data["read"]) if "read" in data else None
        pairs = tuple(Pair(**pair) for pair in data["pairs"])
        return cls(**{**data, "runs": runs, "pairs": pairs, "read": read})

    def chart(self) -> Any:
        from giuria_scorer.figures import scores_chart

        return scores_chart(self)

    def records(self) -> Records:
        return ("rank", "name", "score", "low", "high", "best_rank", "worst_rank", "ties_best"), [
            (
                run.rank,
                run.name,
                run.score,
                *run.interval,
                *(run.rank_interval or (None, None)),
                run.ties_best,
            )
            for run in self.runs
        ]

    def tables(self) -> list[ResultTable]:
        ranking = ranking_table(self.runs, self.metric, self.items, self.resamples)
        return [ranking, *map(self._slice_table, self.slices)]

    def _slice_table(self, column: str) -> ResultTable:
        """Slices go down the page if they outnumber the runs, and across it otherwise."""
        names = [run.name for run in self.runs]
        grid = [[column, "Measure", "Items", *names]]
        for value, part in self.slices[column].items():
            scores = (decimal(part["scores"][name]) for name in names)
            grid.append([value or "(blank)", metric_title(part["metric"]), f"{part['items']:,}", *scores])
        header, *rows = grid if len(grid) > len(names) else map(list, zip(*grid, strict=True))
        columns = [Column(title, numeric=at > 0) for at, title in enumerate(header)]
        return ResultTable(columns, [rows], f"Scores by {column}.")


@dataclass(frozen=True)
class PairwiseTests(Report):
    comparison: Comparison

    @property
    def signature(self) -> str:
        return self.comparison.signature

    @property
    def read(self) -> Readings | None:
        return self.comparison.read

    def to_dict(self) -> dict[str, Any]:
        return self.comparison.to_dict()

    def chart(self) -> Any:
        from giuria_scorer.figures import pairs_chart

        return pairs_chart(self.comparison)

    def records(self) -> Records:
        rows = [tuple(vars(pair).values()) for pair in self.comparison.pairs]
        return ("a", "b", "difference", "p", "p_adjusted"), rows

    def tables(self) -> list[ResultTable]:
        columns = [Column("Run A", numeric=False), Column("Run B", numeric=False)]
        columns += map(Column, ("A − B", "p", "Adjusted p"))
        rows: list[Row] = [
            [
                *(pair.a, pair.b, decimal(pair.difference), _p_text(pair.p)),
                Cell(_p_text(pair.p_adjusted), bold=pair.differs, mark="‡" * pair.differs),
            ]
            for pair in self.comparison.pairs
        ]
        caption = (
            f"Differences in {metric_title(self.comparison.metric)}, with two-sided paired bootstrap "
            f"p-values, raw and adjusted for all pairs by step-down max-T. ‡ Adjusted p < {LEVEL}."
        )
        return [ResultTable(columns, [rows], caption)]


def _p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else decimal(p, 3)


def ranking_table(
    runs: Sequence[RunResult], metric: str, items: int, resamples: int, note: str = "", title: str = ""
) -> ResultTable:
    """Ranked runs, then unranked ones such as baselines."""

    def row(run: RunResult) -> Row:
        return [
            str(run.rank or MISSING),
            run.name,
            Cell(decimal(run.score), bold=run.rank == 1, mark="†" * run.ties_best),
            interval_text(run.interval),
            run.rank_range,
        ]

    name = metric_title(metric)
    columns = [
        Column("Rank"),
        Column("Run", numeric=False),
        *map(Column, (name, "95% interval", "Rank range")),
    ]
    caption = f"{name} on {items:,} items, with 95% bootstrap intervals from {resamples:,} resamples."
    if any(run.ties_best for run in runs):
        caption += (
            f" † Cannot be told from the best run (two-sided paired bootstrap, max-T adjusted p ≥ {LEVEL})."
            " The rank range holds the ranks that these tests leave open."
        )
    sections = [[row(run) for run in runs if run.rank], [row(run) for run in runs if not run.rank]]
    return ResultTable(columns, sections, f"{caption} {note}", title)


def compare_codes(
    gold: "Gold",
    runs: Mapping[str, np.ndarray],
    metric: str = "macro_f1",
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    version: int = BOOTSTRAP_VERSION,
    unranked: Collection[str] = (),
    by: Sequence[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Compare predictions that are aligned to the gold's items. The runs' names and order move no figure."""
    if not MIN_RESAMPLES <= resamples <= MAX_RESAMPLES:
        raise refuse(
            "resamples",
            Message("Resamples must number from %(low)s to %(high)s.", low=MIN_RESAMPLES, high=MAX_RESAMPLES),
        )
    labels, scored = gold.items.labels, gold.codes >= 0
    function = metric_function(metric, labels)
    true = gold.codes[scored]
    settings = bootstrap_settings(resamples, seed, version)
    signature = make_signature(metric, labels, len(true), **settings, adjustment="max-T")
    if not runs:
        return Comparison(metric, len(true), signature, (), (), resamples, seed)
    if not len(true):
        raise refuse("no-scored-items", Message("The gold leaves no item to score."))

    place, codes, counts = _distinct(true, {name: run[scored] for name, run in runs.items()}, len(labels))
    scores = np.array([function(margins(matrix)) for matrix in counts])
    intervals = [
        interval(matrix, labels, metric, resamples=resamples, seed=seed, version=version) for matrix in counts
    ]
    # BLAS threads wait for each other by spinning: on a busy machine, two are far slower than one.
    with threadpool_limits(1, "blas"):
        resampled = resampled_scores(true, codes, len(labels), function, resamples, seed, progress)
        covariance = np.zeros((len(codes), len(codes)))
        if version > 1:
            covariance = jackknife.covariance(true, codes, counts, function)
        p, adjusted = (matrix.tolist() for matrix in pairwise_p(codes, scores, resampled, covariance))

    score = {name: float(scores[at]) for name, at in place.items()}
    names = sorted(runs, key=lambda name: (-sort_key(score[name]), name in unranked, name))
    ranked = [name for name in names if name not in unranked]
    rank = dict(zip(ranked, ranks([score[name] for name in ranked]), strict=True))

    def result(name: str) -> RunResult:
        differing = [other for other in ranked if adjusted[place[name]][place[other]] < LEVEL]
        better = sum(score[other] > score[name] for other in differing)
        return RunResult(
            name=name,
            rank=rank.get(name),
            score=score[name],
            interval=intervals[place[name]],
            rank_interval=(1 + better, len(ranked) - len(differing) + better) if name in rank else None,
            ties_best=any(rank[other] == 1 and other not in differing for other in ranked),
        )

    pairs = tuple(
        Pair(a, b, score[a] - score[b], p[place[a]][place[b]], adjusted[place[a]][place[b]])
        for a, b in combinations(names, 2)
    )
    slices = {column: _slices(gold, {name: runs[name] for name in names}, metric, column) for column in by}
    return Comparison(metric, len(true), signature, tuple(map(result, names)), pairs, resamples, seed, slices)


def _slices(
    gold: "Gold", runs: Mapping[str, np.ndarray], metric: str, column: str
) -> dict[str, dict[str, Any]]:
    slices: dict[str, dict[str, Any]] = {}
    for name, codes in runs.items():
        for value, part in slice_scores(gold, codes, metric, column).items():
            used, score = ("accuracy", part.accuracy) if part.score is None else (metric, part.score)
            slices.setdefault(value, {"items": part.items, "metric": used, "scores": {}})["scores"][name] = (
                score
            )
    return slices


def _distinct(
    gold: np.ndarray, runs: Mapping[str, np.ndarray], classes: int
) -> tuple[dict[str, int], np.ndarray, list[np.ndarray]]:
    """Each run's place among the distinct predictions, and their codes and confusion counts.

    Their content orders them, so that a seed gives the same resamples whatever the runs are called.
    """
    code = np.min_scalar_type(classes)
    content = {name: run.astype(code).tobytes() for name, run in runs.items()}
    counts = {data: confusion(gold, np.frombuffer(data, code), classes) for data in set(content.values())}
    ordered = sorted(counts, key=lambda data: (counts[data].tobytes(), data))
    place = {data: at for at, data in enumerate(ordered)}
    codes = np.frombuffer(b"".join(ordered), code).reshape(len(ordered), -1)
    return {name: place[data] for name, data in content.items()}, codes, [counts[data] for data in ordered]
