"""Opening a task package from a folder or a zip."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from ..errors import Message, Refusal, excerpt, refuse
from ..limits import DEFAULT_LIMITS, Limits, too_large
from ..tables import archives
from ..tables.file_marks import ZIP_MARKS
from .gold_files import gold_exposed
from .package import TaskPackage, read_text_file
from .spec import SPEC_FILE
from .spec_file import parse_spec

MOST_PACKAGE_FILES = 10_000


def load_task(path: str | os.PathLike[str], limits: Limits = DEFAULT_LIMITS) -> TaskPackage:
    """The package in a folder or a zip. Its gold may be absent, as in a participant's copy."""
    path = Path(path)
    if path.is_dir() or path.name == SPEC_FILE:
        return _load_folder(path if path.is_dir() else path.parent, limits)
    if not path.is_file():
        raise refuse("no-package", Message("There is no such folder or file."), source=str(path))
    with path.open("rb") as file:
        if file.read(4) not in ZIP_MARKS:
            raise _no_spec(path.name)
    folder = Path(tempfile.mkdtemp(prefix="giuria-task-"))
    try:
        _extract(path, folder, limits)
        task = _load_folder(folder, limits)
    except BaseException:
        shutil.rmtree(folder)
        raise
    # Tied to `locate`, which outlives the task when another is built on the same files.
    weakref.finalize(task.locate, _remove, folder, os.getpid())
    return task


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked worker must not take the files from its parent.
        shutil.rmtree(folder, ignore_errors=True)


def _no_spec(name: str) -> Refusal:
    cause = Message("This is not a task package: a folder or a zip with one task.yaml.")
    return refuse("no-package", cause, Message("Start one with `giuria task new`."), source=name)


def _load_folder(folder: Path, limits: Limits) -> TaskPackage:
    root = folder.resolve()

    def locate(path: str) -> Path:
        file = Path(os.path.realpath(root / path))
        if not file.is_relative_to(root):
            cause = Message("The path leads outside the package.")
            raise refuse("bad-path", cause, Message("Put a copy of the file in the package."), source=path)
        return file

    if not locate(SPEC_FILE).is_file():
        raise _no_spec(str(folder))
    spec = parse_spec(read_text_file(locate(SPEC_FILE), SPEC_FILE))
    files = {path: locate(path).stat() for path in sorted(spec.paths()) if locate(path).is_file()}
    if sum(file.st_size for file in files.values()) > limits.package_bytes:
        raise too_large(limits.package_bytes, str(folder))
    for gold in spec.gold_paths() & files.keys():
        for path in spec.public_paths() & files.keys():
            if os.path.samestat(files[path], files[gold]):
                raise Refusal(gold_exposed(gold), source=path)
    return TaskPackage(spec, locate, limits)


def _extract(source: Path, folder: Path, limits: Limits) -> None:
    """Unpacks task.yaml and the files that it names. No other name in the zip ever becomes a path."""
    name = source.name
    with archives.open_zip(
        source, name, most_bytes=limits.package_bytes, most_files=MOST_PACKAGE_FILES
    ) as archive:
        members = _plain_members(archive, name)
        root = _spec_folder(members, name)

        def unpack(path: str) -> None:
            if member := members.get(root / path):
                try:
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    file = (folder / path).open("wb")
                except (FileExistsError, NotADirectoryError, IsADirectoryError):
                    cause = Message("The name is used for both a file and a folder.")
                    raise refuse("bad-path", cause, source=path) from None
                with file:
                    file.writelines(archives.member_pieces(archive, member, name))

        unpack(SPEC_FILE)
        for named in sorted(parse_spec(read_text_file(folder / SPEC_FILE, SPEC_FILE)).paths()):
            unpack(named)


def _plain_members(archive: ZipFile, name: str) -> dict[PurePosixPath, ZipInfo]:
    """The zip's files by path. Refuses links, repeated paths and paths that lead outside."""
    members = {}
    for member in archives.members(archive):
        path = PurePosixPath(archives.member_path(member))
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if path.is_absolute() or ".." in path.parts or is_link or path in members:
            cause = Message(
                "%(path)s is a link, is repeated or leads outside the package.", path=excerpt(str(path))
            )
            raise refuse("bad-path", cause, Message("Pack plain files only."), source=name)
        members[path] = member
    return members


def _spec_folder(paths: Iterable[PurePosixPath], name: str) -> PurePosixPath:
    """The folder of the least nested task.yaml. Refuses if there is none, or two at that depth."""
    folders = [path.parent for path in paths if path.name == SPEC_FILE]
    depth = min((len(folder.parts) for folder in folders), default=0)
    outermost = [folder for folder in folders if len(folder.parts) == depth]
    if len(outermost) != 1:
        raise _no_spec(name)
    return outermost[0]
