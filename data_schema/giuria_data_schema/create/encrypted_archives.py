"""Finds named files in a folder of zips, which may be encrypted, and reads them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import pyzipper

from ..errors import Message, quoted, refuse
from ..limits import DEFAULT_LIMITS, PIECE, too_large
from ..progress import Progress

Passwords = Callable[[str], Iterable[str]]
"""Given an archive's name, the passwords to try on it. Asked only when no earlier one opens it."""


def read_files(
    folder: Path,
    names: Mapping[str, str],
    needed: Mapping[str, str],
    passwords: Passwords,
    progress: Progress | None,
    others: str = "",
) -> dict[str, bytes]:
    """Returns the content of the files found in or under `folder`, zipped or not, by their package path.

    `names` gives each package path the pattern of its file's name. `needed` gives each path that must be
    found the archive that usually holds it. Any other file whose place in the folder, with its archive, holds
    the pattern `others` is returned too, under that place with a / before it.
    """

    def path_of(file: Path, member: str = "") -> str | None:
        place = PurePosixPath("/", file.relative_to(folder).as_posix(), member.replace("\\", "/"))
        named = (path for path, pattern in names.items() if re.fullmatch(pattern, place.name, re.IGNORECASE))
        is_other = others and re.search(others, str(place)) and not place.name.startswith(".")
        return next(named, str(place) if is_other else None)

    found: dict[str, tuple[Path, Any]] = {}
    for file in sorted(file for file in folder.rglob("*") if file.is_file()):
        if file.suffix.lower() == ".zip" and not file.name.startswith("."):
            found.update(
                (path, (file, member))
                for member in _listing(file)
                if (path := path_of(file, member.filename))
            )
        elif path := path_of(file):
            found.setdefault(path, (file, None))
    if lacking := dict.fromkeys(archive for path, archive in needed.items() if path not in found):
        cause = Message(
            "The folder lacks %(names)s, or they do not hold the usual files.", names=quoted(lacking)
        )
        raise refuse(
            "missing-archive",
            cause,
            Message("Give the folder that holds the official archives."),
            source=str(folder),
        )
    size = sum(member.file_size if member else file.stat().st_size for file, member in found.values())
    if size > DEFAULT_LIMITS.package_bytes:
        raise too_large(DEFAULT_LIMITS.package_bytes, str(folder))
    known: list[str] = []
    files = {}
    for done, (path, (file, member)) in enumerate(found.items(), 1):
        files[path] = _decrypt(file, member, known, passwords) if member else file.read_bytes()
        if progress:
            progress(done, len(found))
    return files


def _listing(file: Path) -> list[Any]:
    try:
        with pyzipper.AESZipFile(file) as archive:
            return archive.infolist()
    except (pyzipper.BadZipFile, NotImplementedError, ValueError):
        cause = Message("The archive is damaged or incomplete.")
        raise refuse("damaged-archive", cause, Message("Download it again."), source=str(file)) from None


def _decrypt(file: Path, member: Any, known: list[str], passwords: Passwords) -> bytes:
    """The member's content. Tries the `known` passwords first, and adds a new one that works to them."""

    def read(password: str) -> bytes | None:
        try:
            with pyzipper.AESZipFile(file) as archive, archive.open(member, pwd=password.encode()) as stream:
                return b"".join(iter(lambda: stream.read(PIECE), b""))
        # ZipCrypto lets one wrong password in 256 through, and then the content looks damaged.
        except (RuntimeError, pyzipper.BadZipFile, zlib.error, EOFError):
            return None

    encrypted = member.flag_bits & 1
    for password in known if encrypted else [""]:
        if (data := read(password)) is not None:
            return data
    for password in passwords(file.name) if encrypted else []:
        if (data := read(password)) is not None:
            known.append(password)
            return data
    cause = Message("The password does not open this archive, or the archive is damaged.")
    raise refuse(
        "wrong-password", cause, Message("The task's organisers give out the password."), source=str(file)
    )
