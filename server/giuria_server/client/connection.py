"""Talking to a site's API, and remembering the token between commands."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import requests
from platformdirs import user_config_path
from requests.adapters import HTTPAdapter, Retry

_TIMEOUT = (10, 600)
# Repeating an upload is safe: the same bytes give back the first run.
_RETRY = Retry(
    total=3,
    backoff_factor=1,
    status_forcelist=(502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class Refused(click.ClickException):
    """A problem document that the site answered with."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(printable(problem["detail"]))
        self.codes = [item["code"] for item in problem.get("problems", ())]


def printable(text: str) -> str:
    """The text with spaces in place of control characters, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def login_file() -> Path:
    return Path(os.environ.get("GIURIA_LOGIN_FILE") or user_config_path("giuria") / "login.json")


@dataclass(frozen=True)
class Connection:
    url: str
    token: str | None = None

    def call(self, method: str, *path: str, **options: Any) -> requests.Response:
        """Call the API at the path with these parts. Raises Refused, or a ClickException if it fails."""
        address = "/".join([self.url, "api/v1", *(quote(part, safe="") for part in path)])
        with requests.Session() as session:
            session.mount(self.url, HTTPAdapter(max_retries=_RETRY))
            try:
                reply = session.request(
                    method, address, auth=self._sign, timeout=_TIMEOUT, allow_redirects=False, **options
                )
            except requests.RequestException as error:
                raise click.ClickException(
                    f"{self.url} cannot be reached ({type(error).__name__}). Check the address, or try "
                    "again in a moment: sending the same run again never costs a second slot."
                ) from None
        kind = reply.headers.get("Content-Type", "")
        if kind.startswith("application/problem+json"):
            raise Refused(reply.json())
        if reply.status_code >= 300 or (kind.startswith("text/html") and reply.content):
            raise click.ClickException(
                f"{self.url} answered {reply.status_code}, and not as a Giuria site does. Check the address."
            )
        return reply

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As `auth`, not as a header, which requests would overwrite with an entry of ~/.netrc.
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def save(self) -> None:
        file = login_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        file.write_text(json.dumps(asdict(self)))

    def task(self, asked: str | None) -> str:
        """The task that was asked for, or the site's only one."""
        if asked:
            return asked.rstrip("/\\")
        slugs = [task["slug"] for task in self.call("GET", "tasks").json()["tasks"]]
        if len(slugs) != 1:
            raise click.UsageError(f"Name the task with --task. This site has: {', '.join(slugs) or 'none'}.")
        return slugs[0]


def site_address(typed: str) -> str:
    """The site's root, from any of its pages' addresses."""
    scheme, _, rest = (typed if "://" in typed else f"https://{typed}").strip().partition("://")
    return f"{scheme.lower()}://{rest.partition('/')[0]}"


def connect(site: str | None = None) -> Connection:
    """The site given, or the saved one. A saved token is sent only to the site that it came from."""
    try:
        saved = Connection(**json.loads(login_file().read_text()))
    except (FileNotFoundError, ValueError, TypeError):
        saved = None
    url = site_address(site) if site else saved and saved.url
    if not url:
        raise click.ClickException("You are not logged in. Run: giuria login SITE-ADDRESS")
    return Connection(
        url, os.environ.get("GIURIA_TOKEN") or (saved.token if saved and saved.url == url else None)
    )
