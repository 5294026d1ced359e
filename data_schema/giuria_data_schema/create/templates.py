"""Starting points for task.yaml."""

from __future__ import annotations

from typing import Any

from ..errors import Message, excerpt, quoted, refuse

HASPEEDE3_ID = "anonymized_tweet_id"
HASPEEDE3_GRAPHS = ("friends", "retweets", "replies")


def _blank() -> dict[str, Any]:
    split = {"items": "data/test.csv", "gold": "gold/test.csv"}
    return {
        "format": 1,
        "slug": "my-task",
        "title": "My task",
        "language": "it",
        "timezone": "Europe/Rome",
        "columns": {"id": "id", "text": "text"},
        "labels": {"label": {"values": ["0", "1"]}},
        "tracks": {
            "main": {
                "title": "Main",
                "label": "label",
                "train": ["data/train.csv"],
                "splits": {"test": split},
            }
        },
        "phases": {"evaluation": {"split": "test", "runs": 2, "scores": "hidden", "counts": "all"}},
    }


def _haspeede3() -> dict[str, Any]:
    def track(title: str, dataset: str, **rules: Any) -> dict[str, Any]:
        split = {
            "items": "data/test_textual.csv",
            "gold": "gold/test_textual_gold.csv",
            "where": {"dataset": dataset},
        }
        train = ["data/training_textual.csv"]
        return {"title": title, "label": "label", "train": train, **rules, "splits": {"test": split}}

    def both(suffix: str) -> list[str]:
        return [f"data/{part}_contextual{suffix}.csv" for part in ("training", "test")]

    context = {
        "posts": both(""),
        "author": "anonymized_user_id",
        "time": "created_at",
        "edges": {graph: both(f"_{graph}") for graph in HASPEEDE3_GRAPHS},
    }
    return _blank() | {
        "slug": "haspeede3",
        "title": "HaSpeeDe 3",
        "columns": {"id": HASPEEDE3_ID, "text": "anonymized_text"},
        "labels": {"label": {"values": ["0", "1"], "names": ["not hateful", "hateful"]}},
        "tracks": {
            "textual": track("Task A, textual", "test_politics"),
            "contextual": track("Task A, contextual", "test_politics", context=context),
            "xpoliticalhate": track("Task B, XPoliticalHate", "test_politics", external_data=True),
            "xreligioushate": track("Task B, XReligiousHate", "test_religious", external_data=True),
        },
    }


def _ihsc() -> dict[str, Any]:
    """The scheme of the Italian Hate Speech Corpus (Sanguinetti et al. 2018)."""
    strength = ("no", "weak", "strong")
    return _blank() | {
        "slug": "ihsc",
        "title": "Italian Hate Speech Corpus",
        "labels": {
            "hs": {"values": ["no", "yes"]},
            "aggressiveness": {"values": list(strength), "ordered": True},
            "offensiveness": {"values": list(strength), "ordered": True},
            "irony": {"values": ["no", "yes"]},
            "stereotype": {"values": ["no", "yes"]},
            "intensity": {
                "values": ["0", "1", "2", "3", "4"],
                "ordered": True,
                "constraints": [{"value": "0", "exactly_when": {"hs": "no"}}],
            },
        },
        "tracks": {"hs": _blank()["tracks"]["main"] | {"title": "Hate speech", "label": "hs"}},
    }


_BUILDERS = {"blank": _blank, "haspeede3": _haspeede3, "ihsc": _ihsc}
TEMPLATES = tuple(_BUILDERS)


def template(name: str) -> dict[str, Any]:
    """A fresh mapping that `parse_spec` accepts."""
    if name not in _BUILDERS:
        raise refuse(
            "unknown-template",
            Message("There is no template called “%(name)s”.", name=excerpt(name)),
            Message("Use one of %(names)s.", names=quoted(TEMPLATES)),
        )
    return _BUILDERS[name]()
