"""`giuria user` and `giuria token`."""

import json
from pathlib import Path

import click

from giuria_data_schema.terminal import format_option

from ..accounts import roles
from ..users import links, tokens
from ..users.service import find_user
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
        if found := find_user(email):
            click.echo(f"{found.email} already has an account. This link replaces any earlier one.", err=True)
        account = roles.named_account(email)
        if admin:
            roles.name_administrator(account)
        if admin and not account.admin:
            click.echo(
                "Its address is unverified, so it becomes an administrator only through this link. "
                "Until then it keeps its password and tokens.",
                err=True,
            )
        link = links.new_link(account)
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
        account = find_user(email)
        if account is None:
            raise click.ClickException(
                f"There is no account for {email} in {home}. Create it with giuria user add."
            )
        secret = tokens.create(account, name)
    click.echo(json.dumps({"token": secret}) if output_format == "json" else secret)
