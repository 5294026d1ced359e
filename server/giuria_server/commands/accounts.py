"""`giuria user` and `giuria token`."""

import json
from pathlib import Path

import click

from giuria_scorer.terminal import format_option

from ..accounts import service, tokens
from ..settings import settings
from .site import home_option, site_at


@click.group()
def user() -> None:
    """Manage the site's accounts."""


@user.command()
@click.argument("email")
@click.option("--admin", is_flag=True, help="Make the account an administrator.")
@home_option()
@format_option()
def add(email: str, admin: bool, home: Path, output_format: str) -> None:
    """Create an account, and print a link that sets its password. For an existing one, print a new link."""
    with site_at(home):
        account = service.find_user(email)
        if account:
            click.echo(f"{account.email} already has an account; the link resets its password.", err=True)
        account = service.claim(email)[0] if admin or account is None else account
        if admin and not account.admin:
            service.make_admin(account)
        link = settings().address() + service.password_path(account)
    click.echo(json.dumps({"email": account.email, "link": link}) if output_format == "json" else link)


@click.group()
def token() -> None:
    """Manage API tokens."""


@token.command()
@click.argument("email")
@click.option("--name", default="command line", show_default=True, help="What the token is for.")
@home_option()
@format_option()
def create(email: str, name: str, home: Path, output_format: str) -> None:
    """Print a new API token for an account."""
    with site_at(home):
        account = service.find_user(email)
        if account is None:
            raise click.ClickException(
                f"There is no account for {email} in {home}. Create it with giuria user add."
            )
        secret = tokens.create(account, name)
    click.echo(json.dumps({"token": secret}) if output_format == "json" else secret)
