"""Fits the tracks of the HaSpeeDe 3 template to an organiser's own files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..checks.order_leaks import id_order
from ..tables.column_names import require_column
from ..tables.table import Table, concat


def supported_tracks(
    tracks: Mapping[str, Any],
    base: Mapping[str, Any],
    sources: Mapping[str, Table],
    files: dict[str, Table],
    id_column: str,
) -> dict[str, Any]:
    """Those of the template's `tracks` that the files can support, each with the keys in `base`.

    `sources` are the organiser's tables with all their columns, by their path in the package. If the
    contextual track is kept, its table of context is added to `files`.
    """
    test = sources["data/test.csv"]
    datasets = set(test.column("dataset")) if test.find("dataset") else set()
    names_domains = bool(datasets) and datasets <= {"test_politics", "test_religious"}
    tables = list(sources.values())
    supported = {}
    for name, track in tracks.items():
        where = track["splits"]["test"]["where"]
        has_items = where["dataset"] in datasets if names_domains else where["dataset"] == "test_politics"
        if not has_items or not (base["train"] or track.get("external_data")):
            continue
        if context := track.get("context"):
            columns = {
                key: context[key]
                for key in ("author", "time")
                if all(table.find(context[key]) for table in tables)
            }
            if "author" not in columns:
                continue
            posts = concat(tables)
            posts = posts.select(
                require_column(posts.header, name, None) for name in (id_column, *columns.values())
            )
            # In the order of the ids, which says nothing of the splits or their labels.
            files["data/context.csv"] = posts.take(id_order(posts.columns[0]))
            track = track | {"context": {"posts": ["data/context.csv"], **columns}}
        splits = base["splits"] | (
            {"test": base["splits"]["test"] | {"where": where}} if names_domains else {}
        )
        supported[name] = {**track, **base, "splits": splits}
    return supported
