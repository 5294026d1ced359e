"""Tables with one column an annotator: which columns those are, and of which layer."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from giuria_data_schema.errors import Message, Refusal, quoted, refuse
from giuria_data_schema.kinds.spelling import label_key
from giuria_data_schema.option_names import Option
from giuria_scorer.inputs.column_names import find_name, loose_name
from giuria_scorer.judgments.columns.names import (
    describes_item,
    is_bookkeeping,
    names_a_question,
    names_annotators,
    numbered_annotator,
    words_of,
)
from giuria_scorer.judgments.columns.profile import TableProfile
from giuria_scorer.judgments.layouts.raw import SINGLE_LAYER, NamedColumns

AnnotatorGrid = dict[str, dict[str, str]]
"""Annotator -> layer -> column."""
_SEPARATORS = r"\s*[_.:/|\s-]\s*"
_NUMBERED = re.compile(r"[a-z]*\d+|[a-z]", re.IGNORECASE)
_ROWS_TO_DOUBT = 5
_ROWS_TO_COMPARE = 30
_MOST_COLUMNS_TO_COMPARE = 30


def annotator_grid(
    profile: TableProfile, candidates: Sequence[str], named: Sequence[str], choices: NamedColumns
) -> AnnotatorGrid:
    """Each annotator's columns: the `named` ones, or those of the candidates that the content confirms."""
    # A column such as off_topic, with no annotator in its name, applies to all of them.
    for_all = [column for column in candidates if find_name(choices.extra, [column])]
    columns = named or _plausible_annotators(
        profile, [column for column in candidates if column not in for_all]
    )
    extra_columns = _by_layer(columns, choices.extra)
    taken = {column for own in extra_columns.values() for column in own.values()}
    columns = [column for column in columns if column not in taken]
    grid = _by_layer(columns, [*choices.layers, *choices.known]) or _by_guessed_layer(profile, columns)
    if not grid:
        columns = columns if named else _confirmed_annotators(profile, columns)
        grid = {column: {next(iter(choices.layers), SINGLE_LAYER): column} for column in columns}
    return {
        name: grid.get(name, {}) | extra_columns.get(name, {}) | {column: column for column in for_all}
        for name in grid | extra_columns
    }


def _plausible_annotators(profile: TableProfile, columns: Sequence[str]) -> list[str]:
    """The columns that may be annotators: they hold few labels, or mostly labels that other columns use."""
    used = {c: profile.labels(c) for c in columns if not is_bookkeeping(c) and profile.is_short(c)}
    users = Counter(label for own in used.values() for label in own)
    found = [
        column
        for column, own in used.items()
        if profile.holds_labels(column) or 2 * sum(users[label] > 1 for label in own) > len(own)
    ]
    people = [column for column in found if not describes_item(column)]
    numbers = [loose_name(column).removeprefix(SINGLE_LAYER) for column in people]
    # `label` is an annotator's if it is alone, or the first before `label2`. Otherwise it is the aggregate.
    if len(people) < 2 or ("2" in numbers and "1" not in numbers):
        return [column for column in found if column in people or find_name([SINGLE_LAYER], [column])]
    return people


def _confirmed_annotators(profile: TableProfile, columns: Sequence[str]) -> list[str]:
    """The columns, less any that is the others' majority. Refuses one that may not be an annotator."""
    if len(columns) < 2:
        return list(columns)
    labels = {column: profile.labels(column) for column in columns}
    codes = _common_codes(profile, labels)
    series = _numbered_series(columns)
    outside = [column for column in columns if column not in series] if series else []
    majority = [
        c for c in outside if len(series) > 2 and _follows_majority(codes[c], [codes[s] for s in series])[0]
    ]
    columns = [column for column in columns if column not in majority]
    outliers = _with_other_labels({column: labels[column] for column in columns}, codes, series)
    if outliers and (len(profile.table) >= _ROWS_TO_DOUBT or outside):
        raise _not_annotators(
            Message("These columns do not use the others' labels: %(names)s.", names=quoted(outliers))
        )
    if outside := [column for column in outside if column not in majority]:
        cause = Message(
            "%(series)s are annotators, but these columns may hold something else: %(names)s.",
            series=quoted(series, 5),
            names=quoted(outside),
        )
        raise _not_annotators(cause)
    if questions := [column for column in columns if column not in series and names_a_question(column)]:
        cause = Message(
            "These columns are named after questions, and not annotators: %(names)s.", names=quoted(questions)
        )
        if len(questions) < len(columns) or not _by_one_question(questions):
            raise _not_annotators(cause)
    constant = [column for column in columns if len(labels[column]) == 1 and (codes[column] >= 0).all()]
    if not series and 0 < len(constant) < len(columns) - 1 and len(profile.table) >= 8:
        raise _not_annotators(
            Message("These columns have one value on every row: %(names)s.", names=quoted(constant))
        )
    if not series and 2 < len(columns) <= _MOST_COLUMNS_TO_COMPARE:
        _check_agreement(codes)
    return columns


def _by_one_question(columns: Sequence[str]) -> bool:
    """Whether the names differ only in their last word, as `is_spam_anna` and `is_spam_bruno` do."""
    starts = {words_of(column).rpartition(" ")[0] for column in columns}
    return len(starts) == 1 and " " in starts.pop()


def _not_annotators(cause: Message) -> Refusal:
    fix = Message(
        "Name the annotators' columns (%(annotators)s), or the column of their names (%(annotator)s).",
        annotators=Option("annotators"),
        annotator=Option("annotator"),
    )
    return refuse("not-an-annotator", cause, fix)


def _common_codes(profile: TableProfile, labels: dict[str, set[str]]) -> dict[str, np.ndarray]:
    """Each column's labels as numbers that mean the same in all columns, with -1 for none."""
    number = {key: code for code, key in enumerate(sorted(set().union(*labels.values())))}
    coded = {}
    for column in labels:
        cells, codes = profile.distinct(column)
        coded[column] = np.array([number.get(label_key(cell), -1) for cell in cells])[codes]
    return coded


def _numbered_series(columns: Sequence[str]) -> list[str]:
    """The columns with numbered names, such as `ann1` and `ann2`, if there are several."""
    stems = {column: re.sub(r"\d+|(?<=^label)$", "#", loose_name(column)) for column in columns}
    uses = Counter(stem for stem in stems.values() if "#" in stem)
    series = [column for column in columns if uses[stems[column]] > 1]
    people = [column for column in series if numbered_annotator(column)]
    return people or series


def _with_other_labels(
    labels: dict[str, set[str]], codes: dict[str, np.ndarray], series: Sequence[str]
) -> list[str]:
    """The columns that share no label with the largest group, or that are mostly labels of their own."""
    if all(len(own) == 1 for own in labels.values()):
        return []  # No column varies, so none stands out.
    groups: list[tuple[set[str], list[str]]] = []
    for column, own in labels.items():
        joined = [group for group in groups if group[0] & own]
        groups = [group for group in groups if not group[0] & own]
        groups.append(
            (own.union(*(keys for keys, _ in joined)), [column, *(c for _, cs in joined for c in cs)])
        )
    main = max(reversed(groups), key=lambda group: len(group[1]))[1]
    users = Counter(code for column in labels for code in np.unique(codes[column]).tolist())
    unshared = [code for code, count in users.items() if count == 1 and code >= 0]

    def mostly_own(column: str) -> bool:
        own = codes[column][np.isin(codes[column], unshared)]
        return len(np.unique(own)) > 1 and 3 * len(own) > (codes[column] >= 0).sum() >= _ROWS_TO_DOUBT

    return [c for c in labels if c not in series and (c not in main or (len(main) > 2 and mostly_own(c)))]


def _follows_majority(own: np.ndarray, others: Sequence[np.ndarray]) -> tuple[bool, int]:
    """Whether `own` is the others' majority wherever there is one, and on how many rows they are split."""
    votes = np.column_stack(others)
    given = (votes >= 0).sum(axis=1)
    most = np.max([((votes == other[:, None]) & (votes >= 0)).sum(axis=1) for other in others], axis=0)
    decided = 2 * most > given
    follows = ((votes == own[:, None]).sum(axis=1) == most) & (own >= 0)
    return bool(follows[decided].all()), int((decided & (most < given)).sum())


def _check_agreement(codes: dict[str, np.ndarray]) -> None:
    """Refuses a column that agrees with the others only by chance, or that is always their majority.

    Metadata can use the same 0 and 1 as the annotators. `codes` has each column's labels [row].
    """
    kappas = {
        (a, b): kappa for a, b in combinations(codes, 2) if (kappa := _kappa(codes[a], codes[b])) is not None
    }
    if max(kappas.values(), default=0) >= 0.4:
        own = {column: [kappa for pair, kappa in kappas.items() if column in pair] for column in codes}
        if unrelated := [column for column, found in own.items() if found and np.mean(found) < 0.1]:
            cause = Message(
                "These columns agree with the others only by chance, as metadata would: %(names)s.",
                names=quoted(unrelated),
            )
            raise _not_annotators(cause)
    found = {c: _follows_majority(codes[c], [codes[other] for other in codes if other != c]) for c in codes}
    majority = [column for column, (follows, _) in found.items() if follows]
    if len(majority) == 1 and found[majority[0]][1] >= _ROWS_TO_COMPARE // 2:
        raise _not_annotators(
            Message("The column %(name)s is always the others' majority.", name=quoted(majority))
        )


def _kappa(a: np.ndarray, b: np.ndarray) -> float | None:
    """Cohen's κ, or None if too few rows have both labels."""
    both = (a >= 0) & (b >= 0)
    if both.sum() < _ROWS_TO_COMPARE:
        return None
    a, b, size = a[both], b[both], max(a.max(), b.max()) + 1
    chance = np.bincount(a, minlength=size) @ np.bincount(b, minlength=size) / len(a) ** 2
    return float(((a == b).mean() - chance) / (1 - chance)) if chance < 1 else None


def _by_layer(columns: Sequence[str], layers: Collection[str]) -> AnnotatorGrid:
    """The grid of the columns whose names join one of `layers` and an annotator, as `hs_anna` does."""
    grid: AnnotatorGrid = {}
    for column in columns:
        splits = [(column[: cut.start()], column[cut.end() :]) for cut in re.finditer(_SEPARATORS, column)]
        candidates = [(a, find_name([b], layers)) for split in splits for a, b in (split, split[::-1])]
        for name, layer in sorted(candidates, key=lambda candidate: len(candidate[0])):
            if layer:
                grid.setdefault(name, {})[layer] = column
                break
    return grid


def _by_guessed_layer(profile: TableProfile, columns: Sequence[str]) -> AnnotatorGrid:
    """The columns by the layers that the header suggests, less one such as `annotator_1` beside `label_1`."""
    layers = _guess_layers(columns)

    def holds_names(layer: str) -> bool:
        """Labels agree on some rows, while nobody is two of an item's annotators."""
        cells = [profile.table.column(own[layer]) for own in _by_layer(columns, [layer]).values()]
        rows = ([cell for cell in row if cell] for row in zip(*cells, strict=True))
        return all(len(set(row)) == len(row) for row in rows)

    judged = [layer for layer in layers if not (names_annotators(layer) and holds_names(layer))]
    return _by_layer(columns, judged or layers)


def _guess_layers(columns: Sequence[str]) -> list[str]:
    """The layers, if the headers combine several layers with several annotators. Refuses if either could be
    which.
    """
    for pattern in (f"(.+){_SEPARATORS}(.+)", f"(.+?){_SEPARATORS}(.+)"):
        halves = [found.groups() for column in columns if (found := re.fullmatch(pattern, column))]
        sides = [list(dict.fromkeys(side)) for side in zip(*halves, strict=True)]
        if not sides or min(map(len, sides)) < 2 or 4 * len(halves) < 3 * len(sides[0]) * len(sides[1]):
            continue
        worded = [side for side in sides if not all(_NUMBERED.fullmatch(loose_name(name)) for name in side)]
        if len(worded) == 1:
            return worded[0]
        raise refuse(
            "ambiguous-layers",
            Message(
                "The header does not say whether the layers are %(first)s or %(second)s.",
                first=quoted(sides[0]),
                second=quoted(sides[1]),
            ),
            Message("Name the layers (%(option)s), or give a scheme.", option=Option("label")),
        )
    return []
