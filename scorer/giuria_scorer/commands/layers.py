"""giuria layers"""

from pathlib import Path
from typing import Any

import click

from giuria_scorer.commands.judgment_options import label_option, scheme_option
from giuria_scorer.commands.options import FILE, deliver, file_option, protect_inputs, report_format
from giuria_scorer.judgments.layers.summary import summarise_layers


@click.command()
@click.argument("source", metavar="LABELS", type=FILE)
@label_option
@scheme_option
@file_option("--out", help="Also save a table, or an .svg, .png or .pdf chart.")
@report_format
def layers(out: tuple[Path, ...], output_format: str, **reading: Any) -> None:
    """Show each layer's label distribution, and how the layers co-occur.

    LABELS has one row an item and one column a layer, as the file that `giuria gold` writes.
    """
    protect_inputs([reading["source"]], out)
    summary = summarise_layers(**reading)
    deliver(summary, output_format, out)
