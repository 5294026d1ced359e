"""Which column of a run holds the ids, and which the labels."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ..errors import SHOWN, Message, Refusal, excerpt, quoted, refuse
from ..gold.columns import is_unnamed, no_header
from ..gold.reading import Items
from ..kinds.label import label_codes
from ..kinds.spelling import match_label
from ..tables.cells import Column
from ..tables.header import name_key
from ..tables.table import Table, require_column

# What a column's name may say that it holds. Few runs need these, so they are not compiled at start-up.
_PREDICTION = r"(^|_)(y_?hat|y?preds?|predict(ed|ions?)?|guess|predizione|predett[ao]|previsione)\d*(_|$)"
_OUTPUT = r"(^|_)(output|answer|response|result|system|sys|model|llm|risposta)(_|$)"
_GOLD = r"(^|_)(gold|true|truth|actual|reference|expected)(_|$)"
_DETAIL = (
    r"(^|_)(prob|proba|probs|probabilit\w+|conf|confidence|logits?|time)(_|$)"
    r"|^(fold|seed|epoch|p_?\d+)$|pred\w*_scores?$"
)
_RUN_NUMBER = r"run|run_id|run_number|version|attempt"
_SAMPLE_ROWS = 200
_FEW_COLUMNS = 8


@dataclass(frozen=True)
class Alignment:
    """A run's rows, set against the items."""

    table: Table
    """The run, with its first row restored if it has no header."""
    id_place: int
    positions: np.ndarray
    """For each row the position of its item, or -1."""
    covered: np.ndarray
    """For each item whether some row names it."""

    @property
    def ids(self) -> Column:
        return self.table.columns[self.id_place]

    def overlap(self) -> float:
        """The share of all ids, the run's and the items', that both have: 1 only for a perfect match."""
        shared = int(np.count_nonzero(self.covered))
        return shared / max(len(self.positions) + len(self.covered) - shared, 1)


def align(table: Table, items: Items) -> Alignment:
    place = table.place(items.id_column)
    if place is None:
        if _header_is_data(table, items):
            table = _restore_first_row(table, items)
        elif len(table.header) > 2 and is_unnamed(table.header[0]) and _counts_rows(table.columns[0]):
            without_index = table.select(range(1, len(table.header)))
            table = without_index if _by_content(without_index, items).overlap() > 0.5 else table
        place = table.place(items.id_column)
    found = _by_content(table, items) if place is None else _at(table, place, items)
    if found.overlap() < 1 and np.any(found.ids.first_bytes() == ord("'")):
        found = _unguarded(found, items)
        table = found.table
    # A row that is commented out, where no id starts with #.
    if found.overlap() < 1 and found.id_place == 0 and not np.any(items.index.ids.first_bytes() == ord("#")):
        kept = found.ids.first_bytes() != ord("#")
        if not kept.all() and kept.any():
            return Alignment(table.take(kept), 0, found.positions[kept], found.covered)
    return found


def label_place(run: Alignment, items: Items) -> int | None:
    """The column of the run's labels; None if the rows of a run without a header end before it."""
    table = run.table
    if table.run_label:
        return require_column(table.header, table.run_label, table.name)
    place = table.place(items.label)
    if place is not None and place != run.id_place:
        extra = (other for other in range(len(table.header)) if other not in (run.id_place, place))
        if rivals := list(islice((other for other in extra if _is_rival(table, other, place, items)), SHOWN)):
            raise _ambiguous_prediction(table, place, rivals)
        return place
    if not table.layout.line and items.label in items.run_columns and table.header[0] == items.run_columns[0]:
        return None
    others = [place for place in range(len(table.header)) if place != run.id_place]
    if len(others) > 1 and others[0] == 0 and is_unnamed(table.header[0]) and table.layout.line:
        others = others[1:] if _counts_rows(table.columns[0]) else others
    names = quoted(table.header[place] for place in others)
    fix = Message("Put the labels in a column called “%(label)s”.", label=items.label)
    if not others:
        raise refuse("no-label-column", Message("The run has ids but no labels."), fix, source=table.name)
    if len(others) > 1 and not table.layout.has_header:
        raise no_header(table.name, table.line(0), len(table.header), items.id_column, items.label)
    if len(others) > 1:
        cause = Message("It is not clear which column holds the labels: there are %(names)s.", names=names)
        raise refuse("ambiguous-label", cause, fix, source=table.name)
    if any(table.place(other) == others[0] for other in items.other_labels):
        cause = Message(
            "The run has the column %(names)s, but “%(label)s” is scored.", names=names, label=items.label
        )
        raise refuse("other-label", cause, fix, source=table.name)
    return others[0]


def _is_rival(table: Table, place: int, named: int, items: Items) -> bool:
    """Whether another column may be the prediction, and the one `named` like the label a copy of the gold.

    Only the run decides, never the gold: a run that is refused for being right would give the gold away.
    """
    written = table.header[place]
    name = name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written))
    cells, labels = table.columns[place], table.columns[named]
    if cells.is_blank() or re.search(_DETAIL, name):
        return False
    predicted = re.search(_PREDICTION, name) and not re.search(_PREDICTION, name_key(items.label))
    known = map(name_key, (*items.other_labels, *items.given_columns, *items.run_columns))
    if not predicted and (re.search(_GOLD, name) or name_key(written) in known):
        return False
    rows = np.arange(0, len(cells), len(cells) // _SAMPLE_ROWS + 1)
    sample = cells.take(rows)[:]
    if 2 * np.count_nonzero(label_codes(sample, items.labels) >= 0) > len(sample):
        row_numbers = place == 0 and is_unnamed(written) and _counts_rows(cells)
        if row_numbers or (re.fullmatch(_RUN_NUMBER, name) and len(set(sample)) == 1):
            return False
        return not np.array_equal(label_codes(cells, items.labels), label_codes(labels, items.labels))
    # Predictions in another spelling, such as LABEL_1 or True, unless they only spell out the labels.
    few = 1 < len(set(sample)) <= len(items.labels)
    if not (predicted or (few and (re.search(_OUTPUT, name) or sample[0].startswith("LABEL_")))):
        return False
    return not len(set(cells)) == len(set(labels)) == len(set(zip(cells, labels, strict=True)))


def _ambiguous_prediction(table: Table, named: int, rivals: list[int]) -> Refusal:
    cause = Message(
        "It is not clear which column holds the predictions: there are %(names)s.",
        names=quoted(table.header[place] for place in sorted([named, *rivals])),
    )
    fix = Message(
        "Keep only that one, and call it “%(label)s”. (In giuria score, --run-label names it.)",
        label=excerpt(table.header[named]),
    )
    return refuse("ambiguous-label", cause, fix, source=table.name)


def _unguarded(run: Alignment, items: Items) -> Alignment:
    """The run without the apostrophes that guard its unknown ids from being taken for formulas."""
    from ..tables.writing import unguarded_text

    known = (run.positions >= 0).tolist()
    ids = (id if is_known else unguarded_text(id) for id, is_known in zip(run.ids, known, strict=True))
    columns = list(run.table.columns)
    columns[run.id_place] = Column.of(ids)
    return _at(replace(run.table, columns=tuple(columns)), run.id_place, items)


def _at(table: Table, place: int, items: Items) -> Alignment:
    positions = items.index.find(table.columns[place])
    covered = np.zeros(len(items) + 1, bool)
    covered[positions] = True
    return Alignment(table, place, positions, covered[:-1])


def _by_content(table: Table, items: Items) -> Alignment:
    label = table.place(items.label)
    places = [place for place in range(len(table.header)) if place != label] or [0]
    if len(places) > _FEW_COLUMNS:  # Looking up every cell of a wide table would take long.
        step = len(table) // _SAMPLE_ROWS + 1
        sample = table.take(np.arange(0, len(table), step))
        hits = items.index.find(Column.of(chain.from_iterable(sample.columns))).reshape(len(table.header), -1)
        likely = sorted(places, key=lambda place: -len(np.unique(hits[place][hits[place] >= 0])))
        places = sorted(likely[:_FEW_COLUMNS])
    best = _at(table, places[0], items)
    overlaps = {places[0]: best.overlap()}
    for place in places[1:]:
        found = _at(table, place, items)
        overlaps[place] = found.overlap()
        best = found if overlaps[place] > overlaps[best.id_place] else best
    # Small numbers are both ids and labels, so a rival must match nearly as well as the best.
    rivals = [place for place, overlap in overlaps.items() if overlap > 0.75 * max(overlaps.values()) > 0.3]
    if len(rivals) > 1:
        raise _ambiguous_ids(table, rivals, items)
    if not best.overlap():
        return _at(table, max(places, key=lambda place: len(set(table.columns[place][:100]))), items)
    return best


def _ambiguous_ids(table: Table, places: list[int], items: Items) -> Refusal:
    names = quoted(table.header[place] for place in places)
    return refuse(
        "ambiguous-id",
        Message("It is not clear which column holds the ids: there are %(names)s.", names=names),
        Message("Put the ids in a column called “%(id)s”.", id=excerpt(items.id_column)),
        source=table.name,
    )


def _header_is_data(table: Table, items: Items) -> bool:
    cells = table.layout.header
    if not table.layout.comments or table.place(items.label) is not None:
        return False
    # pandas numbers the columns that have no name. That is a row only if the run would be short without it.
    if [cell for cell in cells if cell] == [str(number) for number in range(sum(map(bool, cells)))]:
        return len(table) < len(items) and bool(np.any(items.index.find(Column.of(cells)) >= 0))
    if np.any(items.index.find(Column.of(cells)) >= 0):
        return True
    labelled = [match_label(cell, items.labels) is not None for cell in cells]
    numbered = [
        any(map(str.isdigit, cell)) and not label for cell, label in zip(cells, labelled, strict=True)
    ]
    return (any(labelled) and any(numbered)) or cells[0].isdigit()


def _restore_first_row(table: Table, items: Items) -> Table:
    declared, width = items.run_columns, len(table.header)
    # Two columns are an id and a label, unless the task says which label comes second.
    labelled = {items.label, *items.other_labels}.intersection(declared[:2])
    return table.headless(declared if width <= len(declared) and (width > 2 or labelled) else ())


def _counts_rows(cells: Column) -> bool:
    """Whether the column is a data frame's index, which may have been shuffled or filtered."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
