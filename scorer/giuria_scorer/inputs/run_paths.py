"""The run files that a command is given, and how much of their paths may say which track they are for."""

from collections.abc import Iterable
from pathlib import Path

from giuria_data_schema.tables.archives import NOTES_FILE
from giuria_scorer.inputs.naming import files_in


def sent_path(file: Path) -> str:
    """The path by which a file is routed: its name, and its folder too if the path is relative."""
    return file.name if file.is_absolute() else Path(*file.parts[-2:]).as_posix()


def runs_in(path: Path) -> list[Path]:
    """A file, or the files of a folder but its READMEs and licences, which a zip of runs may hold too."""
    return [file for file in files_in(path) if file == path or not NOTES_FILE.search(file.name)]


def sent_files(paths: Iterable[Path]) -> list[tuple[Path, str]]:
    """Each file with the path that routes it. A folder gives its files, with their paths from its name on."""
    found = []
    for path in paths:
        if path.is_dir() and (files := runs_in(path)):
            found += [(file, (path.name / file.relative_to(path)).as_posix()) for file in files]
        else:
            found.append((path, sent_path(path)))
    return found
