"""`giuria task load`."""

import json
from pathlib import Path

import click

from giuria_data_schema.package import load_task
from giuria_scorer.terminal import format_option

from ..accounts import roles
from ..authoring import drafts
from ..settings import settings
from .site import home_option, site_at


@click.command()
@click.argument("package", type=click.Path(path_type=Path))
@click.option(
    "--organiser", required=True, metavar="EMAIL", help="Who organises it. The account is made if needed."
)
@click.option("--draft", is_flag=True, help="Leave it as a draft, to be launched from the site.")
@home_option()
@format_option()
def load(package: Path, organiser: str, draft: bool, home: Path, output_format: str) -> None:
    """Check a task package, put it on the site and launch it."""
    with site_at(home):
        task = load_task(package, settings().package_limits)
        drafts.require_free(task.spec.slug)
        warnings = [] if draft else drafts.launchable(task)
        for warning in warnings:
            click.echo(f"Warning: {warning.source or task.spec.slug}: {warning.problem.render()}", err=True)
        account = roles.named_account(organiser)
        campaign = drafts.create(task, None)
        if notice := roles.name_organiser(campaign, account):
            click.echo(notice, err=True)
        if not draft:
            drafts.launch(campaign, None, warnings)
        address = f"{settings().address()}/tasks/{campaign.slug}"
    result = {"slug": campaign.slug, "url": address, "launched": not draft}
    click.echo(json.dumps(result) if output_format == "json" else address)
