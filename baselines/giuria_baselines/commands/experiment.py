"""giuria experiment"""

from pathlib import Path
from typing import Any

import click

from giuria_baselines.catalog import BASELINES, Options
from giuria_baselines.commands.options import check_outputs, open_track, training_options
from giuria_baselines.requirements import fitting_baselines
from giuria_data_schema.terminal import progress_bar
from giuria_scorer.commands.options import deliver, file_option, report_format


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@training_options
@click.option(
    "--by",
    type=click.Choice(["stratified", "author", "time"], case_sensitive=False),
    default="stratified",
    show_default=True,
    help="How to split: at random within classes, keeping authors apart, or training on the past.",
)
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True)
@click.option("--column", metavar="COL", help="The author or time column. [default: the track's]")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024.")
@click.option(
    "--features",
    type=click.IntRange(0),
    default=15,
    show_default=True,
    help="How many of each linear model's strongest features to show. They may be slurs.",
)
@report_format
@file_option("--out", help="Also save the report, as tables or a figure by its extension.")
def experiment(
    names: tuple[str, ...],
    package: str | None,
    track: str | None,
    output_format: str,
    out: tuple[Path, ...],
    **settings: Any,
) -> None:
    """Cross-validate baselines on a track's training data, and say which differences are real.

    Without names, runs those that fit the track and need no extra. Gold is never read.

    \b
        giuria experiment svm context-graph --task demo --track contextual --by author
    """
    task, track = open_track(package, track)
    design = {key: settings.pop(key) for key in ("by", "folds", "column", "dates", "features")}
    if design["column"] and design["by"] == "stratified":
        raise click.UsageError("--column goes with --by author or --by time.")
    options = Options(**settings)
    check_outputs(package, options, out)
    # Where nothing fits, asking for svm gets the reason.
    chosen = (
        names or [name for name in fitting_baselines(task, track) if not BASELINES[name].extra] or ["svm"]
    )

    from giuria_baselines.experiment.cross_validation import run_experiment

    with progress_bar("Cross-validating") as progress:
        report = run_experiment(chosen, task, track, options=options, progress=progress, **design)
    deliver(report, output_format, out)
