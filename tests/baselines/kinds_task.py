"""A synthetic task with a track for each kind of answer. A post's three topics each have a cue word."""

import json

import numpy as np
import pandas as pd

from tests.baselines.synthetic import FILLERS

CUES = ("rabbia", "paura", "gioia")
LABELS = """
slug: kinds
title: Kinds
language: it
labels:
  angry: {values: [0, 1]}
  scared: {values: ["no", "yes"], constraints: [{value: "yes", only_when: {angry: 1}}]}
  cause: {values: [work, home, unseen], absent: none}
  level: {values: [low, mid, high, extreme], ordered: true}
  topics: {kind: set, values: [anger, fear, joy, unseen]}
  votes: {kind: distribution, values: [calm, upset, unseen], columns: [p_calm, p_upset, p_unseen]}
  heat: {kind: number, range: [-10, 30]}
  words: {kind: spans}
"""
TRACKS = {
    "joint": {"label": ["angry", "scared"], "metric": "joint:macro_f1"},
    "mean": {"label": ["angry", "scared"], "metric": "mean:macro_f1"},
    "mixed": {"label": ["angry", "scared", "topics"], "metric": "mean:micro_f1"},
    "absent": {"label": "cause", "metric": "accuracy"},
    "ordered": {"label": "level", "metric": "mae"},
    "classes": {"label": "level", "metric": "macro_f1", "classes": ["high", "extreme"]},
    "set": {"label": "topics", "metric": "samples_f1"},
    "distribution": {"label": "votes", "metric": "js_distance"},
    "number": {"label": "heat", "metric": "mae"},
    "spans": {"label": "words"},
    "explained": {"label": ["angry", "words"], "metric": "exact_match"},
}


def _texts(topics, rng, cued):
    words = ([*rng.choice(FILLERS, 4), *np.array(CUES)[row & (rng.random(3) < cued)]] for row in topics)
    return [" ".join(rng.permutation(row)) for row in words]


def write_kinds_task(folder, train=240, test=120, cued=1.0):
    """Posts of one thread have the same topics, and a text shows each topic with the chance `cued`."""
    rng = np.random.default_rng(0)
    threads = rng.integers(40, size=train + test)
    topics = (rng.random((40, 3)) < [0.4, 0.45, 0.3])[threads]
    anger, fear, joy = topics.T
    texts, upset = _texts(topics, rng, cued), 0.5 * anger + 0.25 * fear
    table = pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(len(topics))],
            "text": texts,
            "angry": anger.astype(int),
            "scared": np.where(anger & fear, "yes", "no"),
            "cause": np.where(anger, np.where(fear, "work", "home"), "none"),
            "level": np.array(["low", "mid", "high", "extreme"])[2 * anger + (fear & joy)],
            "topics": [json.dumps(np.array(["anger", "fear", "joy"])[row].tolist()) for row in topics],
            "p_calm": 1 - upset,
            "p_upset": upset,
            "p_unseen": 0,
            "heat": 20 * anger + 10 * fear - 10 * joy,
            "words": [[[at, at + 6]] if (at := text.find(CUES[0])) >= 0 else [] for text in texts],
        }
    )
    table[:train].to_csv(folder / "train.csv", index=False)
    table[train:][["id", "text"]].to_csv(folder / "test.csv", index=False)
    table[train:].drop(columns="text").to_csv(folder / "gold.csv", index=False)
    table[["id"]].assign(thread=threads + 1).to_csv(folder / "context.csv", index=False)
    shared = {
        "train": "train.csv",
        "external_data": True,
        "context": {"posts": ["context.csv"], "groups": ["thread"]},
        "splits": {"test": {"items": "test.csv", "gold": "gold.csv"}},
    }
    tracks = {name: {"title": name, **track, **shared} for name, track in TRACKS.items()}
    (folder / "task.yaml").write_text(f"{LABELS}tracks: {json.dumps(tracks)}\n")
    return folder
