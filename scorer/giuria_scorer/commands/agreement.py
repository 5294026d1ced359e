"""giuria agreement"""

from pathlib import Path
from typing import Any

import click

from giuria_scorer.judgments.agreement import measure_agreement
from giuria_scorer.judgments.options import FILE, judgment_options, print_notes
from giuria_scorer.judgments.reading import read_judgments
from giuria_scorer.report import FORMATS
from giuria_scorer.terminal import format_option, progress_bar


@click.command()
@judgment_options
@click.option("--resamples", type=click.IntRange(0, 100_000), default=2000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--out", type=FILE, multiple=True, help="Also save a table, or an .svg, .png or .pdf chart.")
@format_option(*FORMATS.values())
def agreement(resamples: int, seed: int, out: tuple[Path, ...], output_format: str, **reading: Any) -> None:
    """Measure how far annotators agree, for each layer and each annotator.

    JUDGMENTS has the columns item, annotator and label (or one column a layer), or else an item column and
    one column an annotator.
    """
    judgments = read_judgments(**reading)
    with progress_bar("Resampling") as progress:
        result = measure_agreement(judgments, resamples=resamples, seed=seed, progress=progress)
    print_notes(result.notes)
    for path in out:
        result.save(path)
    click.echo(result.render(output_format), nl=False)
