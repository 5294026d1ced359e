"""Writing a new package into a folder: all of it or none, and never over anything."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import Message, refuse
from ..tables.writing import csv_text
from ..task.spec import SPEC_FILE
from ..task.spec_file import dump_spec, parse_spec


def require_free(out: Path) -> None:
    """Refuses a path that is anything but absent or an empty folder."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        cause = Message("Something is already there, and it is left as it is.")
        raise refuse("folder-in-use", cause, Message("Choose a new or empty folder."), source=str(out))


@contextmanager
def new_folder(out: Path) -> Iterator[None]:
    """Creates the folder for the block to fill, and removes what was written if the block fails."""
    require_free(out)
    existed = out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for written in out.iterdir() if existed else [out]:
            shutil.rmtree(written) if written.is_dir() else written.unlink()
        raise


def write_text(out: Path, path: str, text: str) -> None:
    (out / path).parent.mkdir(parents=True, exist_ok=True)
    (out / path).write_bytes(text.encode())


def write_csv(out: Path, path: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(out, path, csv_text(header, rows))


def write_spec(out: Path, content: Mapping[str, Any], *, overview: str, terms: str) -> None:
    """Writes task.yaml with its two pages."""
    spec = parse_spec({**content, "pages": {"Overview": "pages/overview.md"}, "terms": "pages/terms.md"})
    write_text(out, SPEC_FILE, dump_spec(spec))
    write_text(out, "pages/overview.md", overview)
    write_text(out, "pages/terms.md", terms)
