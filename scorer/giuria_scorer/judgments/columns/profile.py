"""What a column is likely to hold, by its cells."""

from dataclasses import dataclass, field

import numpy as np

from giuria_data_schema.kinds.spelling import MISSING, label_key
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.table import Table
from giuria_scorer.inputs.label_layers import LONGEST_LABEL, MOST_LABELS
from giuria_scorer.judgments.columns.missing import is_missing_sign

_ROWS_WITH_SLIPS = 30
_SAMPLE = 1000


def titled_columns(table: Table) -> list[str]:
    """The columns that have a name in the file."""
    written = zip(table.header, table.layout.header, strict=True)
    return [column for column, title in written if title.strip() and not title.startswith("Unnamed:")]


@dataclass(frozen=True)
class TableProfile:
    """A table with each column's distinct cells, which are found once, when first needed."""

    table: Table
    _distinct: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)

    def distinct(self, name: str) -> tuple[list[str], np.ndarray]:
        """The column's distinct cells, and each row's index among them [row]."""
        if name not in self._distinct:
            cells, codes = self._column(name).factorised()
            self._distinct[name] = cells, codes.astype(np.int64)
        return self._distinct[name]

    def _column(self, name: str) -> Column:
        # By position: `id` and `ID` may both be there, and matter only if one of them is chosen.
        return self.table.columns[self.table.header.index(name)]

    def cells(self, name: str) -> list[str]:
        """The column, with one string object for each distinct cell, which makes later look-ups quick."""
        cells, codes = self.distinct(name)
        return np.array(cells, object)[codes].tolist()

    def filled(self, name: str) -> np.ndarray:
        """A mask [row] of the column's cells that are not blank."""
        cells, codes = self.distinct(name)
        return codes != (cells.index("") if "" in cells else -1)

    def labels(self, name: str) -> set[str]:
        """The keys of the column's labels, without the marks of a missing one."""
        keys = set(map(label_key, self.distinct(name)[0])) - MISSING
        return {key for key in keys if not is_missing_sign(key)} or keys

    def is_short(self, name: str) -> bool:
        """Whether the column has few enough distinct cells, and short enough, to be labels."""
        if name not in self._distinct and len(set(self._column(name)[:_SAMPLE])) > MOST_LABELS + 1:
            return False
        cells = self.distinct(name)[0]
        return len(cells) <= MOST_LABELS + 1 and max(map(len, cells), default=0) <= LONGEST_LABEL

    def holds_labels(self, name: str) -> bool:
        """Whether the column looks like labels, and not like text, ids or times."""
        if not self.is_short(name):
            return False
        return 0 < len(self.labels(name)) <= max(12, int(self.filled(name).sum()) // 3)

    def varies_within(self, name: str, groups: np.ndarray) -> bool:
        """Whether two rows of one group, which `groups` numbers from 0, have different labels.

        In a long table, a value that only one row has is taken for a slip and does not count.
        """
        cells, codes = self.distinct(name)
        if self.is_short(name):
            keys = list(map(label_key, cells))
            codes = np.array([keys.index(key) for key in keys], np.int64)[codes]
            uses = np.bincount(codes)
            if len(codes) >= _ROWS_WITH_SLIPS and (uses > 1).sum() > 1:
                codes, groups = codes[uses[codes] > 1], groups[uses[codes] > 1]
        return varies(codes, groups)


def varies(codes: np.ndarray, groups: np.ndarray) -> bool:
    """Whether two rows of one group have different codes."""
    one_of_group = np.zeros(groups.max(initial=0) + 1, np.int64)
    one_of_group[groups] = codes
    return bool((one_of_group[groups] != codes).any())
