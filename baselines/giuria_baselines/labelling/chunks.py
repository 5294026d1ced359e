"""The work on one chunk of posts: filter, predict, and write the rows."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any

import pandas as pd

from giuria_baselines.corpus.columns import MODEL_MARK, PROVENANCE
from giuria_baselines.labelling.keywords import Keywords
from giuria_data_schema.writing import csv_text

Columns = list[list[str]]


@dataclass(frozen=True)
class Labelled:
    read: int
    labels: Counter[str]
    csv: bytes


@dataclass(frozen=True)
class Job:
    """All that decides the output, apart from the model and the posts."""

    header: tuple[str, ...]
    text: str
    model_name: str
    keywords: Keywords | None
    spreadsheet_safe: bool

    def header_line(self) -> str:
        """The posts' columns, then ours. One of theirs that has such a name becomes `input_NAME`."""
        added = ["target"] * bool(self.keywords) + ["label", PROVENANCE]
        taken = {name.casefold() for name in (*self.header, *added)}
        kept = []
        for name in self.header:
            clash = name.casefold() in added
            while clash and name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
            kept.append(name)
        return csv_text([*kept, *added], [], spreadsheet_safe=self.spreadsheet_safe)


def label_chunk(model: Any, job: Job, columns: Columns) -> Labelled:
    text = job.header.index(job.text)
    read = len(columns[text])
    if job.keywords:
        targets = job.keywords.targets(columns[text])
        columns = [list(compress(column, targets)) for column in (*columns, targets)]
    if not columns[text]:
        return Labelled(read, Counter(), b"")
    # The other columns go along for the models that use a post's context.
    posts = pd.DataFrame(dict(zip(job.header, columns, strict=False)) | {"text": columns[text]}, dtype=object)
    labels = list(map(str, model.predict(posts)))
    rows = zip(*columns, labels, repeat(f"{MODEL_MARK}:{job.model_name}"), strict=False)
    body = csv_text((), rows, spreadsheet_safe=job.spreadsheet_safe).removeprefix("\n")
    return Labelled(read, Counter(labels), body.encode(errors="replace"))
