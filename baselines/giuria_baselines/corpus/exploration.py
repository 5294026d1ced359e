"""Every view of a corpus that its columns allow."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from giuria_baselines.corpus.boundaries import Shape
from giuria_baselines.corpus.maps import map_view
from giuria_baselines.corpus.page import render_page
from giuria_baselines.corpus.people import author_edges, author_view, community_view
from giuria_baselines.corpus.posts import SMALLEST_GROUP, Corpus
from giuria_baselines.corpus.timeline import target_masks, target_view, time_view
from giuria_baselines.corpus.vocabulary import RARE, WordViews, count_vocabulary
from giuria_baselines.lexicon import Lexicon
from giuria_data_schema.errors import Message, quoted, refuse
from giuria_data_schema.tables import Source, Table, read_table, stream_table
from giuria_scorer.terminal import Progress

AUTHOR_THRESHOLD = 2


@dataclass(frozen=True)
class Exploration:
    """`pseudonyms` says whom each id of the authors view stands for. The JSON and the page lack it."""

    views: Mapping[str, Any]
    reading_notes: tuple[Message, ...]
    pseudonyms: Mapping[str, str] = field(repr=False)

    @property
    def notes(self) -> tuple[Message, ...]:
        """With the unmatched places, which the page keeps folded away because users typed them."""
        return self.reading_notes + tuple(
            Message(
                "Places in “%(column)s” that match no area (%(count)s): %(names)s.",
                column=view["column"],
                count=len(view["unmatched"]),
                names=quoted(view["unmatched"]),
            )
            for view in self.views["maps"]
            if view["unmatched"]
        )

    def to_dict(self) -> dict[str, Any]:
        """The figures, without the outlines of maps."""
        maps = [{key: v for key, v in view.items() if key != "outlines"} for view in self.views["maps"]]
        return {**self.views, "maps": maps, "notes": [str(note) for note in self.notes]}

    def to_html(self) -> str:
        """One page that needs no other file and no network."""
        return render_page(self.views, [str(note) for note in self.reading_notes])


def explore_corpus(
    corpus: Corpus,
    *,
    title: str = "Corpus report",
    reference: Counter[str] | None = None,
    boundaries: Sequence[Sequence[Shape]] = (),
    edges: Sequence[Source] = (),
    organisers: bool = False,
    author_threshold: int = AUTHOR_THRESHOLD,
    lexicon: Lexicon | None = None,
    language: str = "it",
    seed: int = 0,
    progress: Progress | None = None,
) -> Exploration:
    """The authors view is built only for `organisers`. A view that the posts lack the columns for is None."""
    posts, authors = len(corpus.texts), corpus.authors
    if (edges or organisers) and not authors:
        raise refuse(
            "no-authors",
            Message("Communities and the authors view need a column of authors, and the posts have none."),
            Message("Name that column (--author)."),
        )

    def done(share: float) -> None:
        if progress:
            progress(round(100 * share), 100)

    # What may be refused comes before the long count of words.
    maps = [map_view(corpus, shapes) for shapes in boundaries]
    graph = author_edges(authors, [_tables(source) for source in edges]) if authors and edges else None
    vocabulary = count_vocabulary(corpus.texts, lambda counted: done(0.7 * counted / posts))
    words = WordViews(vocabulary, corpus.positive, reference)
    masks = target_masks(corpus.targets) if corpus.targets else {}
    days = corpus.days
    views = {
        "title": title,
        "labelled_by": corpus.labelled_by,
        "posts": posts,
        "positive": int(corpus.positive.sum()),
        "positive_name": corpus.positive_name,
        "author_count": len(authors.names) if authors else None,
        "smallest_group": SMALLEST_GROUP,
        "weirdness_against": "other posts" if reference is None else "reference corpus",
        "weirdness_above": RARE,
        "words": words.words(),
        "networks": words.networks(),
        "quarters": None if days is None else words.quarters(days),
        "time": None if days is None else time_view(days, corpus.positive, masks),
        "targets": target_view(corpus, masks) or None,
        "maps": maps,
        "graph": None,
        "authors": None,
    }
    done(0.8)
    pseudonyms: dict[str, str] = {}
    if authors and graph is not None:
        views["graph"] = community_view(corpus, authors, graph, seed)
    if authors and organisers:
        views["authors"], pseudonyms = author_view(
            corpus, authors, graph, author_threshold, lexicon, language
        )
    done(1)
    notes = corpus.notes
    if corpus.places and not maps:
        notes += (Message("The posts have places. With a boundaries file, the report has maps of them."),)
    return Exploration(views, notes, pseudonyms)


def _tables(source: Source) -> Iterable[Table]:
    return stream_table(Path(source)) if isinstance(source, str | os.PathLike) else [read_table(source)]
