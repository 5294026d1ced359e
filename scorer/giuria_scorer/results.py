"""The results table of an overview paper: a row a team, and a column for each of a track's runs."""

import statistics
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from giuria_scorer.metrics import metric_title
from giuria_scorer.naming import run_numbers
from giuria_scorer.ranking import sort_key
from giuria_scorer.report import Records, Report
from giuria_scorer.tables import Cell, Column, ResultTable, Row, decimal


@dataclass(frozen=True)
class TeamRun:
    team: str
    number: int
    """Its place among the team's runs in the track, from 1."""
    name: str
    score: float
    ranked: bool = True
    """Baselines and other unranked runs stand apart, and outside the mean."""


@dataclass(frozen=True)
class TrackResults:
    title: str
    metric: str
    runs: tuple[TeamRun, ...]

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs if run.ranked]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def standard_deviation(self) -> float | None:
        """Of the sample: the divisor is one less than the number of runs."""
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def width(self) -> int:
        return max((run.number for run in self.runs), default=1)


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
        header = ["team", *(f"{name} run {number}" for name, number in self._columns())]
        rows = [[team, *scores] for team, scores in (*self._teams(True), *self._teams(False))]
        for title, values in self._summary().items():
            rows.append([title, *(values[name] if number == 1 else None for name, number in self._columns())])
        return header, rows

    def tables(self) -> list[ResultTable]:
        metrics = {metric_title(track.metric) for track in self.tracks.values()}
        headings = {
            name: track.title + f" ({metric_title(track.metric)})" * (len(metrics) > 1)
            for name, track in self.tracks.items()
        }
        if len(set(headings.values())) < len(headings):
            headings = {name: f"{heading} [{name}]" for name, heading in headings.items()}
        places = self._columns()
        columns = [Column("Team", numeric=False)]
        columns += [Column(f"Run {number}", group=headings[name]) for name, number in places]
        best = {name: max(map(sort_key, track.scores), default=None) for name, track in self.tracks.items()}

        def row(team: str, scores: list[float | None], ranked: bool) -> Row:
            cells = (
                Cell(decimal(score), bold=ranked and score is not None and sort_key(score) == best[name])
                for (name, _), score in zip(places, scores, strict=True)
            )
            return [team, *cells]

        sections = [[row(*team, ranked) for team in self._teams(ranked)] for ranked in (True, False)]
        summary: list[Row] = [
            [title, *(Cell(decimal(values[name]), span=track.width) for name, track in self.tracks.items())]
            for title, values in self._summary().items()
        ]
        caption = (
            f"{metrics.pop() if len(metrics) == 1 else 'Score'} of each team's runs, with the mean and "
            "the sample standard deviation of each track's ranked runs."
        )
        return [ResultTable(columns, [sections[0], summary, sections[1]], caption)]

    def _columns(self) -> list[tuple[str, int]]:
        return [(name, at + 1) for name, track in self.tracks.items() for at in range(track.width)]

    def _summary(self) -> dict[str, dict[str, float | None]]:
        return {
            "Mean": {name: track.mean for name, track in self.tracks.items()},
            "Std. dev.": {name: track.standard_deviation for name, track in self.tracks.items()},
        }

    def _teams(self, ranked: bool) -> list[tuple[str, list[float | None]]]:
        """Each team's scores by column. The best of the first track leads; later tracks place the rest."""
        teams: dict[str, dict[tuple[str, int], float]] = {}
        for name, track in self.tracks.items():
            for run in sorted(track.runs, key=lambda run: (-sort_key(run.score), run.team)):
                if run.ranked == ranked:
                    teams.setdefault(run.team, {})[name, run.number] = run.score
        columns = self._columns()
        return [(team, [scores.get(column) for column in columns]) for team, scores in teams.items()]


def track_results(title: str, metric: str, runs: Iterable[tuple[str, str, float, bool]]) -> TrackResults:
    """From each run's team, name, score and whether it is ranked, in the order in which to number them."""
    teams: dict[tuple[str, bool], dict[str, float]] = {}
    for team, name, score, ranked in runs:
        teams.setdefault((team, ranked), {})[name] = score
    numbered = (
        TeamRun(team, number, name, scores[name], ranked)
        for (team, ranked), scores in teams.items()
        for name, number in zip(scores, run_numbers(list(scores)), strict=True)
    )
    return TrackResults(title, metric, tuple(numbered))
