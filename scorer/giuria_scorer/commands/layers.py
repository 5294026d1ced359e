"""giuria layers"""

from pathlib import Path
from typing import Any

import click

from giuria_scorer.judgments.layers import summarise_layers
from giuria_scorer.judgments.options import FILE, label_option, scheme_option
from giuria_scorer.report import FORMATS
from giuria_scorer.terminal import format_option


@click.command()
@click.argument("source", metavar="LABELS", type=FILE)
@label_option
@scheme_option
@click.option("--out", type=FILE, multiple=True, help="Also save a table, or an .svg, .png or .pdf chart.")
@format_option(*FORMATS.values())
def layers(out: tuple[Path, ...], output_format: str, **reading: Any) -> None:
    """Show each layer's label distribution, and how the layers co-occur.

    LABELS has one row an item and one column a layer, as the file that `giuria gold` writes.
    """
    summary = summarise_layers(**reading)
    for path in out:
        summary.save(path)
    click.echo(summary.render(output_format), nl=False)
