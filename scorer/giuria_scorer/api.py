"""The Python API, and all that the scoring commands do: read, validate, score.

Gold and runs may be paths, bytes or data frames. Bad input raises `giuria_data_schema.errors.Refusal`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from giuria_data_schema.errors import Message, Problem, Refusal, quoted, refuse
from giuria_data_schema.progress import Progress
from giuria_scorer.inputs.references import GoldFile, TaskGold
from giuria_scorer.reports.report import FileReadings
from giuria_scorer.reports.score import Score, score_answers

if TYPE_CHECKING:
    from giuria_data_schema.tables.reading import Source
    from giuria_data_schema.task.package import TaskPackage
    from giuria_scorer.inputs.routing import RoutedRun
    from giuria_scorer.reports.comparison import Comparison
    from giuria_scorer.reports.results import Results

    TaskSource = str | os.PathLike[str] | TaskPackage
    Runs = Source | Iterable[Source] | Mapping[str, Source]

Read = TypeVar("Read")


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
    [(target, answers)] = reference.read(run, _file_name(run), one=True).items()
    result = score_answers(target.gold, answers.answers, metric or target.metric, list(target.gold.columns))
    return replace(result, read=FileReadings(answers.gold, {"run": answers.run}))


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
    resamples: int = 10_000,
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
    from giuria_scorer.inputs.naming import select, without_shared_prefix
    from giuria_scorer.reports.comparison import compare_answers

    reference, runs = _reference(
        gold, runs, task, track, split, id, label, where, _listed(by), run_label, as_classes
    )
    read = _read_each(_named(runs), lambda run, name: reference.read(run, name, one=True), progress)
    first, *others = dict.fromkeys(target for targets in read.values() for target in targets)
    if others:
        raise refuse(
            "mixed-runs",
            Message(
                "The runs are for different test sets: %(sets)s.", sets=quoted(map(str, [first, *others]))
            ),
            Message("Compare the runs of one track and split at a time."),
        )
    shown = dict(zip(read, without_shared_prefix(list(read)) if short_names else read, strict=True))
    answers = {shown[name]: targets[first] for name, targets in read.items()}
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
    gold_reading = next(iter(answers.values())).gold
    return replace(
        comparison, read=FileReadings(gold_reading, {name: run.run for name, run in answers.items()})
    )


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
    from giuria_scorer.inputs.naming import select, team_names
    from giuria_scorer.reports.results import Results, track_results

    reference, runs = _reference(gold, runs, task, track, split, id, label, where, (), run_label, as_classes)
    read = _read_each(_named(runs), reference.read, progress)
    unranked = select(read, _listed(baselines))
    teams = dict(zip(read, team_names(list(read), reference.tracks, team), strict=True))
    targets = sorted({target for entered in read.values() for target in entered})
    splits = len({target.split for target in targets})
    tracks = {}
    for target in targets:
        used = metric or target.metric
        scored = [
            (
                teams[name],
                name,
                score_answers(target.gold, entered[target].answers, used).score,
                name not in unranked,
            )
            for name, entered in read.items()
            if target in entered
        ]
        title = f"{target.title}, {target.split}" if splits > 1 else target.title
        tracks[str(target) if splits > 1 else target.track] = track_results(
            title, used, scored, reference.tracks
        )
    return Results(tracks)


def _listed(values: str | Collection[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _file_name(run: Source | None) -> str | None:
    return str(run) if isinstance(run, str | os.PathLike) else None


def _task(task: TaskSource) -> TaskPackage:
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
    """What to score against, and the runs: with a task, they may stand in the gold's place."""
    rows = {column: str(value) for column, value in (where or {}).items()}
    if task is None:
        if gold is None or runs is None or track or split:
            raise TypeError("Give the gold and what to score, or a task. Only a task has tracks and splits.")
        return GoldFile(gold, id, label, rows, by, run_label=run_label, as_classes=as_classes), runs
    if (gold is None) == (runs is None) or id or label:
        raise TypeError("With a task, give only what to score: the task names the gold and its columns.")
    return TaskGold(_task(task), track, split, rows, by, run_label=run_label), gold if runs is None else runs


def _named(runs: Any) -> dict[str, Source]:
    from giuria_scorer.inputs.naming import run_names

    if isinstance(runs, Mapping):
        named = {str(name): run for name, run in runs.items()}
    else:
        single = isinstance(runs, str | bytes | os.PathLike) or hasattr(runs, "columns")
        sources = [source for run in ([runs] if single else runs) for source in _contents(run)]
        paths = [run if isinstance(run, Path) else Path(f"run {at}") for at, run in enumerate(sources, 1)]
        named = dict(zip(run_names(paths), sources, strict=True))
    if not named:
        raise refuse("no-runs", Message("There are no runs to score."))
    return named


def _contents(run: Any) -> list[Source]:
    if not isinstance(run, str | os.PathLike):
        return [run]
    from giuria_scorer.inputs.naming import files_in

    return [*files_in(Path(run))]


def _read_each(
    runs: Mapping[str, Source],
    read: Callable[[Source, str | None], Read],
    progress: Progress | None,
) -> dict[str, Read]:
    """Read every run, so that one refusal tells of all the bad ones."""
    results, refusals = {}, {}
    for done, (name, run) in enumerate(runs.items(), 1):
        try:
            results[name] = read(run, _file_name(run) or name)
        except Refusal as refusal:
            # A flaw of the task or its gold comes up with every run.
            refusals[str(refusal)] = refusal
        if progress:
            progress(done, len(runs))
    if len(refusals) == 1:
        raise refusals.popitem()[1]
    if refusals:
        raise Refusal(
            *(
                Problem(
                    problem.code,
                    Message("%(file)s: %(cause)s", file=refusal.source, cause=problem.render()),
                    count=problem.count,
                )
                for refusal in refusals.values()
                for problem in refusal.problems
            )
        )
    return results
