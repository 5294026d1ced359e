from pathlib import Path
from typing import Any

import click

from giuria_scorer import api
from giuria_scorer.commands import options


@click.command()
@click.argument("files", metavar="[GOLD] RUN", nargs=-1, required=True)
@options.gold_options
@options.by_option
@click.option("--interval", is_flag=True, help="Add the score's 95% bootstrap interval.")
@options.report_format
@options.file_option("--out", help="Also save the tables, or as .svg, .png or .pdf the figure.")
def score(
    files: tuple[str, ...], interval: bool, output_format: str, out: tuple[Path, ...], **settings: Any
) -> None:
    """Score a run against the gold.

    Rows are matched by id. A run that does not give every item one valid answer is refused, not scored.

    \b
        giuria score gold.csv run.csv
        giuria score gold.csv run.csv --kind number --metric spearman
        giuria score --task DIR --track NAME run.csv
    """
    gold, runs = options.gold_and_runs(files, settings)
    if len(runs) > 1:
        raise click.UsageError(
            "Give one run, and no gold with --task. For several runs, use 'giuria compare'."
        )
    options.protect_inputs(files, out, task=settings["task"])
    result = api.score(gold, runs[0], **settings)
    options.deliver(result.with_interval() if interval else result, output_format, out)
