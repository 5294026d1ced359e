"""Zip and gzip, unpacked a piece at a time and counted against the limits."""

from __future__ import annotations

import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import BinaryIO

from ..errors import Message, Problem, Refusal, TooLarge, excerpt, refuse
from ..limits import DEFAULT_LIMITS, PIECE, Limits, too_large
from .file_marks import ZIP_MARKS

_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.(?!\.?/)|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
NOTES_FILE = re.compile(r"(^|/)(readme|leggimi|licen[cs]e)(\.\w+)?$", re.IGNORECASE)
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
_ENTRIES_PER_FILE = 20
"""Folders and clutter do not count as files, but they may not be endless either."""


@contextmanager
def refusing_damage(name: str | None) -> Iterator[None]:
    """Turns what the standard library raises on a broken archive into a refusal."""
    try:
        yield
    except Refusal:
        raise
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        struct.error,
        EOFError,
        NotImplementedError,
        OverflowError,
        ValueError,
    ):
        raise refuse(
            "damaged-archive",
            Message("The archive is damaged or incomplete."),
            Message("Pack it again, or send the file itself."),
            source=name,
        ) from None


def open_zip(source: bytes | Path, name: str | None, *, most_bytes: int, most_files: int) -> zipfile.ZipFile:
    """The archive, if what it declares is within the limits. Nothing is unpacked yet."""
    cause = Message("The archive holds more than the limit of %(limit)s files.", limit=most_files)
    too_many = TooLarge(Problem("too-many-files", cause), source=name)
    if isinstance(source, bytes) and source.count(b"PK\x01\x02") > (most_files + 100) * _ENTRIES_PER_FILE:
        raise too_many
    with refusing_damage(name):
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    if sum(member.file_size for member in archive.infolist()) > most_bytes:
        archive.close()
        raise too_large(most_bytes, name)
    if len(members(archive)) > most_files and not is_document(archive):
        archive.close()
        raise too_many
    return archive


def is_document(archive: zipfile.ZipFile) -> bool:
    """Whether the zip is a spreadsheet or another office file."""
    return not _OFFICE_PARTS.isdisjoint(archive.namelist())


def member_path(member: zipfile.ZipInfo) -> str:
    return member.filename.replace("\\", "/")


def members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The archive's files, without folders and what operating systems and editors add."""
    paths = ((member, member_path(member)) for member in archive.infolist())
    return [member for member, path in paths if path[-1:] not in ("/", "") and not _CLUTTER.search(path)]


def table_members(archive: zipfile.ZipFile, name: str | None) -> list[zipfile.ZipInfo]:
    """The archive's files but its READMEs and licences. Refuses an archive that has no other."""
    tables = [member for member in members(archive) if not NOTES_FILE.search(member_path(member))]
    if not tables:
        raise refuse("empty-archive", Message("The archive holds no table."), source=name)
    return tables


def member_pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str | None) -> Iterator[bytes]:
    """The file's content in pieces. Refuses a password, a rare compression, damage and a false size."""
    # Only these two methods unpack in bounded memory.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise refuse(
            "unreadable-archive",
            Message("%(file)s has a password or an unusual compression.", file=excerpt(member.filename)),
            Message("Pack it as an ordinary zip, without a password."),
            source=name,
        )
    # zipfile stops at the declared size; it is let run on so that a false size is named as such.
    unbounded = copy(member)
    unbounded.file_size += 2 * PIECE
    left = member.file_size
    with refusing_damage(name):
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        with archive.open(unbounded) as stream:
            while piece := stream.read(PIECE):
                left -= len(piece)
                if left < 0:
                    cause = Message("The archive unpacks to more than the size that it declares.")
                    raise TooLarge(Problem("too-large", cause), source=name)
                yield piece


def gzip_pieces(packed: BinaryIO, name: str | None) -> Iterator[bytes]:
    with refusing_damage(name), packed, gzip.GzipFile(fileobj=packed) as stream:
        while piece := stream.read(PIECE):
            yield piece


def unpack(data: bytes, name: str, limits: Limits = DEFAULT_LIMITS) -> list[tuple[str, bytes]]:
    """The paths and contents of a zip's files, without clutter.

    Anything else, a spreadsheet included, is one file with an empty path.
    """
    if not data.startswith(ZIP_MARKS):
        return [("", data)]
    with open_zip(data, name, most_bytes=limits.unpacked_bytes, most_files=limits.archive_files) as archive:
        if is_document(archive):
            return [("", data)]
        return [
            (member_path(member), b"".join(member_pieces(archive, member, name)))
            for member in table_members(archive, name)
        ]
