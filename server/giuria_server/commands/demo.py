"""`giuria demo`."""

import os
import shutil
from pathlib import Path

import click

from giuria_data_schema.terminal import progress_bar

from .. import demo as synthetic
from ..settings import settings
from .serve import port_option, serve_site
from .site import home_option


@click.command()
@home_option("giuria-demo")
@port_option
@click.option(
    "--scale", type=click.FloatRange(0.01, 10), default=1.0, help="Its size, as a share of HaSpeeDe 3's."
)
def demo(home: Path, port: int, scale: float) -> None:
    """Serve two synthetic tasks, each with filled boards and an open phase."""
    ready, package = home / "demo-ready", home / "package"
    # The demo resets passwords, so it must never touch a real site.
    for name in ("DATABASE_URL", "GIURIA_STORAGE", "GIURIA_URL", "GIURIA_SMTP_HOST"):
        os.environ.pop(name, None)
    if not ready.exists() and home.exists() and any(home.iterdir()):
        raise click.ClickException(
            f"{home} holds something other than a finished demo. Remove it, or choose another --home."
        )

    def prepare() -> None:
        if not ready.exists():
            click.echo("Generating a synthetic task and training its baselines.", err=True)
            try:
                with progress_bar("Filling the boards") as progress:
                    synthetic.populate(package, progress, scale)
            except BaseException:
                shutil.rmtree(home, ignore_errors=True)  # It was empty a moment ago.
                raise
            ready.touch()
        click.echo(f"\nThe demo is at {settings().address()}/tasks/demo\n")
        for address, password in synthetic.fresh_passwords().items():
            click.echo(f"  {address:<26}password {password}")
        click.echo(f"\nSign in as the participant and submit {package / 'samples' / 'practice_run.csv'}")
        if (kinds := synthetic.kinds_folder(package)).exists():  # A demo from an earlier release has none.
            click.echo(f"Other kinds of answers are at {settings().address()}/tasks/demo-kinds")
            click.echo(f"Its runs to try are {kinds / 'samples' / '*_practice.*'}")
        click.echo("Press Ctrl-C to stop.")

    serve_site(home, "127.0.0.1", port, 2, jobs=True, prepare=prepare)
