"""Tables with one column a label, whose cells count that label's votes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    doubtful: list[str] = []
    for columns in _neighbouring(names):
        group = _opposed_group(numbers, columns, is_everything=columns == names)
        if group and group.holds_counts:
            return columns
        if group and not doubtful and group.may_hold_counts and _is_complete(profile, columns, group.judged):
            doubtful = columns
    if doubtful:
        raise _ambiguous(doubtful)
    return []


@dataclass(frozen=True)
class _Group:
    """Neighbouring columns of numbers, on the rows where any of them is above 0."""

    judged: np.ndarray
    """The mask [row] of those rows."""
    counts: np.ndarray
    """[judged row, column]"""
    total: np.ndarray
    has_total_column: bool
    is_no_accident: bool
    """On a few rows, two annotators of many may add up by accident."""

    @property
    def has_constant_total(self) -> bool:
        return bool(np.ptp(self.total) < 0.02)

    @property
    def are_whole_from_zero(self) -> bool:
        counts = self.counts
        return bool((counts == counts.round()).all() and counts.min() == 0 and counts.max() > 1)

    @property
    def holds_counts(self) -> bool:
        """Whether a total confirms that these are counts. A total of 100 may be per cent."""
        has_fixed_votes = self.has_constant_total and self.total[0] != 100 and self.is_no_accident
        return self.are_whole_from_zero and (self.has_total_column or has_fixed_votes)

    @property
    def may_hold_counts(self) -> bool:
        """Whether the numbers have a total, or are too strongly opposed to be annotators' labels."""
        counts = self.counts
        # A 99 that marks one annotator's missing judgments also lowers the variance of the total.
        has_sentinel = counts.max() > 4 * counts[counts < counts.max()].max(initial=0)
        is_opposed = self.total.var() < 0.7 * counts.var(axis=0).sum() and not has_sentinel
        return len(counts) > _FEWEST_ROWS and bool(
            self.has_constant_total
            or self.has_total_column
            or (is_opposed and self.are_whole_from_zero and self.is_no_accident)
        )


def _neighbouring(names: list[str]) -> list[list[str]]:
    """Every stretch of two or more of the names, the longest first."""
    spans = sorted(combinations(range(len(names) + 1), 2), key=lambda span: span[0] - span[1])
    return [names[low:high] for low, high in spans if high - low > 1]


def _opposed_group(
    numbers: Mapping[str, np.ndarray], columns: Sequence[str], *, is_everything: bool
) -> _Group | None:
    """The `columns` as a group, or None if they are mostly empty, rise together or include their own total.

    `is_everything` says that no other column could hold counts.
    """
    counts = np.column_stack([numbers[column] for column in columns])
    judged = np.asarray(counts.any(axis=1))
    if judged.sum() < max(_FEWEST_ROWS, 0.75 * len(counts)):
        return None
    counts = counts[judged]
    total = counts.sum(axis=1)
    # Annotators agree, so their numbers rise together. A vote for one label is a vote less for another.
    if total.var() >= counts.var(axis=0).sum():
        return None
    if len(columns) > 2 and (2 * counts == total[:, None]).all(axis=0).any():
        return None
    others = (values[judged] for column, values in numbers.items() if column not in columns)
    has_total_column = any(np.array_equal(total, values) for values in others)
    return _Group(judged, counts, total, has_total_column, is_everything or len(total) >= _ROWS_FOR_PART)


def _is_complete(profile: TableProfile, columns: Sequence[str], rows: np.ndarray) -> bool:
    return all(profile.filled(column)[rows].all() for column in columns)


def _ambiguous(columns: Sequence[str]) -> Refusal:
    cause = Message(
        "The columns %(names)s look like counts or shares of votes, and not like annotators' labels.",
        names=quoted(columns),
    )
    fix = Message(
        "Name the columns of counts (%(counts)s), or the annotators' columns (%(annotators)s).",
        counts=Option("counts"),
        annotators=Option("annotators"),
    )
    return refuse("ambiguous-counts", cause, fix)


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
