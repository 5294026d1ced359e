"""Tables that hold all of an item's votes in one cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, Refusal, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import label_key
from giuria_data_schema.option_names import Option
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.column_names import find_name
from giuria_scorer.inputs.label_layers import LONGEST_LABEL, MOST_LABELS
from giuria_scorer.inputs.problems import problem_on_lines
from giuria_scorer.judgments.columns.names import (
    ANNOTATOR_NAMES,
    USER_NAMES,
    describes_item,
    is_bookkeeping,
    names_annotators,
    words_of,
)
from giuria_scorer.judgments.columns.profile import TableProfile
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER
from giuria_scorer.judgments.sources.nested import as_cell, parse_nested, records_table

WHO = "(annotator)"
"""The column of annotators in the tables that are made here."""
_PEOPLE = (*ANNOTATOR_NAMES, *USER_NAMES)
_PLURALS = tuple(plural for name in _PEOPLE for plural in (name, name + "s", name.replace("_", "s_")))
_VOTES = re.compile(
    r"(?!(n|num|number|total) )"
    r"((.* )?(annotations|votes|judge?ments|ratings|answers|responses|annotazioni|voti)"
    r"|(annotators?|workers?|raters?|individual|raw|all) labels)"
)
_NOT_VOTES = re.compile(
    r"(.* )?(tokens|words|tags|rationales?|spans|entities|meta|metadata|info|predictions)"
)
_SAMPLE = 500
_MOST_WORDS = 20
Vote = dict[str, Any]
"""A judgment's fields. `WHO` is missing if the cell does not say whose it is."""


@dataclass(frozen=True)
class PackedColumns:
    """The columns of votes, and the column that lists their annotators in the same order, if any."""

    columns: tuple[str, ...]
    people: str | None


def find_packed(
    profile: TableProfile, candidates: Sequence[str], named: Sequence[str], who: str | None, certain: bool
) -> PackedColumns | None:
    """The columns whose cells are votes, and not the several labels of one judgment or a list of words.

    That is shown by annotators in or beside the cells, by a name such as `votes`, or by a label that
    comes twice in a cell. Only the `named` columns are considered, if there are any, and if `certain` they
    need no such sign. `who` is a column of annotators, which rules out votes unless it holds lists too.
    """
    # Two parts may be one name, such as “Rossi, Anna”.
    if who and not certain and all(len(names) <= 2 for names in _sample(profile, who)):
        return None
    usable = [c for c in candidates if c in (*named, who) or names_annotators(c) or not is_bookkeeping(c)]
    samples = {column: _sample(profile, column) for column in usable}
    listed = [column for column, sample in samples.items() if any(len(votes) > 1 for votes in sample)]
    for column in usable:
        if column not in listed and (column in named or _VOTES.fullmatch(words_of(column))):
            _check_votes_can_be_split(profile, column)
    own_people = [c for c in listed if any(WHO in vote for votes in samples[c] for vote in votes)]
    plain = [column for column in listed if column not in own_people]
    people = who if who in plain else find_name(_PLURALS, plain)
    if certain:
        return PackedColumns(tuple(named), people)
    columns = [c for c in listed if c != people and not _NOT_VOTES.fullmatch(words_of(c))]
    columns = [c for c in columns if c in named] or columns
    columns = [c for c in columns if c == SINGLE_LAYER or _is_generic(c) or not describes_item(c)]
    columns = [c for c in columns if _are_labels(samples[c]) and not (c in plain and _about_people(c))]
    by_name = [
        c for c in columns if _VOTES.fullmatch(words_of(c)) or (c in own_people and names_annotators(c))
    ]
    if len(by_name) > 1 and not people:
        cause = Message("Several columns may hold the votes: %(names)s.", names=quoted(by_name))
        raise refuse(
            "ambiguous-votes", cause, Message("Name that column (%(option)s).", option=Option("votes"))
        )
    sizes = list(map(len, samples[people])) if people else None
    beside = [column for column in columns if list(map(len, samples[column])) == sizes]
    repeating = [column for column in columns if _repeats_labels(samples[column])]
    if found := by_name or beside or repeating:
        return PackedColumns(tuple(found), people)
    return None


def check_no_lists(profile: TableProfile, columns: Sequence[str]) -> None:
    """Refuses columns that were taken for annotators, but whose lists may be votes."""
    for column in columns:
        sizes = [len(votes) for votes in _sample(profile, column) if votes]
        if len(columns) == 1 and 2 * sum(size > 1 for size in sizes) > len(sizes):
            cause = Message(
                "The lists in “%(name)s” may be several annotators' votes, or one judgment's labels.",
                name=excerpt(column),
            )
            fix = Message("If they are votes, name that column (%(option)s).", option=Option("votes"))
            raise refuse("ambiguous-votes", cause, fix)


def unpack_votes(
    profile: TableProfile, packed: PackedColumns, layers: Sequence[str]
) -> tuple[np.ndarray, Table, bool]:
    """Each vote's row [vote], a table with a row a vote, and whether the votes are anonymous.

    The table's column `WHO` has the annotators, or each vote's place in its cell if they are anonymous.
    """
    table = profile.table
    people = _all_votes(profile, packed.people) if packed.people else None
    rows: list[int] = []
    records: list[Vote] = []
    anonymous = False
    for column in packed.columns:
        generic = len(packed.columns) == 1 and _is_generic(column)
        layer = next(iter(layers), SINGLE_LAYER) if generic else column
        uneven = []
        for row, votes in enumerate(_all_votes(profile, column)):
            names = [person.get("") for person in people[row]] if people else None
            if names is not None and votes and WHO not in votes[0] and len(names) != len(votes):
                uneven.append(row)
                continue
            for place, vote in enumerate(votes):
                record = {key or layer: value for key, value in vote.items()}
                if WHO not in record:
                    record[WHO] = names[place] if names and place < len(names) else str(place + 1)
                    anonymous |= names is None
                rows.append(row)
                records.append(record)
        if uneven:
            cause = Message(
                "“%(votes)s” and “%(people)s” list different numbers of votes and annotators.",
                votes=excerpt(column),
                people=excerpt(packed.people or ""),
            )
            fix = Message("List one annotator for each vote, in the same order.")
            raise Refusal(problem_on_lines("uneven-votes", cause, fix, map(table.line, uneven), ()))
    if len(packed.columns) > 1:
        rows, records = _one_record_a_person(rows, records)
    return np.array(rows, np.intp), records_table(table, rows, records), anonymous


def keyed_numbers(profile: TableProfile, column: str) -> Table | None:
    """A column for each key, if the cells are objects of numbers, such as `{"hate": 2, "none": 1}`."""
    cells, codes = profile.distinct(column)
    objects = [parse_nested(cell) or {} for cell in cells]
    if not all(isinstance(each, dict) and all(str(n).isdecimal() for n in each.values()) for each in objects):
        return None
    if not 1 < len({key for each in objects for key in each}) <= 20:
        return None
    return records_table(profile.table, range(len(codes)), [dict(objects[code]) for code in codes.tolist()])


def _one_record_a_person(rows: Sequence[int], records: Sequence[Vote]) -> tuple[list[int], list[Vote]]:
    """Merge an annotator's votes on a row's several layers. A second vote on one layer stays apart."""
    joined: dict[tuple[int, str], list[Vote]] = {}
    for row, record in zip(rows, records, strict=True):
        own = joined.setdefault((row, as_cell(record[WHO])), [])
        if free := next((each for each in own if each.keys() & record.keys() == {WHO}), None):
            free.update(record)
        else:
            own.append(record)
    return [row for (row, _), own in joined.items() for _ in own], [r for own in joined.values() for r in own]


def _is_generic(column: str) -> bool:
    """Whether the name says only that these are votes, and not on which layer."""
    return bool(_VOTES.fullmatch(words_of(column))) or names_annotators(column) or column == "labels"


def _about_people(column: str) -> bool:
    """Whether the name is that of a fact about the annotators, such as `gender_annotators`."""
    return names_annotators(column) and not _VOTES.fullmatch(words_of(column))


def _sample(profile: TableProfile, column: str) -> list[list[Vote]]:
    """The votes of rows from all over the table."""
    cells = profile.table.columns[profile.table.header.index(column)]
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    separator = _separator(sample)
    votes = {cell: _votes(cell, separator) for cell in set(sample)}
    return [votes[cell] for cell in sample]


def _all_votes(profile: TableProfile, column: str) -> list[list[Vote]]:
    """The votes of every row."""
    cells, codes = profile.distinct(column)
    separator = _separator(cells)
    votes = [_votes(cell, separator) for cell in cells]
    return [votes[code] for code in codes.tolist()]


def _separator(cells: Sequence[str]) -> str:
    """The character between votes. Labels may hold commas and spaces, so those are tried last."""
    plain = [cell for cell in cells if cell[:1] not in "[{"]
    if found := next((mark for mark in "|;," if any(mark in cell for cell in plain)), None):
        return found
    if all(re.fullmatch(r"[\d -]*", cell) for cell in plain):
        return " "
    return " " if _repeats_words(plain) and not _has_phrases(plain) else ","


def _repeats_words(cells: Sequence[str]) -> bool:
    """Whether the cells are made of a few words, and some cell has one twice, as votes do."""
    rows = [cell.split() for cell in cells]
    few = len({word for words in rows for word in words}) <= _MOST_WORDS
    return few and any(len(set(words)) < len(words) for words in rows)


def _has_phrases(cells: Sequence[str]) -> bool:
    """Whether some word seems to be part of a longer label, as “not” is in “not hate”."""
    for step in (1, -1):
        neighbours: dict[str, list[str | None]] = {}
        for words in (cell.split()[::step] for cell in set(cells)):
            for word, neighbour in zip_longest(words, words[1:]):
                neighbours.setdefault(word, []).append(neighbour)
        for word, beside in neighbours.items():
            is_bound = len(beside) >= 10 or (len(beside) > 1 and len(set(beside)) == 1)
            if is_bound and not {None, word} & set(beside):
                return True
    return False


def _check_votes_can_be_split(profile: TableProfile, column: str) -> None:
    """Refuses a column of votes that only spaces separate, if its labels seem to hold spaces too."""
    cells = profile.distinct(column)[0]
    if not any(re.search(r"[|;,\[{(]", cell) for cell in cells) and _repeats_words(cells):
        cause = Message(
            "Spaces separate the votes in “%(name)s”, and some labels seem to hold spaces too.",
            name=excerpt(column),
        )
        raise refuse("ambiguous-votes", cause, Message("Put “|” between the votes."))


def _votes(cell: str, separator: str) -> list[Vote]:
    """The votes in one cell. A label without a field name has the empty string as its key."""
    nested = parse_nested(cell)
    if isinstance(nested, dict):
        if find_name(_PEOPLE, nested) and all(isinstance(field, list) for field in nested.values()):
            nested = [dict(zip(nested, row, strict=False)) for row in zip(*nested.values(), strict=False)]
        else:
            return [_vote(value) | {WHO: name} for name, value in nested.items()]
    if nested is not None:
        return [_vote(value) for value in nested]
    if cell[:1] + cell[-1:] in ("[]", "()"):
        # NumPy prints a list with spaces alone.
        cell = cell[1:-1].replace("'", "").strip()
        parts = cell.split(",") if "," in cell else cell.split()
    else:
        parts = [part.strip() for part in cell.split(separator.strip() or None)] if cell else []
    pairs = [re.fullmatch(r"([^:=]+)[:=](.*)", part) for part in parts]
    named = {pair[1].strip(): pair[2] for pair in pairs if pair}
    if len(named) == len(parts) and not any(map(str.isdecimal, named)):
        return [{"": label, WHO: name} for name, label in named.items()]
    return [{"": part} for part in parts]


def _vote(value: Any) -> Vote:
    if not isinstance(value, dict):
        return {"": value}
    who = _who_key(tuple(value))
    return {WHO if key == who else key: field for key, field in value.items()}


@lru_cache(maxsize=256)
def _who_key(keys: tuple[str, ...]) -> str | None:
    return find_name(_PEOPLE, keys)


def _are_labels(sample: Sequence[Sequence[Vote]]) -> bool:
    """Whether the sampled votes are few and short enough to be labels."""
    labels = [as_cell(vote[""]) for votes in sample for vote in votes if "" in vote]
    distinct = set(labels)
    few = len(distinct) <= min(MOST_LABELS, max(12, len(labels) // 3))
    return few and all(len(label) <= LONGEST_LABEL for label in distinct)


def _repeats_labels(sample: Sequence[Sequence[Vote]]) -> bool:
    """Whether some cell repeats a label or names annotators, as one judgment's labels never do.

    Two numbers with a comma do not count, since they may be one decimal number.
    """
    named = any(WHO in vote and "" not in vote for votes in sample for vote in votes)
    cells = [[label_key(as_cell(vote.get(""))) for vote in votes] for votes in sample]
    cells = [[label for label in labels if label] for labels in cells]
    decimals = all(
        len(labels) <= 2 and all(label.lstrip("-").isdecimal() for label in labels) for labels in cells
    )
    return named or (not decimals and any(len(set(labels)) < len(labels) for labels in cells))
