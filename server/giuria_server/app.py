"""Assembles the site."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from importlib.metadata import version
from typing import Any

from apiflask import APIFlask
from flask import Flask
from flask.json.provider import DefaultJSONProvider
from werkzeug.middleware.proxy_fix import ProxyFix

from . import database, memory, migrations, monitoring, storage
from .accounts import oidc
from .api import routes as api
from .database import db
from .settings import Settings
from .web import access, headers, pages, problems, repeats

_VIEWS = (
    "accounts.views",
    "accounts.admin",
    "accounts.oidc",
    "tasks.views",
    "tasks.console",
    "authoring.creating",
    "authoring.editing",
    "authoring.confirming",
    "teams.views",
    "teams.console",
    "runs.views",
    "runs.console",
    "results.views",
    "results.console",
    "gold.console",
    "judgments.console",
    "corpus.console",
    "audit.console",
    "console.views",
    "monitoring",
)


class _Json(DefaultJSONProvider):
    def loads(self, s: str | bytes, **options: Any) -> Any:
        try:
            return super().loads(s, **options)
        except RecursionError:
            raise ValueError("The document is nested too deeply.") from None


def _secret(settings: Settings) -> str:
    try:
        return settings.secret()
    except OSError as error:
        raise storage.StorageError(type(error).__name__) from error


def create_app(settings: Settings) -> Flask:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    app = APIFlask(
        "giuria_server",
        title="Giuria",
        version=version("giuria"),
        spec_path="/api/v1/openapi.json",
        docs_path=None,
        json_errors=False,
        static_folder="web/static",
        static_url_path="/static",
    )
    app.config.update(
        SETTINGS=settings,
        SECRET_KEY=_secret(settings),
        SESSION_COOKIE_NAME="giuria",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.https,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        SEND_FILE_MAX_AGE_DEFAULT=3600,
    )
    app.json = _Json(app)
    if hops := settings.trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=hops)  # type: ignore[method-assign]
    database.init_app(app, settings)
    storage.init_app(app, settings)
    oidc.init_app(app, settings)
    for part in (memory, monitoring, access, repeats, headers, pages, problems, api):
        part.init_app(app)
    for name in _VIEWS:
        app.register_blueprint(import_module(f"giuria_server.{name}").blueprint)
    import_module("giuria_server.results.packing")  # A job that no view imports.
    return app


@contextmanager
def open_site(settings: Settings, *, upgrade: bool = True) -> Iterator[Flask]:
    """The site with its tables up to date, for code that runs outside a request."""
    app = create_app(settings)
    with app.app_context():
        try:
            if upgrade:
                migrations.upgrade()
            yield app
        finally:
            db.session.close()
            db.engine.dispose()
