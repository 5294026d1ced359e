"""What runs and their teams are called, when all we have is file names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from giuria_data_schema.errors import Message, quoted, refuse

EXTENSIONS = re.compile(r"(?<=.)(\.[a-z]\w{0,5})?(\.(gz|zip))?$", re.IGNORECASE)
RUN_NUMBER = re.compile(r"(?<![a-z])run[\W_]?(\d{1,2})(?!\d)", re.IGNORECASE)
# What follows the team in names such as TEAM_taskA_textual_run_1, TEAM-run2 and TEAM_1_c.
AFTER_TEAM = r"(?:sub)?task[\W_]?[a-z\d]?|run\d*"
PLAIN_NUMBER = r"\d{1,2}"


def stem(path: Path) -> str:
    return EXTENSIONS.sub("", path.name, count=1)


def run_names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem. Files that share one keep as much of their extension and folders as parts them."""

    def spellings(path: Path) -> list[str]:
        folders = path.absolute().parent.parts[1:]
        ends = stem(path), path.name
        return ["/".join([*folders[at:], end]) for at in range(len(folders), -1, -1) for end in ends]

    options = {path.absolute(): spellings(path) for path in paths}
    uses = Counter(name for names in options.values() for name in set(names))
    chosen = {path: next((n for n in names if uses[n] == 1), str(path)) for path, names in options.items()}
    names: dict[str, None] = {}
    for path in paths:
        # The same file may be given twice.
        if (name := chosen[path.absolute()]) in names:
            copies = (f"{name} ({number})" for number in count(2))
            name = next(copy for copy in copies if copy not in names and copy not in uses)
        names[name] = None
    return list(names)


def without_shared_prefix(names: Sequence[str]) -> list[str]:
    """Drop leading words that every name has, such as the campaign's, but never a name's last word."""
    words = [re.findall(r"[^_]*_|[^_]+", name) for name in names]
    shared = 0
    while len(names) > 1 and all(
        len(name) > shared + 1 and name[shared] == words[0][shared] for name in words
    ):
        shared += 1
    return ["".join(name[shared:]) for name in words]


def team_names(names: Sequence[str], tracks: Collection[str] = (), pattern: str | None = None) -> list[str]:
    """The team of each run: what `pattern` captures, or else what comes before a task, track or number."""
    if pattern is not None:
        return [_captured(pattern, name) for name in names]

    def team(name: str) -> str:
        for end in ("|".join([AFTER_TEAM, *map(re.escape, tracks)]), PLAIN_NUMBER):
            if match := re.search(rf"(?<=.)[-_ ./](?:{end})(?![^\W_])", name, re.IGNORECASE):
                return name[: match.start()]
        return name

    teams = list(map(team, names))
    # A campaign's name with its year, as in ironita18_UNIBA_1_c, is no part of a team's.
    prefix = re.match(r"[^\W\d_]+\d+_", teams[0]) if len(set(teams)) > 1 else None
    if prefix and all(team.startswith(prefix[0]) and team != prefix[0] for team in teams):
        return [team.removeprefix(prefix[0]) for team in teams]
    return teams


def _captured(pattern: str, name: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise refuse(
            "team-pattern", Message("The team pattern is no regular expression: %(cause)s.", cause=error)
        ) from error
    if not (team := match and match[min(1, match.re.groups)]):
        raise refuse("team-pattern", Message("The team pattern finds no team in this name."), source=name)
    return team


def run_numbers(names: Sequence[str]) -> list[int]:
    """The column of each of a team's runs: the number after "run" if each has its own, else its place."""
    numbers = [int(match[1]) for name in names if (match := RUN_NUMBER.search(name))]
    stated = len(set(numbers)) == len(names) and 0 not in numbers
    return numbers if stated else list(range(1, len(names) + 1))


def select(names: Collection[str], patterns: Collection[str]) -> set[str]:
    """The names that are given, or that match a pattern with * or ?."""
    selected = set()
    for pattern in patterns:
        matches = {name for name in names if name == pattern or fnmatchcase(name, pattern)}
        if not matches:
            raise refuse(
                "unknown-run",
                Message("No run is called %(name)s.", name=quoted([pattern])),
                Message("The runs are %(names)s.", names=quoted(names)),
            )
        selected |= matches
    return selected


def files_in(path: Path) -> list[Path]:
    """A file, or the files of a folder and its subfolders, without the hidden ones that systems leave."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
        and file.name.lower() not in ("thumbs.db", "desktop.ini")
    )
