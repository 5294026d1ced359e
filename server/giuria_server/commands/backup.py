"""`giuria backup` and `giuria restore`."""

import json
from pathlib import Path

import click

from giuria_data_schema.terminal import format_option, progress_bar

from ..backup import restoring, saving
from ..backup.archive import Manifest
from ..errors import SetupError
from .site import home_option, read_settings, site_at


def _mail_team(done: str, file: Path, manifest: Manifest, output_format: str) -> None:
    tables = {"accounts": "account", "tasks": "task", "runs": "run"}
    counts = {what: manifest.tables[name].rows for what, name in tables.items()}
    counts["files"] = len(manifest.files)
    moment = manifest.created_at.isoformat(timespec="seconds")
    if output_format == "json":
        click.echo(
            json.dumps({"file": str(file), "created_at": moment, "revision": manifest.revision, **counts})
        )
    else:
        held = ", ".join(f"{count:,} {what[:-1] if count == 1 else what}" for what, count in counts.items())
        click.echo(f"{done} {file}: {held}, as of {moment}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@home_option()
@click.option("--skip-missing", is_flag=True, help="Save the rest even if stored files are lost or damaged.")
@format_option()
def backup(file: Path, home: Path, skip_missing: bool, output_format: str) -> None:
    """Save the whole site in one zip file, while it runs.

    The file holds the gold and everyone's runs: keep it private. An earlier backup of the same name is
    replaced only when the new one is complete.
    """
    config = read_settings(home)
    if config.database.drivername == "sqlite" and not Path(config.database.database or "").exists():
        raise click.ClickException(f"There is no site in {config.home}. Check --home and DATABASE_URL.")
    # Not migrated, so that a newer Giuria can save a site before it upgrades it.
    with site_at(config, upgrade=False), progress_bar("Saving rows and files") as progress:
        manifest, lost = saving.save(file, progress, skip_missing=skip_missing)
    for digest in lost:
        click.echo(f"Warning: the file {digest} is lost or damaged, and is not in the backup.", err=True)
    _mail_team("Saved", file, manifest, output_format)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@home_option()
@format_option()
def restore(file: Path, home: Path, output_format: str) -> None:
    """Bring a backup into an empty site, on SQLite or PostgreSQL."""
    try:
        with (
            restoring.open_backup(file) as (archive, manifest),
            site_at(home, upgrade=False),
            progress_bar("Restoring files and rows") as progress,
        ):
            restoring.restore(archive, manifest, progress)
    except SetupError as error:
        raise click.ClickException(str(error)) from None
    _mail_team("Restored", file, manifest, output_format)
