"""Files stored under their SHA-256, on disk or in any store that fsspec reaches."""

import hashlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from flask import Flask, current_app

from .settings import Settings

DIGEST = re.compile("[0-9a-f]{64}")

# s3fs repeats each call five times. With botocore's own five tries for each, an outage held an upload for
# a minute before it was told to try again.
_OPTIONS: dict[str, dict[str, Any]] = {
    "s3": {"config_kwargs": {"retries": {"total_max_attempts": 1}, "max_pool_connections": 32}}
}


class StorageError(Exception):
    """The store did not answer or refused. Nothing was recorded, so the request can be repeated."""


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that only its owner can read, and that appears whole and on disk or not at all."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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


def digest_of(stream: IO[bytes]) -> str:
    return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each fsspec backend raises its own kinds.
        raise StorageError(type(error).__name__) from error


class DiskStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, content: bytes | Path) -> str:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            digest = digest_of(stream)
            stream.seek(0)
            with _reaching_the_store(), atomic_file(self._folder / digest) as out:
                shutil.copyfileobj(stream, out)
        return digest

    def read(self, digest: str) -> bytes:
        with _reaching_the_store():
            return (self._folder / digest).read_bytes()

    def open(self, digest: str) -> IO[bytes]:
        with _reaching_the_store():
            return (self._folder / digest).open("rb")

    def path(self, digest: str) -> Path:
        with _reaching_the_store():
            return (self._folder / digest).resolve(strict=True)

    def digests(self) -> list[str]:
        with _reaching_the_store():
            return sorted(path.name for path in self._folder.glob("*") if DIGEST.fullmatch(path.name))

    def sweep(self, before: datetime) -> None:
        for path in self._folder.glob("*"):
            with _reaching_the_store(), suppress(FileNotFoundError):
                if path.stat().st_mtime < before.timestamp():
                    path.unlink()


class RemoteStore:
    """Whole objects only: fsspec's file objects would store what was written so far when a write fails."""

    def __init__(self, url: str, cache: Path) -> None:
        self._url, self._cache = url, cache

    @contextmanager
    def _at(self, digest: str = "") -> Iterator[tuple[Any, str]]:
        import fsspec

        options = _OPTIONS.get(self._url.partition(":")[0], {})
        with _reaching_the_store():
            # fsspec keeps one instance for each process, which is what makes it safe after a fork.
            system, root = fsspec.url_to_fs(self._url, use_listings_cache=False, **options)
            yield system, f"{root}/{digest}".rstrip("/")

    def put(self, content: bytes | Path) -> str:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            digest = digest_of(stream)
        with self._at(digest) as (system, path):
            if isinstance(content, Path):
                system.put_file(str(content), path)
            else:
                system.pipe_file(path, content)
        return digest

    def read(self, digest: str) -> bytes:
        with self._at(digest) as (system, path):
            return system.cat_file(path)

    def open(self, digest: str) -> IO[bytes]:
        with self._at(digest) as (system, path), tempfile.NamedTemporaryFile() as copy:
            system.get_file(path, copy.name)
            return Path(copy.name).open("rb")

    def path(self, digest: str) -> Path:
        """A copy on this machine's disk, fetched once."""
        copy = self._cache / digest
        if not copy.exists():
            with self.open(digest) as stream, _reaching_the_store(), atomic_file(copy) as out:
                if digest_of(stream) != digest:
                    raise ValueError(f"The stored file {digest} is damaged.")
                stream.seek(0)
                shutil.copyfileobj(stream, out)
        return copy

    def digests(self) -> list[str]:
        with self._at() as (system, root):
            names = (path.rpartition("/")[2] for path in system.find(root))
            return sorted(filter(DIGEST.fullmatch, names))

    def sweep(self, before: datetime) -> None:
        DiskStore(self._cache).sweep(before)
        for digest in self.digests():
            with self._at(digest) as (system, path), suppress(FileNotFoundError):
                if system.modified(path) < before:
                    system.rm_file(path)


Store = DiskStore | RemoteStore


def init_app(app: Flask, settings: Settings) -> None:
    root = (settings.storage or str(settings.home)).rstrip("/")
    for area in ("files", "staged"):
        app.extensions[f"giuria.{area}"] = (
            RemoteStore(f"{root}/{area}", settings.home / "cache" / area)
            if "://" in root
            else DiskStore(Path(root, area))
        )


def files() -> Store:
    """What the database refers to. A file is written before its row and is never changed or removed."""
    return current_app.extensions["giuria.files"]


def staged() -> Store:
    """Uploads that wait for the second step of a form. They are swept after two days."""
    return current_app.extensions["giuria.staged"]
