"""Tables with one column a label, whose cells count that label's votes."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.kinds.spelling import MISSING, label_key
from giuria_data_schema.option_names import Option
from giuria_scorer.inputs.problems import problem_on_lines
from giuria_scorer.judgments.columns.missing import is_missing_sign
from giuria_scorer.judgments.columns.names import describes_item, is_bookkeeping, numbered_annotator
from giuria_scorer.judgments.columns.profile import TableProfile

MOST_VOTES = 5_000_000
_FEWEST_ROWS = 4
_ROWS_FOR_PART = 30
"""On fewer rows, some annotators' columns may be negatively correlated by chance."""
_MOST_COLUMNS = 40
_AFFIX = re.compile(r"^(n|num|votes?|count|label)[_ .:]|[_ .:](n|votes?|count)$", re.IGNORECASE)


def count_columns(profile: TableProfile, candidates: Sequence[str]) -> list[str]:
    """The neighbouring columns that count votes: on every row they add up to one number or to another column.

    Returns an empty list if there are none. Refuses columns that are negatively correlated, as counts are,
    but have no such total.
    """
    numbers = {
        column: values
        for column in candidates
        if not numbered_annotator(column) and (values := _numbers(profile, column)) is not None
    }
    names = [column for column in numbers if not is_bookkeeping(column)]
    names = [column for column in names if not describes_item(_AFFIX.sub("", column))]
    if len(profile.table) < _FEWEST_ROWS or len(names) > _MOST_COLUMNS:
        return []
    spans = sorted(combinations(range(len(names) + 1), 2), key=lambda span: span[0] - span[1])
    neighbours = [names[low:high] for low, high in spans if high - low > 1]
    doubtful: list[str] = []
    for columns in neighbours:
        counts = np.column_stack([numbers[column] for column in columns])
        judged = counts.any(axis=1)
        if judged.sum() < max(_FEWEST_ROWS, 0.75 * len(counts)):
            continue
        counts = counts[judged]
        total = counts.sum(axis=1)
        # Annotators agree, so their numbers rise together. A vote for one label is a vote less for another.
        if total.var() >= counts.var(axis=0).sum():
            continue
        if len(columns) > 2 and (2 * counts == total[:, None]).all(axis=0).any():  # One is the others' total.
            continue
        totals = [values[judged] for column, values in numbers.items() if column not in columns]
        has_total_column = any(np.array_equal(total, values) for values in totals)
        has_constant_total = bool(np.ptp(total) < 0.02)
        are_integers = (counts == counts.round()).all() and counts.max() > 1
        # A total of 100 may be per cent, and on a few rows two annotators of many may add up by accident.
        convincing = total[0] != 100 and (columns == names or len(total) >= _ROWS_FOR_PART)
        if are_integers and counts.min() == 0 and (has_total_column or (has_constant_total and convincing)):
            return columns
        complete = all(profile.filled(column)[judged].all() for column in columns)
        # A 99 that marks one annotator's missing judgments also lowers the variance of the total.
        has_sentinel = counts.max() > 4 * counts[counts < counts.max()].max(initial=0)
        opposed = (
            are_integers
            and not has_sentinel
            and counts.min() == 0
            and total.var() < 0.7 * counts.var(axis=0).sum()
        )
        if (
            complete
            and len(total) > _FEWEST_ROWS
            and (
                has_constant_total
                or has_total_column
                or (opposed and (columns == names or len(total) >= _ROWS_FOR_PART))
            )
        ):
            doubtful = doubtful or columns
    if doubtful:
        cause = Message(
            "The columns %(names)s look like counts or shares of votes, and not like annotators' labels.",
            names=quoted(doubtful),
        )
        fix = Message(
            "Name the columns of counts (%(counts)s), or the annotators' columns (%(annotators)s).",
            counts=Option("counts"),
            annotators=Option("annotators"),
        )
        raise refuse("ambiguous-counts", cause, fix)
    return []


def counted_votes(profile: TableProfile, columns: Sequence[str]) -> tuple[np.ndarray, list[str], list[str]]:
    """For each vote: its row, its number within that row, and its label, which is its column's name."""
    numbers = []
    for column in columns:
        cells, codes = profile.distinct(column)
        values = np.array([_number(cell) for cell in cells])[codes]
        if bad := np.flatnonzero(values != values.round()).tolist():
            cause = Message("A count of votes is not a whole number.")
            fix = Message("Give the number of votes, and not their share.")
            examples = (cells[codes[row]] for row in bad)
            raise Refusal(problem_on_lines("bad-count", cause, fix, map(profile.table.line, bad), examples))
        numbers.append(values)
    if np.sum(numbers) > MOST_VOTES:
        raise refuse("too-many-votes", Message("The counts add up to over %(most)s votes.", most=MOST_VOTES))
    counts = np.column_stack(numbers).astype(np.int64)
    rows, labels = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(columns))
    places = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
    names = np.array(list(map(str, range(places.max(initial=0) + 1))), object)
    return rows, names[places].tolist(), np.array(_label_names(columns), object)[labels].tolist()


def _label_names(columns: Sequence[str]) -> list[str]:
    """`rude` and `fine` for columns such as `votes_rude` and `votes_fine`."""
    names = [_AFFIX.sub("", column) for column in columns]
    affixed = all(name != column for name, column in zip(names, columns, strict=True))
    return names if affixed and len(set(map(label_key, names))) == len(names) else list(columns)


def _numbers(profile: TableProfile, column: str) -> np.ndarray | None:
    """The column as numbers, with 0 for a blank or a rare stray cell; None if it holds anything else."""
    first = profile.table.columns[profile.table.header.index(column)][:3]
    if np.isnan([_number(cell) for cell in first]).all():
        return None
    cells, codes = profile.distinct(column)
    values = np.array([_number(cell) for cell in cells])[codes]
    return np.nan_to_num(values) if any(cells) and np.isnan(values).mean() <= 0.05 else None


def _number(cell: str) -> float:
    """The cell as a non-negative number: 0 if it is missing, and NaN if it is no such number."""
    key = label_key(cell).replace(",", ".")
    if key in MISSING or is_missing_sign(key):
        return 0
    return float(key) if key.replace(".", "", 1).isdecimal() and len(key) < 25 else np.nan
