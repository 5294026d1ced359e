"""From a path or bytes, through any archive around them, to blocks of UTF-8 lines."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ..errors import Message, quoted, refuse
from ..limits import PIECE, Limits, too_large

Pieces = Callable[[], Iterator[bytes]]
"""Reads the content from its start, as often as it is called."""

_ZIP, _GZIP, _OLD_OFFICE = b"PK", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"


class Workbook(bytes):
    """The bytes of a spreadsheet."""


def open_content(source: Path | bytes, name: str | None, limits: Limits, depth: int = 0) -> Pieces | Workbook:
    """What the file holds, inside any zip or gzip. Its whole size is checked before any of it is kept."""
    if isinstance(source, Path) and not source.is_file():
        source = b"".join(_counted(_pieces(_open(source, name)), limits, name))  # A pipe is read only once.
    with _open(source, name) as stream:
        mark, size = stream.read(4), stream.seek(0, io.SEEK_END)
    if size > limits.unpacked_bytes:
        raise too_large(limits.unpacked_bytes, name)

    def plain() -> Iterator[bytes]:
        return _pieces(_open(source, name))

    if mark == _OLD_OFFICE:
        return Workbook(b"".join(plain()))
    if not mark.startswith((_ZIP, _GZIP)) or depth > 1:
        return plain
    from . import archives  # zipfile takes longer to import than a small run takes to score.

    unpacked: Pieces
    if mark.startswith(_GZIP):

        def unpacked() -> Iterator[bytes]:
            return archives.gzip_pieces(_open(source, name), name)

    elif mark in archives.ZIP_MARKS:
        data = b"".join(plain())
        archive = archives.open_zip(
            data, name, most_bytes=limits.unpacked_bytes, most_files=limits.archive_files
        )
        if archives.is_document(archive):
            return Workbook(data)
        files = archives.table_members(archive, name)
        if len(files) > 1:
            names = quoted(member.filename for member in files)
            cause = Message("The archive holds %(count)s files: %(names)s.", count=len(files), names=names)
            raise refuse("several-files", cause, Message("Give one file at a time."), source=name)
        unpacked = partial(archives.member_pieces, archive, files[0], name)
    else:
        return plain
    if limits.unpacked_bytes < sys.maxsize:
        for _ in _counted(unpacked(), limits, name):
            pass
    if next(unpacked(), b"").startswith((b"PK\x03\x04", _GZIP, _OLD_OFFICE)):
        return open_content(b"".join(unpacked()), name, limits, depth + 1)
    return unpacked


def _open(source: Path | bytes, name: str | None) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return source.open("rb")
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise refuse("unreadable-file", cause, source=name) from None


def _pieces(stream: BinaryIO) -> Iterator[bytes]:
    with stream:
        while piece := stream.read(PIECE):
            yield piece


def _counted(pieces: Iterable[bytes], limits: Limits, name: str | None) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        size += len(piece)
        if size > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, name)
        yield piece
