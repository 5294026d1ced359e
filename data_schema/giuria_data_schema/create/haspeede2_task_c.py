"""Task C of HaSpeeDe 2, on nominal utterances: its files, turned into tracks of tags.

The files' names are not documented, so each is known by its posts and by whether it has tags. Runs cover
every post and only the hateful ones are scored. Which those are is task A's gold, so it is written only in
task C's gold file, as the label's `absent` value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import Message, Refusal, quoted, refuse
from ..kinds.spelling import label_key
from ..kinds.tags import TagsKind
from ..tables.layout import ConllColumns
from ..tables.reading import read_table
from ..tables.table import Table
from ..tables.text import utf8
from .folders import write_csv

LABEL = "nu"
_NOT_SCORED = "not scored"
LABEL_SPEC = {"kind": "tags", "values": ["NU-CGA"], "absent": _NOT_SCORED}
FILES = r"(?i)(haspeede.?2|task.?c).*\.txt$"
"""Found in the place of each file that may be one of task C."""
OVERVIEW = (
    "\nIn task C, a run tags each token of every post with `B-NU-CGA`, `I-NU-CGA` or `O`, in the campaign's "
    "own format or as a list in the column `nu`. Only the hateful posts are scored. The campaign published "
    "no scorer, and its guidelines ask for exact matches but count tokens. So runs are ranked by the F1 of "
    "exact spans, with the F1 of tokens beside it.\n"
)
_TRAIN = "data/train_nu.csv"


class _File(NamedTuple):
    table: Table
    rows: list[int]
    """For each post its row in the table of tasks A and B, or -1."""


def write_tracks(
    out: Path, files: Mapping[str, bytes], posts: Mapping[str, Table], golds: Mapping[str, Table]
) -> dict[str, Any]:
    """Writes the data and gold that `files` hold of task C, and returns its tracks.

    `posts` has the tables of tasks A and B: "train", and each test set by name. `golds` has the test sets'.
    """
    found = _identified(files, posts)
    about: dict[str, Any] = {"label": LABEL, "metric": "span_f1", "also": ["token_f1"]}
    if train := found.get(("train", True)):
        table = train.table
        rows = zip(table.column("id"), table.column("text"), _tag_cells(table), strict=True)
        write_csv(out, _TRAIN, ["id", "text", LABEL], rows)
        about["train"] = _TRAIN
    tracks = {}
    for name in (name for name in posts if name != "train" and (name, False) in found):
        items, split = found[name, False], {"items": f"data/test_nu_{name}.csv"}
        write_csv(out, split["items"], ["id", "text"], items.table.rows())
        if name in golds and (name, True) in found:
            split["gold"] = f"gold/test_nu_{name}.csv"
            hateful = _hateful_posts(items, posts[name], golds[name])
            write_csv(out, split["gold"], ["id", LABEL], _gold_rows(items, hateful, found[name, True].table))
        title = f"Task C, nominal utterances, {name}"
        tracks[f"{LABEL}-{name}"] = {"title": title, **about, "splits": {"test": split}}
    return tracks


def _identified(files: Mapping[str, bytes], posts: Mapping[str, Table]) -> dict[tuple[str, bool], _File]:
    """Task C's files, by the name of the set whose posts they hold and by whether they have tags."""
    found: dict[tuple[str, bool], _File] = {}
    for place, data in files.items():
        if not utf8(data).lstrip().startswith((b"#Text=", b"#FORMAT=")):
            continue
        table = read_table(data, name=place, conll=ConllColumns(labels=(LABEL,)))
        links = {name: _linked_rows(table, known) for name, known in posts.items()}
        name = max(links, key=lambda name: links[name][1])
        key, file = (name, table.find(LABEL) is not None), _File(table, links[name][0])
        if 2 * file.rows.count(-1) > len(table):
            raise _unknown_posts(file)
        if key in found and found[key].table.to_dict() != table.to_dict():
            names = quoted([found[key].table.name, place])
            cause = Message("Two different files of task C are for the same posts: %(names)s.", names=names)
            raise refuse("several-files", cause, Message("Keep one of them in the folder."))
        found[key] = file
    return found


def _linked_rows(table: Table, known: Table) -> tuple[list[int], tuple[int, int]]:
    """For each post its row in `known`, or -1; and how many were found by text, and how many in all.

    A text that occurs once decides, since task C may number its posts anew. Otherwise the id does.
    """
    texts = ["".join(text.split()) for text in known.column("text")]
    counts = Counter(texts)
    by_text = {text: row for row, text in enumerate(texts) if counts[text] == 1}
    by_id = {id: row for row, id in enumerate(known.column("id"))}
    own = ["".join(text.split()) for text in table.column("text")]
    rows = [by_text.get(text, by_id.get(id, -1)) for id, text in zip(table.column("id"), own, strict=True)]
    return rows, (sum(text in counts for text in own), len(rows) - rows.count(-1))


def _unknown_posts(file: _File) -> Refusal:
    unknown = np.flatnonzero(np.array(file.rows) < 0)
    cause = Message(
        "These posts of task C are not among those of task A (posts: %(count)s).", count=len(unknown)
    )
    fix = Message("To import tasks A and B alone, unpack their files into a folder of their own.")
    problem = file.table.problem("unknown-posts", cause, fix, unknown, file.table.column("id"))
    return Refusal(problem, source=file.table.name)


def _hateful_posts(items: _File, posts: Table, gold: Table) -> list[bool]:
    """For each item of task C, whether task A's gold says that it is hateful."""
    if -1 in items.rows:
        raise _unknown_posts(items)
    hateful = {
        id for id, hs in zip(gold.column("id"), gold.column("hs"), strict=True) if label_key(hs) == "1"
    }
    return [posts.column("id")[row] in hateful for row in items.rows]


def _gold_rows(items: _File, hateful: list[bool], reference: Table) -> Iterator[tuple[str, str]]:
    """Each item's id and gold cell. A hateful post that the reference lacks is left for the check to name."""
    cells = dict(zip(reference.column("id"), _tag_cells(reference), strict=True))
    for id, is_scored in zip(items.table.column("id"), hateful, strict=True):
        yield id, cells.get(id, "") if is_scored else _NOT_SCORED


def _tag_cells(table: Table) -> list[str]:
    """The file's tags as lists. Refuses a broken tag, with its line."""
    kind = TagsKind(("NU-CGA",))
    answers, problems = kind.read(table, LABEL)
    if problems:
        raise Refusal(*problems, source=table.name)
    return kind.cells(answers)
