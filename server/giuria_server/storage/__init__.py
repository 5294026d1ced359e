"""The site's files: those that the database refers to, and uploads that wait for a form's second step."""

from pathlib import Path

from flask import Flask, current_app

from ..settings import Settings
from .models import cancel_removal
from .stores import DiskStore, LostFile, RemoteStore, StorageError, Store, atomic_file, digest_of

__all__ = ["LostFile", "StorageError", "atomic_file", "digest_of", "files", "init_app", "open_area", "staged"]


def open_area(settings: Settings, area: str) -> Store:
    """One folder of the site's storage, without any tie to the database."""
    root = (settings.storage or str(settings.home)).rstrip("/")
    if "://" in root:
        return RemoteStore(f"{root}/{area}", settings.home / "cache" / area)
    return DiskStore(Path(root, area))


def init_app(app: Flask, settings: Settings) -> None:
    app.extensions["giuria.files"] = open_area(settings, "files")
    app.extensions["giuria.files"].before_put = cancel_removal
    app.extensions["giuria.staged"] = open_area(settings, "staged")


def files() -> Store:
    """What the database refers to. A file is written before its row, and stays while a row has its hash."""
    return current_app.extensions["giuria.files"]


def staged() -> Store:
    """Uploads that wait for the second step of a form. They are swept after two days."""
    return current_app.extensions["giuria.staged"]
