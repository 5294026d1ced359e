"""A track's public files, as the frames that estimators take. Nothing here opens gold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from giuria_baselines.context.description import Context
from giuria_baselines.context.edges import read_edges, stream_edges
from giuria_baselines.context.graphs import author_graph
from giuria_baselines.context.metadata import kind_of
from giuria_baselines.models.per_kind import targets_of
from giuria_baselines.posts.frames import cells_of, keys_of
from giuria_data_schema.errors import Refusal
from giuria_data_schema.gold.ids import no_rows
from giuria_data_schema.kinds import Answers
from giuria_data_schema.tables.column_names import name_key
from giuria_data_schema.tables.layout import ConllColumns
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.table import Table
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.task.spec import LabelSpec


def posts_of(task: TaskPackage, track: str, table: Table) -> pd.DataFrame:
    """The texts by id, with such columns of the track's context as the table itself has."""
    names, context = task.spec.columns, task.spec.tracks[track].context
    declared = [context.author, context.time, *context.groups] if context else []
    columns = {name: list(table.column(name)) for name in declared if name and table.find(name)}
    ids = pd.Index(list(table.column(names.id)) if table.find(names.id) else [""] * len(table), dtype=object)
    return pd.DataFrame({**columns, "text": list(table.column(names.text))}, index=ids, dtype=object)


def _extra_posts(task: TaskPackage, track: str, path: Path) -> tuple[pd.DataFrame, Answers]:
    """The posts and answers of a file of extra training data, without the rows whose label is absent."""
    rules, kind, columns = task.track(track), task.spec.kind_of(track), task.spec.columns
    table = read_table(
        path,
        expected=[columns.text, *rules.labels, "text", "label"],
        exact=[columns.text, "text"] if kind.needs_texts else (),
        conll=ConllColumns(columns.id, columns.text, rules.labels) if kind.reads_conll else None,
    )
    texts = table.column(table.find(columns.text) or table.find("text") or columns.text)
    label = rules.label_name
    if kind.columns_in(table, label) is None and table.find("label"):
        label = "label"
    answers, used, problems = kind.read_truth(table, label, texts=texts if kind.needs_texts else None)
    if problems or not used.any():
        raise Refusal(*(problems or [no_rows()]), source=table.name)
    # With no id, these posts can never be joined to the context of one of the task's own.
    posts = pd.DataFrame({"text": list(texts)}, index=pd.Index([""] * len(texts), dtype=object), dtype=object)
    return posts[used], answers[used]


def training_posts(
    task: TaskPackage, track: str, extra: Sequence[Path] = ()
) -> tuple[pd.DataFrame, np.ndarray]:
    """The posts of the track, then those of the `extra` files, with their answers as estimators take them."""
    parts = [_extra_posts(task, track, path) for path in extra]
    if task.spec.tracks[track].train:
        table, answers = task.training(track)
        parts.insert(0, (posts_of(task, track, table), answers))
    answers = np.concatenate([own for _, own in parts])
    return pd.concat([posts for posts, _ in parts]), targets_of(task.spec.kind_of(track), answers)


def _answer_columns(name: str, label: LabelSpec) -> tuple[str, ...]:
    """The columns in which a file may hold the label's answers: its own, or one for each value."""
    per_value = label.values if "columns" in label.answer_kind.keys else ()
    return name, *label.columns, *per_value


def _context_table(task: TaskPackage, track: str) -> pd.DataFrame:
    """The context of posts by id. Labels and texts that its files repeat are left out."""
    spec, context = task.spec, task.spec.tracks[track].context
    assert context is not None
    answers = [column for name, label in spec.labels.items() for column in _answer_columns(name, label)]
    banned = {name_key(name) for name in (spec.columns.id, spec.columns.text, "text", *answers)}
    spelling = {name_key(name): name for name in (context.author, context.time, *context.groups) if name}
    frames = [pd.DataFrame(dtype=object)]
    for table in map(task.table, context.posts):
        columns = {
            spelling.setdefault(name_key(name), name): [cell or None for cell in cells]
            for name, cells in table.to_dict().items()
            if name and name_key(name) not in banned
        }
        frames.append(
            pd.DataFrame(
                columns, index=pd.Index(list(table.column(spec.columns.id)), dtype=object), dtype=object
            )
        )
    return pd.concat(frames).groupby(level=0, sort=False).first().drop(index="", errors="ignore")


def join_context(task: TaskPackage, track: str, *frames: pd.DataFrame) -> list[pd.DataFrame]:
    """The frames with the columns of the track's context files."""
    known = _context_table(task, track)
    joined = []
    for frame in frames:
        added = known.reindex(frame.index).reset_index(drop=True)
        joined.append(added.combine_first(frame.reset_index(drop=True)).set_axis(frame.index))
    return joined


def describe_context(task: TaskPackage, track: str, frames: Sequence[pd.DataFrame], seed: int) -> Context:
    """The context of the joined frames, of which the first holds the training posts."""
    spec = task.spec.tracks[track].context
    assert spec is not None
    declared = ("text", spec.author, spec.time, *spec.groups)
    # A column that the items lack could only mislead, and may be the training label under another name.
    others = [
        name
        for name in map(str, frames[0])
        if name not in declared and all(any(cells_of(frame, name)) for frame in frames)
    ]
    descriptions = [name for name in others if kind_of(cells_of(frames[0], name)) == "prose"]
    # Authors of other splits count too, so that a saved model knows them.
    everyone = pd.concat([*frames, _context_table(task, track)])
    authors = sorted(set(keys_of(everyone, spec.author)) - {""})
    graph = None
    if authors and spec.edges:
        files = {
            kind: [stream_edges(task.file(path)) for path in paths] for kind, paths in spec.edges.items()
        }
        graph = author_graph(read_edges(files, authors), authors, seed=seed)
    metadata = [name for name in others if name not in descriptions]
    return Context(spec.author, spec.time, spec.groups, metadata, descriptions, graph)
