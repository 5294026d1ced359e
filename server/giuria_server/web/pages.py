"""Templates: where they are, their language, and the filters that they share."""

from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from zoneinfo import ZoneInfo

import nh3
from flask import Blueprint, Flask, g, has_request_context, redirect, request, url_for
from flask_babel import gettext
from flask_bootstrap import Bootstrap5
from jinja2 import FileSystemLoader, PrefixLoader
from markdown_it import MarkdownIt
from markupsafe import Markup
from werkzeug import Response

from giuria_data_schema.errors import Message, Problem, Refusal

from ..settings import settings
from ..tasks.schedule import time_text
from ..translations import LANGUAGES, Babel
from ..users.service import set_language
from .access import Who, allow, organises, viewer

blueprint = Blueprint("web", __name__)
_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def init_app(app: Flask) -> None:
    features = Path(app.root_path).glob("*/templates")
    app.jinja_loader = PrefixLoader({folder.parent.name: FileSystemLoader(folder) for folder in features})
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    Babel(app, locale_selector=language)
    Bootstrap5(app)
    app.jinja_env.filters.update(markdown=markdown, moment=moment, score=score, translated=translated)
    app.jinja_env.globals.update(
        viewer=viewer,
        organises=organises,
        language=language,
        languages=LANGUAGES,
        settings=settings,
        with_arguments=with_arguments,
        full_url=full_url,
    )
    app.register_blueprint(blueprint)


def language() -> str:
    """The code of the viewer's language: the one that they chose, else their browser's."""
    if not has_request_context():
        return "en"
    if (chosen := request.cookies.get("language")) in LANGUAGES:
        return chosen
    return request.accept_languages.best_match(LANGUAGES) or "en"


def local_target(address: str | None) -> str:
    """The address if it is a path on this site, else the front page."""
    plain = address and address.startswith("/") and address.isprintable() and "\\" not in address
    return address if address and plain and not address.startswith("//") else url_for("tasks.index")


def full_url(endpoint: str, **values: str | int) -> str:
    """A link for the viewer to copy. Links in mail use `Settings.address` instead."""
    return site_url() + url_for(endpoint, **values)  # type: ignore[arg-type]


def site_url() -> str:
    return (settings().url or request.host_url).rstrip("/")


def with_arguments(**changes: object) -> str:
    """The request's query string, with these arguments changed."""
    return "?" + urlencode({**request.args.to_dict(), **changes})


@blueprint.get("/language/<any(en, it):code>")
@allow(Who.ANYONE)
def choose_language(code: str) -> Response:
    response = redirect(local_target(request.args.get("next")))
    response.set_cookie("language", code, max_age=365 * 86400, samesite="Lax", secure=settings().https)
    if user := viewer():
        set_language(user, code)
    return response


def _local_images(tag: str, attribute: str, value: str) -> str | None:
    remote = tag == "img" and attribute == "src" and (urlsplit(value).scheme or value.startswith("//"))
    return None if remote else value


@lru_cache(64)
def markdown(text: str) -> Markup:
    """Markdown as safe HTML. The page's own title is its h1, so headings move down one level."""
    tokens = _markdown.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return Markup(nh3.clean(html, attribute_filter=_local_images))


def moment(when: datetime, countdown: bool = False) -> Markup:
    """A time in the task's zone. The script adds the viewer's own, and counts down if asked."""
    zone = ZoneInfo(g.task.spec.timezone) if "task" in g else UTC
    return Markup('<time datetime="{}"{}>{}</time>').format(
        when.isoformat(timespec="seconds"), " data-countdown" if countdown else "", time_text(when, zone)
    )


def score(value: float | None) -> str:
    return "–" if value is None else f"{value:.4f}"


def translated(sentence: Message | Problem | Refusal) -> str:
    return sentence.render(gettext)
