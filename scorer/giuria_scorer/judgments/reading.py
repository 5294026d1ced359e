"""Judgments from a table: who gave which label to which item, in each layer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from giuria_data_schema.errors import Message, Problem, Refusal, excerpt, quoted, refuse
from giuria_data_schema.kinds.spelling import label_key
from giuria_data_schema.limits import DEFAULT_LIMITS, Limits
from giuria_data_schema.option_names import Option
from giuria_scorer.inputs.column_names import find_name
from giuria_scorer.inputs.label_layers import Layer, encode_layer
from giuria_scorer.inputs.problems import problem_on_lines
from giuria_scorer.judgments.columns.missing import check_doubtful_marks, missing_marks
from giuria_scorer.judgments.layouts.detection import find_judgments
from giuria_scorer.judgments.layouts.raw import ColumnRoles, NamedColumns, RawJudgments
from giuria_scorer.judgments.sources.files import Sources, read_files

if TYPE_CHECKING:
    from giuria_scorer.judgments.scheme import Scheme

Repeated = Literal["refuse", "first", "last"]
JUDGMENTS_TO_DOUBT = 30  # among fewer, a label that is used once is no surprise
OFF_TOPIC = "off_topic"
OFF_TOPIC_WORDS = (OFF_TOPIC, "out of topic", "fuori tema")
YES = frozenset({"1", "yes", "y", "true", "x", "sì", "si", "vero"})


@dataclass(frozen=True)
class Judgments:
    """One entry for each annotator and item that they judged; `item` and `annotator` index the names."""

    read_as: ColumnRoles
    items: tuple[str, ...]
    annotators: tuple[str, ...]
    item: np.ndarray
    annotator: np.ndarray
    layers: Mapping[str, Layer]
    off_topic: np.ndarray
    off_topic_words: tuple[str, ...]
    scheme: Scheme
    notes: tuple[Message, ...]
    anonymous: bool = False
    """The file does not say who voted, so `annotators` only numbers each item's votes."""
    answers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Layer -> item -> right label, for the test questions that the file itself marks."""
    texts: tuple[Sequence[str], Sequence[str]] = ((), ())
    """Ids and their texts, if the file has texts."""

    @property
    def item_column(self) -> str:
        return self.read_as.item or "item"

    def without_test_questions(self) -> Judgments:
        """The judgments on the items that the file does not mark as test questions."""
        tests = {item for answers in self.answers.values() for item in answers}
        kept = ~np.array([item in tests for item in self.items])[self.item]
        return replace(
            self,
            item=self.item[kept],
            annotator=self.annotator[kept],
            off_topic=self.off_topic[kept],
            layers={name: replace(layer, codes=layer.codes[kept]) for name, layer in self.layers.items()},
            notes=(*self.notes, Message("Test questions, left out: %(count)s.", count=len(tests))),
        )

    def votes(self, layer: Layer, counted: np.ndarray | bool = True) -> np.ndarray:
        """How many of the `counted` entries gave each label: [items, labels]."""
        given = (layer.codes >= 0) & counted
        shape = len(self.items), len(layer.values)
        cells = self.item[given] * shape[1] + layer.codes[given]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def layer(self, name: str) -> Layer:
        return self.layers[_layer_name(name, list(self.layers))]

    def means_off_topic(self, cell: str) -> bool:
        return _means_off_topic(cell, self.off_topic_words)


@dataclass(frozen=True)
class _Declared:
    """The labels that the caller has declared, by layer."""

    orders: Mapping[str | None, Sequence[str]]
    values: Mapping[str | None, Sequence[str]]
    scheme: Scheme


def read_judgments(
    source: Sources,
    *,
    name: str | None = None,
    item: str | None = None,
    annotator: str | None = None,
    annotators: Sequence[str] = (),
    layers: Sequence[str] = (),
    votes: str | None = None,
    counts: Sequence[str] = (),
    orders: Mapping[str | None, Sequence[str]] | None = None,
    values: Mapping[str | None, Sequence[str]] | None = None,
    missing: Sequence[str] = (),
    scheme: Scheme | None = None,
    off_topic: str | None = None,
    repeated: Repeated = "refuse",
    limits: Limits = DEFAULT_LIMITS,
) -> Judgments:
    """The judgments in a table, in an annotation tool's export, or in one file for each annotator.

    Columns are found by name and content unless they are named: `annotator` for one row a judgment,
    `annotators` for one column each, `votes` for all votes in one cell, `counts` for one column a label.
    `orders` gives a layer's labels from lowest to highest, and `values` gives them in no order; the key None
    stands for all other layers. `missing` are more marks for a missing judgment.
    `off_topic` is the label, or the `COLUMN=VALUE`, by which annotators set an item aside.
    `repeated` says what to do when an annotator gave one item two different labels.
    """
    table = read_files(source, name, limits)
    scheme = scheme or {}
    topic_column, _, topic_value = (off_topic or "").rpartition("=")
    topic_names = (topic_column,) if topic_column else OFF_TOPIC_WORDS
    words = (*OFF_TOPIC_WORDS, topic_value) if topic_value and not topic_column else OFF_TOPIC_WORDS
    try:
        choices = NamedColumns(item, annotator, annotators, layers, votes, counts, scheme, topic_names)
        cells = find_judgments(table, choices)
        found = list(cells.layers)
        topic = _layer_name(topic_column, found) if topic_column else find_name(topic_names, found)
        wanted = [_layer_name(layer, found) for layer in layers] or [n for n in found if n != topic]
        if len(scheme) == len(wanted) == 1 and not find_name(wanted, scheme):
            # The file's only layer can only mean the scheme's only label, whatever each is called.
            scheme = {wanted[0]: next(iter(scheme.values()))}
        coded = _code_layers(cells, wanted, _Declared(orders or {}, values or {}, scheme), missing, words)
        aside = _off_topic(cells, wanted, words, topic, {label_key(topic_value)} if topic_column else YES)
        entries, notes = _merge_entries(cells, coded, aside, repeated)
    except Refusal as refusal:
        raise Refusal(*refusal.problems, source=table.name) from None
    for layer in coded:
        uses = np.bincount(layer.codes[layer.codes >= 0], minlength=len(layer.values))
        once = [label for label, count in zip(layer.values, uses, strict=True) if count == 1]
        if once and uses.sum() >= JUDGMENTS_TO_DOUBT and layer.name not in scheme and not layer.ordered:
            doubt = Message(
                "Labels of %(layer)s used only once, perhaps by mistake: %(labels)s.",
                layer=excerpt(layer.name),
                labels=quoted(once),
            )
            notes.append(doubt)
    if absent := _written_as_missing(cells, wanted, coded, aside):
        doubt = Message(
            "Read as missing judgments: %(cells)s. To count one as a label, declare the labels.",
            cells=quoted(absent),
        )
        notes.append(doubt)
    if unused := cells.read_as.unused:
        notes.append(Message("Columns not read as judgments: %(columns)s.", columns=quoted(unused)))
    if topic_value and not aside.any():
        notes.append(Message("No judgment matches “%(rule)s” (off topic).", rule=excerpt(off_topic or "")))
    return replace(
        entries,
        read_as=replace(cells.read_as, file=table.name),
        off_topic_words=words,
        scheme=scheme,
        notes=(*cells.notes, *notes),
        anonymous=cells.anonymous,
        answers=cells.answers,
        texts=cells.texts,
    )


def _written_as_missing(
    cells: RawJudgments, wanted: Sequence[str], coded: Sequence[Layer], aside: np.ndarray
) -> list[str]:
    """Cells such as NA, which some schemes use for “not aggressive” or “not applicable”."""
    written = {
        cells.layers[name][entry]
        for name, layer in zip(wanted, coded, strict=True)
        for entry in np.flatnonzero((layer.codes < 0) & ~aside).tolist()
    }
    return sorted(written - {""})


def _layer_name(name: str, layers: Sequence[str]) -> str:
    if found := find_name([name], layers):
        return found
    raise refuse(
        "unknown-layer",
        Message("There is no layer called “%(name)s”.", name=excerpt(name)),
        Message("Use one of %(names)s.", names=quoted(layers)),
    )


def _code_layers(
    cells: RawJudgments, wanted: Sequence[str], given: _Declared, missing: Sequence[str], words: Sequence[str]
) -> list[Layer]:
    order_of, values_of = (
        {layer and _layer_name(layer, wanted): labels for layer, labels in by_layer.items()}
        for by_layer in (given.orders, given.values)
    )
    scheme, layers = given.scheme, []
    problems: list[Problem] = []
    for name in wanted:
        in_scheme = find_name([name], scheme)
        spec = scheme[in_scheme] if in_scheme else None
        order = order_of.get(name) or (None if name in values_of else order_of.get(None))
        declared = order or values_of.get(name) or values_of.get(None) or (spec.values if spec else ())
        column = cells.layers[name]
        judged = {cell for cell in set(column) if not _means_off_topic(cell, words)}
        if marks := missing_marks(judged, declared, missing):
            column = ["" if cell in marks else cell for cell in column]
        try:
            layer = encode_layer(
                in_scheme or name,
                column if declared else _one_spelling(column, words),
                cells.line,
                declared=declared,
                ordered=bool(order or (spec and spec.ordered)),
                skipped=lambda cell: _means_off_topic(cell, words),
            )
            if not layer.values:
                raise refuse("no-judgments", Message("“%(layer)s” has no judgments.", layer=excerpt(name)))
            if not declared:
                check_doubtful_marks(
                    layer, cells.items, cells.line, lambda label: _means_off_topic(label, words)
                )
        except Refusal as refusal:
            problems += refusal.problems
        else:
            layers.append(layer)
    if problems:
        raise Refusal(*problems)
    if scheme and not any(layer.name in scheme for layer in layers):
        raise refuse(
            "scheme-unused",
            Message("The scheme has none of the layers %(names)s.", names=quoted(wanted)),
            Message("Name the columns as the scheme does: %(names)s.", names=quoted(scheme)),
        )
    return layers


def _means_off_topic(cell: str, words: Sequence[str]) -> bool:
    """Punctuation does not matter in a phrase, but it does in a mark such as -1 or ?."""
    return any(
        find_name([word], [cell]) if any(map(str.isalpha, word)) else label_key(word) == label_key(cell)
        for word in words
    )


def _one_spelling(cells: Sequence[str], words: Sequence[str]) -> Sequence[str]:
    """Annotators who wrote “off topic” and “off-topic” agree."""
    marks = {cell for cell in set(cells) if _means_off_topic(cell, words)}
    chosen = min(marks, default="")
    return [chosen if cell in marks else cell for cell in cells] if len(marks) > 1 else cells


def _off_topic(
    cells: RawJudgments,
    wanted: Sequence[str],
    words: Sequence[str],
    topic: str | None,
    yes: set[str] | frozenset[str],
) -> np.ndarray:
    aside = np.zeros(len(cells.items), bool)
    for name, column in cells.layers.items():
        marks = {
            cell
            for cell in set(column)
            if (name in (*wanted, topic) and _means_off_topic(cell, words))
            or (name == topic and label_key(cell) in yes)
        }
        if marks:
            aside |= np.fromiter(map(marks.__contains__, column), bool, len(column))
    return aside


def _index(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    number = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return tuple(number), np.fromiter(map(number.__getitem__, names), np.int64, len(names))


def _merge_entries(
    cells: RawJudgments, layers: Sequence[Layer], aside: np.ndarray, repeated: Repeated
) -> tuple[Judgments, list[Message]]:
    """Make one entry of all the rows that an annotator has for an item."""
    line = cells.line
    spelling: dict[str, str] = {}
    (items, item), (written, annotator) = _index(cells.items), _index(cells.annotators)
    # Crowd platforms tell ids apart by case, but "Anna" and "anna" in a typed sheet are one person.
    people = [
        spelling.setdefault(name.casefold(), name) if name.replace(" ", "").isalpha() else name
        for name in written
    ]
    annotators, person = _index(people)
    annotator = person[annotator]
    judged = np.logical_or.reduce([aside, *(layer.codes >= 0 for layer in layers)])
    if not layers or not judged.any():
        raise refuse("no-judgments", Message("There are no judgments."), Message("Fill in the labels."))
    unnamed = np.zeros_like(judged)
    for names, codes in ((items, item), (annotators, annotator)):
        if "" in names:
            unnamed |= judged & (codes == names.index(""))
    if unnamed.any():
        cause = Message("A judgment has no item or no annotator.")
        fix = Message("Fill in both on every row.")
        raise Refusal(
            problem_on_lines("unnamed-judgment", cause, fix, map(line, np.flatnonzero(unnamed).tolist()), ())
        )

    pairs, entry = np.unique((item * len(annotators) + annotator)[judged], return_inverse=True)
    source = np.flatnonzero(judged)
    differing, again = np.zeros(len(pairs), bool), np.zeros(len(pairs), bool)

    def merge(codes: np.ndarray) -> np.ndarray:
        given = np.flatnonzero(codes[source] >= 0)[:: -1 if repeated == "last" else 1]
        entries, first, times = np.unique(entry[given], return_index=True, return_counts=True)
        merged = np.full(len(pairs), -1)
        merged[entries] = codes[source[given[first]]]
        again[entries[times > 1]] = True
        differing[entry[given][merged[entry[given]] != codes[source[given]]]] = True
        return merged

    merged_layers = {layer.name: replace(layer, codes=merge(layer.codes)) for layer in layers}
    repeats = int(again.sum())
    merged_aside = merge(aside.astype(int)) == 1
    if differing.any() and repeated == "refuse":
        rows = source[differing[entry]].tolist()
        raise Refusal(
            problem_on_lines(
                "repeated-judgment",
                Message("An annotator gave the same item different labels."),
                Message(
                    "Remove one, or keep the first or the last (%(repeated)s). If these are different items "
                    "or people, name the column of the items (%(item)s) or of the annotators "
                    "(%(annotator)s).",
                    repeated=Option("repeated"),
                    item=Option("item"),
                    annotator=Option("annotator"),
                ),
                map(line, rows),
                (f"{cells.items[row]} ({cells.annotators[row]})" for row in rows),
            )
        )
    notes = []
    if repeats:
        notes.append(Message("Repeated judgments, each counted once: %(count)s.", count=repeats))
    item, annotator = np.divmod(pairs, len(annotators))
    judgments = Judgments(
        cells.read_as, items, annotators, item, annotator, merged_layers, merged_aside, (), {}, ()
    )
    return judgments, notes
