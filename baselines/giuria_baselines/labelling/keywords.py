"""Which target groups a post mentions."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from giuria_baselines.posts.columns import TARGET_SEPARATOR
from giuria_data_schema.errors import Message, excerpt, quoted, refuse
from giuria_data_schema.tables.reading import Source, read_table
from giuria_scorer.inputs.column_names import find_name


@dataclass(frozen=True)
class Keywords:
    """For each target group, a regular expression that finds its keywords in folded text."""

    patterns: dict[str, str]

    def targets(self, texts: Sequence[str]) -> list[str]:
        """Each text's groups, joined by `|`; blank for a text that has no keyword."""
        searches = [(group, re.compile(pattern).search) for group, pattern in self.patterns.items()]
        return [
            TARGET_SEPARATOR.join([group for group, search in searches if search(text)])
            for text in map(_fold, texts)
        ]


def keywords_from(pairs: Iterable[tuple[str, str]], only: Sequence[str] = ()) -> Keywords:
    """From (group, keyword). A keyword is whole words in any letter case; `*` stands for more letters."""
    groups: dict[str, set[str]] = {}
    for group, keyword in pairs:
        if keyword.strip("* "):
            if not group.strip() or TARGET_SEPARATOR in group:
                raise refuse(
                    "bad-group",
                    Message(
                        "The keyword “%(keyword)s” has no usable target group.", keyword=excerpt(keyword)
                    ),
                    Message("Give each keyword one group, whose name has no “|”."),
                )
            groups.setdefault(find_name([group], groups) or group.strip(), set()).add(_fold(keyword).strip())
    if not groups:
        raise refuse("no-keywords", Message("There are no keywords."), Message("Give at least one."))
    for name in only:
        if not find_name([name], groups):
            raise refuse(
                "unknown-group",
                Message("No keyword belongs to the group “%(name)s”.", name=excerpt(name)),
                Message("Use one of %(names)s.", names=quoted(groups)),
            )
    return Keywords(
        {group: _any_of(groups[group]) for group in sorted(groups) if not only or find_name(only, [group])}
    )


def read_keywords(source: Source, only: Sequence[str] = ()) -> Keywords:
    """From a table with the columns target and keyword; a cell may list several, or one a line."""
    table = read_table(source)
    groups = table.column(find_name(["target", "group", "target_group"], table.header) or "target")
    cells = table.column(find_name(["keyword", "keywords", "word", "term"], table.header) or "keyword")
    pairs = [
        (group, keyword)
        for group, cell in zip(groups, cells, strict=True)
        for keyword in re.split(r"[,;|\r\n]", _fold(cell))
    ]
    return keywords_from(pairs, only)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _any_of(keywords: set[str]) -> str:
    # Chinese and Japanese have no spaces around their words, and neither need emoji.
    unspaced = {keyword for keyword in keywords if unicodedata.east_asian_width(keyword[0]) == "W"}
    whole = "|".join(map(_pattern, sorted(keywords - unspaced)))
    return "|".join([rf"(?<!\w)(?:{whole})(?!\w)"] * bool(whole) + list(map(_pattern, sorted(unspaced))))


def _pattern(keyword: str) -> str:
    words = (r"\w*".join(map(re.escape, re.split(r"\*+", word))) for word in keyword.split())
    return r"\s+".join(words)
