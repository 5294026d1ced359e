from pathlib import Path

import click

from giuria_data_schema.terminal import progress_bar
from giuria_scorer.commands import options
from giuria_scorer.pack import recomputation
from giuria_scorer.reports.tables import one_line


@click.command()
@click.argument("pack", type=options.FILE)
@click.argument("gold", nargs=-1, required=True, type=options.FILE)
@options.report_format
def recompute(pack: Path, gold: tuple[Path, ...], output_format: str) -> None:
    """Check a published ranking offline, from its results pack and the gold.

    GOLD is the task package, as a folder or a zip, or its gold files. Every hash is checked, every run is
    scored again and the pairwise tests are repeated. The exit status is 1 if anything disagrees.
    """
    with progress_bar("Recomputing") as progress:
        result = recomputation.recompute(pack, *gold, progress=progress)
    options.deliver(result, output_format, ())
    for note in result.notes:
        click.echo(one_line(note), err=True)
    if result.disagreements:
        lines = "".join(f"\n- {one_line(text)}" for text in result.disagreements)
        raise click.ClickException(f"The pack disagrees with what was recomputed:{lines}")
    runs = sum(len(track.runs) for track in result.manifest.tracks.values())
    click.echo(f"The hashes, scores and ranks of all {runs:,} runs agree with the pack.", err=True)
