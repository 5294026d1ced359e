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
    found: list[tuple[str, str, bytes]] = []
    total = 0
    for path, data in sent:
        for inner, content in unpack(data, path, limits):
            found.append((inner or path, f"{path}/{inner}" if inner else path, content))
            total += len(content)
        if total > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, path)
        if len(found) > limits.archive_files:
            cause = Message("There are more files than the limit of %(limit)s.", limit=limits.archive_files)
            raise TooLarge(Problem("too-many-files", cause))
    bases = Counter(PurePosixPath(short).name for short, _, _ in found)
    shorts = Counter(short for short, _, _ in found)
    files = []
    for short, path, content in found:
        base = PurePosixPath(short).name
        name = base if bases[base] == 1 else short if shorts[short] == 1 else path
        share = max(1 / len(found), len(content) / max(total, 1))
        own_limits = replace(limits, unpacked_bytes=round(limits.unpacked_bytes * share))
        files.append(RunFile(name[-_LONGEST_NAME:], path, content, own_limits))
    return files
