"""`giuria task load`."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from giuria_data_schema.commands import file_text
from giuria_data_schema.errors import Refusal
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.terminal import format_option

from ..accounts import roles
from ..authoring import drafts, loading
from ..authoring.handouts import Handout, handouts
from ..database import now
from ..settings import settings
from ..tasks.schedule import task_time
from ..tasks.task import Task
from ..users.service import find_user
from .site import home_option, site_at


@click.command()
@click.argument("package", type=click.Path(path_type=Path))
@click.option(
    "--organiser", required=True, metavar="EMAIL", help="Who organises it. The account is made if needed."
)
@click.option("--draft", is_flag=True, help="Leave it as a draft, to be launched from the site.")
@click.option("--accept-warnings", is_flag=True, help="Launch it even if the check has warnings.")
@home_option()
@format_option()
def load(
    package: Path, organiser: str, draft: bool, accept_warnings: bool, home: Path, output_format: str
) -> None:
    """Check a task package, put it on the site and launch it.

    If the check has warnings, the task stays a draft and the exit status is 1. Run the command again, with
    the package mended or with --accept-warnings, to launch that draft.
    """
    with site_at(home):
        loaded = load_task(package, settings().package_limits)
        loading.own_draft(loaded, find_user(organiser))
        warnings = [] if draft else drafts.launchable(loaded)
        account = roles.named_account(organiser)
        task = loading.load(loaded, account)
        if notice := roles.name_organiser(task, account):
            click.echo(notice, err=True)
        listed: list[Handout] = []
        with suppress(Refusal):  # With --draft the package may have errors.
            listed = handouts(task, now())
        for line in _handout_lines(task, listed):
            click.echo(line, err=True)
        for warning in warnings:
            click.echo(f"Warning: {warning.source or loaded.spec.slug}: {warning.problem.render()}", err=True)
        held = bool(warnings) and not accept_warnings
        if not (draft or held):
            drafts.launch(task, None, warnings)
        address = f"{settings().address()}/tasks/{task.slug}"
    result = {
        "slug": task.slug,
        "url": address,
        "launched": not (draft or held),
        "warnings": [warning.to_dict() for warning in warnings],
        "participant_files": [
            asdict(file) | {"at_launch": when is None, "opens": when and when.isoformat()}
            for when, files in listed
            for file in files
        ],
    }
    click.echo(json.dumps(result) if output_format == "json" else address)
    if held:
        click.echo(
            "Not launched: the check has warnings, so the task is a draft that only its organisers see. "
            "Mend the package and run this command again, or add --accept-warnings to launch it as it is.",
            err=True,
        )
        raise SystemExit(1)


def _handout_lines(task: Task, listed: list[Handout]) -> list[str]:
    lines = []
    for when, files in listed:
        moment = f"from {task_time(task, when)}" if when else "at once when the task is launched"
        lines += [f"Participants get, {moment}:", *(f"  {file_text(file)}" for file in files)]
    return lines
