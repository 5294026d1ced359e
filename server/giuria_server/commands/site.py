"""How a command opens the site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
from flask import Flask
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, OperationalError

from ..app import open_site
from ..settings import Settings
from ..storage import StorageError

Command = TypeVar("Command", bound=Callable[..., Any])


def home_option(default: str = "giuria-home") -> Callable[[Command], Command]:
    return click.option(
        "--home",
        type=click.Path(file_okay=False, path_type=Path),
        envvar="GIURIA_HOME",
        default=default,
        show_default=True,
        help="The folder that holds the site's state (or GIURIA_HOME).",
    )


def read_settings(home: Path) -> Settings:
    try:
        return Settings(home=home)  # type: ignore[call-arg]
    except ValidationError as error:
        names = ("".join(f"GIURIA_{str(name).upper()}: " for name in flaw["loc"]) for flaw in error.errors())
        causes = (flaw["msg"].removeprefix("Value error, ") for flaw in error.errors())
        raise click.ClickException("\n".join(map(str.__add__, names, causes))) from None


@contextmanager
def site_at(home: Path) -> Iterator[Flask]:
    try:
        with open_site(read_settings(home)) as app:
            yield app
    except ArgumentError:
        raise click.ClickException("DATABASE_URL is not a SQLite or PostgreSQL address.") from None
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be reached: {error.orig}") from None
    except StorageError as error:
        raise click.ClickException(f"The file storage cannot be reached: {error.__cause__}") from None
    except ModuleNotFoundError as error:
        if error.name != "psycopg":
            raise
        raise click.ClickException(
            'PostgreSQL needs an extra: run pip install ".[postgres]" in a clone.'
        ) from None
