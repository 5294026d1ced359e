"""The results table of an overview paper: a row a team, and a column for each of a track's runs."""

import math
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from giuria_scorer.inputs.naming import run_places
from giuria_scorer.metrics import declared_metric, metric_title
from giuria_scorer.reports.report import Records, Report
from giuria_scorer.reports.tables import Cell, ResultColumn, ResultTable, Row, decimal

INSIDER_MARK = "*"
INSIDER_NOTE = f"{INSIDER_MARK} Unranked: the team includes an organiser, or had access to the gold."


@dataclass(frozen=True)
class TeamRun:
    team: str
    number: int
    """The number that its name states, or else its place among the team's runs in the track, from 1."""
    name: str
    score: float
    ranked: bool = True
    """Baselines and other unranked runs stand apart, and outside the mean."""
    variant: str = ""
    """What tells it from the team's other runs with the same number."""
    insider: bool = False
    """Whether it is unranked because its team had access to the gold."""

    @property
    def status(self) -> str:
        return "ranked" if self.ranked else "insider" if self.insider else "baseline"


class TeamRow(NamedTuple):
    name: str
    status: str
    scores: list[float | None]
    """By column of the table."""


@dataclass(frozen=True)
class TrackResults:
    title: str
    metric: str
    runs: tuple[TeamRun, ...]

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs if run.ranked]

    def sort_key(self, score: float) -> float:
        return declared_metric(self.metric).sort_key(score)

    def is_best(self, score: float | None) -> bool:
        """Whether no ranked run has a better score."""
        return score is not None and self.sort_key(score) >= self._best_key

    @cached_property
    def _best_key(self) -> float:
        return max(map(self.sort_key, self.scores), default=math.inf)

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def standard_deviation(self) -> float | None:
        """Of the sample: the divisor is one less than the number of runs."""
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def numbers(self) -> list[int]:
        """The run numbers that get a column."""
        return sorted({1, *(run.number for run in self.runs)})


@dataclass(frozen=True)
class Results(Report):
    tracks: Mapping[str, TrackResults]

    def to_dict(self) -> dict[str, Any]:
        return {
            "tracks": {
                name: {
                    "title": track.title,
                    "metric": track.metric,
                    "mean": track.mean,
                    "standard_deviation": track.standard_deviation,
                    "runs": [asdict(run) for run in track.runs],
                }
                for name, track in self.tracks.items()
            }
        }

    def records(self) -> Records:
        """The last row holds each track's mean and standard deviation, in columns of their own."""
        runs = [f"{name} run {number}" for name, number in self._columns()]
        summary: dict[str, float | None] = {}
        for name, track in self.tracks.items():
            summary |= {f"{name} mean": track.mean, f"{name} standard deviation": track.standard_deviation}
        rows = [[row.name, *row.scores, row.status, *[None] * len(summary)] for row in self._rows()]
        rows.append(["All ranked runs", *[None] * len(runs), "summary", *summary.values()])
        return ["team", *runs, "status", *summary], rows

    def tables(self) -> list[ResultTable]:
        metrics = {metric_title(track.metric) for track in self.tracks.values()}
        headings = {
            name: track.title + f" ({metric_title(track.metric)})" * (len(metrics) > 1)
            for name, track in self.tracks.items()
        }
        if len(set(headings.values())) < len(headings):
            headings = {name: f"{heading} [{name}]" for name, heading in headings.items()}
        places = self._columns()
        columns = [ResultColumn("Team", numeric=False)]
        columns += [ResultColumn(f"Run {number}", group=headings[name]) for name, number in places]

        def cells(row: TeamRow) -> Row:
            ranked = row.status == "ranked"
            scores = (
                Cell(decimal(score), bold=ranked and self.tracks[name].is_best(score))
                for (name, _), score in zip(places, row.scores, strict=True)
            )
            return [Cell(row.name, mark=INSIDER_MARK * (row.status == "insider")), *scores]

        rows = self._rows()
        widths = {name: len(track.numbers) for name, track in self.tracks.items()}
        summary: list[Row] = [
            [title, *(Cell(decimal(values[name]), span=width) for name, width in widths.items())]
            for title, values in self._summary().items()
        ]
        caption = (
            f"{metrics.pop() if len(metrics) == 1 else 'Score'} of each team's runs, with the mean and "
            "the sample standard deviation of each track's ranked runs."
        )
        if any(row.status == "insider" for row in rows):
            caption += f" {INSIDER_NOTE}"
        ranked = [cells(row) for row in rows if row.status == "ranked"]
        unranked = [cells(row) for row in rows if row.status != "ranked"]
        return [ResultTable(columns, [ranked, summary, unranked], caption)]

    def _columns(self) -> list[tuple[str, int]]:
        return [(name, number) for name, track in self.tracks.items() for number in track.numbers]

    def _summary(self) -> dict[str, dict[str, float | None]]:
        return {
            "Mean": {name: track.mean for name, track in self.tracks.items()},
            "Std. dev.": {name: track.standard_deviation for name, track in self.tracks.items()},
        }

    def _rows(self) -> list[TeamRow]:
        """Ranked teams, then the others. The best of the first track leads; later tracks place the rest.

        A team that gave one number to several runs of a track has a row for each of its variants.
        """
        runs = [
            (name, run)
            for name, track in self.tracks.items()
            for run in sorted(track.runs, key=lambda run: (-track.sort_key(run.score), run.team, run.variant))
        ]
        places = Counter((run.team, run.status, name, run.number) for name, run in runs)
        divided = {(team, status) for (team, status, _, _), count in places.items() if count > 1}
        rows: dict[tuple[str, str, str], dict[tuple[str, int], float]] = {}
        for name, run in sorted(runs, key=lambda entry: not entry[1].ranked):
            variant = run.variant if (run.team, run.status) in divided else ""
            rows.setdefault((run.team, variant, run.status), {})[name, run.number] = run.score
        columns = self._columns()
        return [
            TeamRow(f"{team} ({variant})" if variant else team, status, list(map(scores.get, columns)))
            for (team, variant, status), scores in rows.items()
        ]


def track_results(
    title: str, metric: str, runs: Iterable[tuple[str, str, float, bool]], tracks: Collection[str] = ()
) -> TrackResults:
    """From each run's team, file name, score and whether it is ranked. The names may hold `tracks`."""
    teams: dict[tuple[str, bool], dict[str, float]] = {}
    for team, name, score, ranked in runs:
        teams.setdefault((team, ranked), {})[name] = score
    numbered = (
        TeamRun(team, number, name, scores[name], ranked, variant)
        for (team, ranked), scores in teams.items()
        for name, (number, variant) in zip(scores, run_places(team, list(scores), tracks), strict=True)
    )
    return TrackResults(title, metric, tuple(numbered))
