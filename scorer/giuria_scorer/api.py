"""The Python API, and all that the scoring commands do: read, validate, score.

Gold and runs may be paths, bytes or data frames. Bad input raises `giuria_data_schema.errors.Refusal`. What
only tasks, comparisons or tables need is imported on first use, so that scoring a file starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.progress import Progress
from giuria_scorer.inputs.naming import select, team_names, without_shared_prefix
from giuria_scorer.inputs.references import AlignedRun, GoldFile, TaskGold
from giuria_scorer.inputs.several_runs import file_name, named_runs, read_each
from giuria_scorer.reports.report import FileReadings
from giuria_scorer.reports.score import Score, score_answers
from giuria_scorer.stats.bootstrap import RESAMPLES

if TYPE_CHECKING:
    from giuria_data_schema.tables.reading import Source
    from giuria_data_schema.task.package import TaskPackage
    from giuria_scorer.inputs.routing import RoutedRun
    from giuria_scorer.reports.comparison import Comparison
    from giuria_scorer.reports.results import Results

    TaskSource = str | os.PathLike[str] | TaskPackage
    Runs = Source | Iterable[Source] | Mapping[str, Source]


def score(
    gold: Source | None = None,
    run: Source | None = None,
    *,
    task: TaskSource | None = None,
    track: str | None = None,
    split: str | None = None,
    id: str | None = None,
    label: str | None = None,
    run_label: str | None = None,
    as_classes: bool = False,
    where: Mapping[str, object] | None = None,
    metric: str | None = None,
    by: str | Sequence[str] = (),
) -> Score:
    """Score a run: `score(gold, run)`, or `score(run, task=folder, track=name)`.

    `id` and `label` name the gold's columns, `where` keeps some of its rows, and `by` breaks the score
    down by its other columns. A task supplies all of these, and the metric. `run_label` names the run's
    column of predictions. `as_classes` takes every value of the gold as a class, even a doubtful one.
    """
    reference, run = _reference(
        gold, run, task, track, split, id, label, where, _listed(by), run_label, as_classes
    )
    [(test_set, answers)] = reference.read(run, file_name(run), one=True).items()
    result = score_answers(
        test_set.gold, answers.answers, metric or test_set.metric, list(test_set.gold.columns)
    )
    return replace(result, read=_readings({"run": answers}))


def validate(
    run: Source, *, task: TaskSource, track: str | None = None, split: str | None = None
) -> list[RoutedRun]:
    """Check a run without the gold, and return the tracks and splits that it is valid for."""
    from giuria_scorer.inputs.routing import routed_runs

    return routed_runs(run, _task(task), track, split)


def compare(
    gold: Source | Runs | None = None,
    runs: Runs | None = None,
    *,
    task: TaskSource | None = None,
    track: str | None = None,
    split: str | None = None,
    id: str | None = None,
    label: str | None = None,
    run_label: str | None = None,
    as_classes: bool = False,
    where: Mapping[str, object] | None = None,
    metric: str | None = None,
    by: str | Sequence[str] = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
    baselines: str | Collection[str] = (),
    short_names: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Rank runs and test their differences: `compare(gold, runs)`, or `compare(runs, task=folder)`.

    `runs` is a list of files, a folder, or a dict by name. `baselines` are names or patterns of runs that
    get no rank. `short_names` drops the leading words that all names share. `progress` counts the runs as
    they are read, then the resamples.
    """
    from giuria_scorer.reports.comparison import compare_answers

    reference, runs = _reference(
        gold, runs, task, track, split, id, label, where, _listed(by), run_label, as_classes
    )
    read = read_each(named_runs(runs), lambda run, name: reference.read(run, name, one=True), progress)
    first, *others = dict.fromkeys(test_set for test_sets in read.values() for test_set in test_sets)
    if others:
        raise refuse(
            "mixed-runs",
            Message(
                "The runs are for different test sets: %(sets)s.", sets=quoted(map(str, [first, *others]))
            ),
            Message("Compare the runs of one track and split at a time."),
        )
    shown = dict(zip(read, without_shared_prefix(list(read)) if short_names else read, strict=True))
    answers = {shown[name]: test_sets[first] for name, test_sets in read.items()}
    comparison = compare_answers(
        first.gold,
        {name: run.answers for name, run in answers.items()},
        metric or first.metric,
        resamples=resamples,
        seed=seed,
        unranked={shown[name] for name in select(read, _listed(baselines))},
        by=list(first.gold.columns) if by else (),
        progress=progress,
    )
    return replace(comparison, read=_readings(answers))


def results_table(
    gold: Source | Runs | None = None,
    runs: Runs | None = None,
    *,
    task: TaskSource | None = None,
    track: str | None = None,
    split: str | None = None,
    id: str | None = None,
    label: str | None = None,
    run_label: str | None = None,
    as_classes: bool = False,
    where: Mapping[str, object] | None = None,
    metric: str | None = None,
    baselines: str | Collection[str] = (),
    team: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """A row a team and a column for each run of each track, with the tracks' means and deviations.

    Teams are read from the runs' names; `team` is a regular expression whose group captures them instead.
    """
    from giuria_scorer.reports.results import Results, track_results

    reference, runs = _reference(gold, runs, task, track, split, id, label, where, (), run_label, as_classes)
    read = read_each(named_runs(runs), reference.read, progress)
    unranked = select(read, _listed(baselines))
    teams = dict(zip(read, team_names(list(read), reference.tracks, team), strict=True))
    test_sets = sorted({test_set for entered in read.values() for test_set in entered})
    several_splits = len({test_set.split for test_set in test_sets}) > 1
    tracks, readings = {}, {}
    for test_set in test_sets:
        key = str(test_set) if several_splits else test_set.track
        title = f"{test_set.title}, {test_set.split}" if several_splits else test_set.title
        aligned = {name: entered[test_set] for name, entered in read.items() if test_set in entered}
        track_metric = metric or test_set.metric
        scored = [
            (
                teams[name],
                name,
                score_answers(test_set.gold, run.answers, track_metric).score,
                name not in unranked,
            )
            for name, run in aligned.items()
        ]
        tracks[key] = track_results(title, track_metric, scored, reference.tracks)
        readings[key] = _readings(aligned)
    return Results(tracks, readings)


def _readings(runs: Mapping[str, AlignedRun]) -> FileReadings:
    """How runs of one test set, and its gold, were read."""
    return FileReadings(next(iter(runs.values())).gold, {name: run.run for name, run in runs.items()})


def _listed(values: str | Collection[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _task(task: TaskSource) -> TaskPackage:
    """The task package, loaded if a path is given."""
    from giuria_data_schema.task.loading import load_task

    return load_task(Path(task)) if isinstance(task, str | os.PathLike) else task


def _reference(
    gold: Any,
    runs: Any,
    task: TaskSource | None,
    track: str | None,
    split: str | None,
    id: str | None,
    label: str | None,
    where: Mapping[str, object] | None,
    by: Sequence[str],
    run_label: str | None,
    as_classes: bool,
) -> tuple[GoldFile | TaskGold, Any]:
    """The gold to score against, and the runs. With a task, the runs may have been passed as `gold`."""
    rows = {column: str(value) for column, value in (where or {}).items()}
    if task is None:
        if gold is None or runs is None or track or split:
            raise TypeError("Give the gold and what to score, or a task. Only a task has tracks and splits.")
        return GoldFile(gold, id, label, rows, by, run_label=run_label, as_classes=as_classes), runs
    if (gold is None) == (runs is None) or id or label:
        raise TypeError("With a task, give only what to score: the task names the gold and its columns.")
    return TaskGold(_task(task), track, split, rows, by, run_label=run_label), gold if runs is None else runs
