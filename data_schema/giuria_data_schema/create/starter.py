"""Small synthetic files that start a package for an organiser who has no data yet."""

from __future__ import annotations

from typing import Any

from ..tables.writing import csv_text
from . import templates
from .synthetic import Corpus
from .synthetic_text import POLITICS


def starter_files(template: str, seed: int = 0) -> dict[str, Any]:
    """Small synthetic files for `build_package`, for an organiser to replace."""
    corpus = Corpus(seed, authors=30)

    def table(size: int) -> bytes:
        posts = corpus.posts("", POLITICS, size, size // 2)
        if template != "ihsc":
            return csv_text(["id", "text", "label"], ((p.id, p.text, p.label) for p in posts)).encode()
        layers = templates.template("ihsc")["labels"]
        rows = (
            (
                p.id,
                p.text,
                *(
                    corpus.random.choice(layer["values"][1:] if p.label else layer["values"][:1])
                    for layer in layers.values()
                ),
            )
            for p in posts
        )
        return csv_text(["id", "text", *layers], rows).encode()

    train, test = table(200), table(60)
    return {
        "train": train,
        "test": test,
        "gold": test,
        "label_column": "hs" if template == "ihsc" else "label",
    }
