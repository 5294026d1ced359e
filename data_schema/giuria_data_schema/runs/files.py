"""The run files in what a team sends: several files, zips of them, or both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ..errors import Message, Problem, TooLarge
from ..limits import DEFAULT_LIMITS, Limits, too_large
from ..tables.archives import unpack
from .reading import run_limits

if TYPE_CHECKING:
    from ..task.package import TaskPackage

_LONGEST_NAME = 200


@dataclass(frozen=True)
class RunFile:
    name: str
    """The file's name, with its folders only where they tell two files apart."""
    path: str
    """The name with all its folders, and with the archive that held it."""
    data: bytes
    limits: Limits
    """Its share of the limits, since it may be an archive itself."""


def run_files(
    sent: Sequence[tuple[str, bytes]], task: TaskPackage, limits: Limits = DEFAULT_LIMITS
) -> list[RunFile]:
    """The files among (path, content) pairs and inside their zips. The limits hold for all together."""
    items = [task.items(track, split) for track, split, _ in task.spec.splits()]
    limits = run_limits(limits, sum(len(data) for _, data in sent), items)
    found = _unpack_all(sent, limits)
    total_bytes = sum(len(file.data) for file in found)
    base_names = Counter(PurePosixPath(file.name).name for file in found)
    inner_paths = Counter(file.name for file in found)
    files = []
    for file in found:
        name = PurePosixPath(file.name).name
        if base_names[name] > 1:
            name = file.name if inner_paths[file.name] == 1 else file.path
        share = max(1 / len(found), len(file.data) / max(total_bytes, 1))
        own_limits = replace(limits, unpacked_bytes=round(limits.unpacked_bytes * share))
        files.append(replace(file, name=name[-_LONGEST_NAME:], limits=own_limits))
    return files


def _unpack_all(sent: Sequence[tuple[str, bytes]], limits: Limits) -> list[RunFile]:
    """The files that were sent, with each zip replaced by its files, named by their paths inside it."""
    found: list[RunFile] = []
    total_bytes = 0
    for path, data in sent:
        for inner, content in unpack(data, path, limits):
            found.append(RunFile(inner or path, f"{path}/{inner}" if inner else path, content, limits))
            total_bytes += len(content)
        if total_bytes > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, path)
        if len(found) > limits.archive_files:
            cause = Message("There are more files than the limit of %(limit)s.", limit=limits.archive_files)
            raise TooLarge(Problem("too-many-files", cause))
    return found
