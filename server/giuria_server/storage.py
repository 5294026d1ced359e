"""Files stored under their SHA-256, on disk or in any store that fsspec reaches."""

import hashlib
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, cast

import fsspec
from flask import Flask, current_app
from fsspec.implementations.local import LocalFileSystem

from .settings import Settings


class StorageError(Exception):
    """The store did not answer or refused. Nothing was recorded, so the request can be repeated."""


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole and on disk, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as out:
            yield out
            out.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each fsspec backend raises its own kinds.
        raise StorageError(type(error).__name__) from error


class Store:
    def __init__(self, url: str, cache: Path) -> None:
        self._url = url
        self._cache = cache

    def _locate(self, digest: str = "") -> tuple[fsspec.AbstractFileSystem, str]:
        # fsspec keeps one instance for each process, which is what makes it safe after a fork.
        options = {"use_listings_cache": False} if "://" in self._url else {}
        system, root = fsspec.url_to_fs(self._url, **options)
        return system, f"{root}/{digest}".rstrip("/")

    def put(self, content: bytes | Path) -> str:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            digest = hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()
            stream.seek(0)
            with _reaching_the_store():
                system, path = self._locate(digest)
                local = isinstance(system, LocalFileSystem)
                with atomic_file(Path(path)) if local else system.open(path, "wb") as out:
                    shutil.copyfileobj(stream, out)
        return digest

    def read(self, digest: str) -> bytes:
        with _reaching_the_store():
            system, path = self._locate(digest)
            return system.cat_file(path)

    def path(self, digest: str) -> Path:
        """The file on this machine's disk, fetched once if the store is remote."""
        with _reaching_the_store():
            system, path = self._locate(digest)
            if isinstance(system, LocalFileSystem):
                return Path(path)
            copy = self._cache / digest
            if not copy.exists():
                with system.open(path, "rb") as stream, atomic_file(copy) as out:
                    shutil.copyfileobj(stream, out)
            return copy

    def digests(self) -> list[str]:
        with _reaching_the_store():
            system, root = self._locate()
            names = (path.rpartition("/")[2] for path in system.find(root))
            return sorted(name for name in names if not name.startswith("."))

    def sweep(self, before: datetime) -> None:
        for digest in self.digests():
            system, path = self._locate(digest)
            with _reaching_the_store(), suppress(FileNotFoundError):
                if system.modified(path) < before:
                    system.rm_file(path)


def init_app(app: Flask, settings: Settings) -> None:
    root = (settings.storage or str(settings.home)).rstrip("/")
    for area in ("files", "staged"):
        app.extensions[f"giuria.{area}"] = Store(f"{root}/{area}", settings.home / "cache" / area)


def files() -> Store:
    """What the database refers to. A file is written before its row and is never changed or removed."""
    return current_app.extensions["giuria.files"]


def staged() -> Store:
    """Uploads that wait for the second step of a form. They are swept after two days."""
    return current_app.extensions["giuria.staged"]
