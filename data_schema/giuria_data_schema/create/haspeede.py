"""Task packages from the official, encrypted archives of HaSpeeDe 2 and 3."""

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
from ..tables.reading import read_table
from ..tables.table import Table
from ..task.loading import load_task
from ..task.package import TaskPackage
from .folders import new_folder, write_csv, write_spec
from .templates import HASPEEDE3_GRAPHS, template

Passwords = Callable[[str], Iterable[str]]
"""Given an archive's name, the passwords to try on it. Asked only when no earlier one opens it."""

_TERMS = (
    "The data belongs to the organisers of %s, who give it out under their own terms. Use it for research "
    "only, and do not pass it on.\n"
)
_SINGULAR = {"friends": "friends?", "retweets": "retweets?", "replies": "repl(?:y|ies)"}
_HASPEEDE2_COLUMNS = ["id", "text", "hs", "stereotype"]
_HASPEEDE2_TASKS = {"hs": "Task A, hate speech", "stereotype": "Task B, stereotype"}
_HASPEEDE2_SETS = ("tweets", "news")


def import_haspeede3(
    folder: Path, out: Path, passwords: Passwords, progress: Progress | None = None
) -> TaskPackage:
    """The contextual track, each graph and the gold are included if their archives are there."""
    names = {"gold/test_textual_gold.csv": r"test_textual_gold\.csv"}
    for part in ("training", "test"):
        names[f"data/{part}_textual.csv"] = rf"{part}_textual\.csv"
        names[f"data/{part}_contextual.csv"] = rf"{part}_contextual\.csv"
        for graph in HASPEEDE3_GRAPHS:
            names[f"data/{part}_contextual_{graph}.csv"] = rf"{part}_contextual_{_SINGULAR[graph]}\.csv"
    needed = {
        "data/training_textual.csv": "training_textual.zip",
        "data/test_textual.csv": "test_textual.zip",
    }
    with new_folder(out):
        files = _read_files(folder, names, needed, passwords, progress)
        content = template("haspeede3")
        context = content["tracks"]["contextual"]["context"]
        edges = {
            graph: [path for path in paths if path in files] for graph, paths in context["edges"].items()
        }
        context["edges"] = {graph: paths for graph, paths in edges.items() if paths}
        if not files.keys() >= set(context["posts"]):
            del content["tracks"]["contextual"]
        for path, data in files.items():
            (out / path).parent.mkdir(exist_ok=True)
            (out / path).write_bytes(data)
        overview = (
            "Hate speech detection in Italian political and religious tweets, from EVALITA 2023. "
            "A run is a CSV file with the columns `anonymized_tweet_id` and `label` (0 or 1). "
            "Runs are ranked by macro-F1.\n"
        )
        return _finish(out, content, files, overview)


def import_haspeede2(
    folder: Path, out: Path, passwords: Passwords, progress: Progress | None = None
) -> TaskPackage:
    """Tasks A and B, each on tweets and on news headlines."""
    names = {"data/train.csv": r"haspeede2[_-]dev[_-]taskAB\.tsv"}
    needed = {"data/train.csv": "haspeede2_dev.zip"}
    tracks = {}
    for kind in _HASPEEDE2_SETS:
        names[f"data/test_{kind}.csv"] = rf"haspeede2[_-]test[_-]taskAB[_-]{kind}\.tsv"
        names[f"gold/test_{kind}.csv"] = rf"haspeede2[_-]reference[_-]taskAB[_-]{kind}\.tsv"
        needed[f"data/test_{kind}.csv"] = "haspeede2_test.zip"
    for label, title in _HASPEEDE2_TASKS.items():
        for kind in _HASPEEDE2_SETS:
            split = {"items": f"data/test_{kind}.csv", "gold": f"gold/test_{kind}.csv"}
            about = {"title": f"{title}, {kind}", "label": label, "train": "data/train.csv"}
            tracks[f"{label}-{kind}"] = {**about, "splits": {"test": split}}
    content = template("blank") | {
        "slug": "haspeede2",
        "title": "HaSpeeDe 2",
        "columns": {"id": "id", "text": "text", "run": _HASPEEDE2_COLUMNS},
        "labels": {
            "hs": {"values": ["0", "1"], "names": ["not hateful", "hateful"]},
            "stereotype": {"values": ["0", "1"], "names": ["no stereotype", "stereotype"]},
        },
        "tracks": tracks,
    }
    with new_folder(out):
        files = _read_files(folder, names, needed, passwords, progress)
        for path, data in files.items():
            columns = _HASPEEDE2_COLUMNS[: 2 if path.startswith("data/test") else None]
            table = _haspeede2_table(data, path)
            write_csv(out, path, columns, zip(*map(table.column, columns), strict=True))
        overview = (
            "Hate speech and stereotype detection in Italian tweets and news headlines, from EVALITA 2020. "
            "A run has the columns `id`, `text`, `hs` and `stereotype`, with or without a header, and may "
            "leave a label empty. Runs are ranked by macro-F1.\n"
        )
        return _finish(out, content, files, overview)


def _haspeede2_table(data: bytes, name: str) -> Table:
    table = read_table(data, name=name, expected=_HASPEEDE2_COLUMNS)
    return table if table.find("text") else table.headless(_HASPEEDE2_COLUMNS)


def _finish(out: Path, content: dict[str, Any], files: Mapping[str, bytes], overview: str) -> TaskPackage:
    for track in content["tracks"].values():
        if track["splits"]["test"]["gold"] not in files:
            del track["splits"]["test"]["gold"]
    write_spec(out, content, overview=overview, terms=_TERMS % content["title"])
    return load_task(out)


def _read_files(
    folder: Path,
    names: Mapping[str, str],
    needed: Mapping[str, str],
    passwords: Passwords,
    progress: Progress | None,
) -> dict[str, bytes]:
    """For each package path, the file in or under the folder, zipped or not, whose name fits its pattern."""

    def path_of(name: str) -> str | None:
        base = PurePosixPath(name.replace("\\", "/")).name
        return next(
            (path for path, pattern in names.items() if re.fullmatch(pattern, base, re.IGNORECASE)), None
        )

    found: dict[str, tuple[Path, Any]] = {}
    for file in sorted(file for file in folder.rglob("*") if file.is_file()):
        if file.suffix.lower() == ".zip" and not file.name.startswith("."):
            found.update((path, (file, m)) for m in _listing(file) if (path := path_of(m.filename)))
        elif path := path_of(file.name):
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
    if (
        sum(member.file_size if member else file.stat().st_size for file, member in found.values())
        > DEFAULT_LIMITS.package_bytes
    ):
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
