"""Fitting and labelling beside scikit-learn's own vectorisers, with the same features, as whole processes."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline, make_union

from benchmarks.harness import GIURIA, Row, side_by_side, time_process
from giuria_baselines.linear import TunedLinear
from giuria_baselines.ngrams import Ngrams
from giuria_baselines.storage import save_model

SCRIPT = (sys.executable, Path(__file__).parent / "peers" / "sklearn_model.py")
PEER = "scikit-learn's vectorisers"
VOCABULARY = 300_000


def tweets(count: int, seed: int, classes: int = 2) -> pd.DataFrame:
    """Synthetic tweets. Ours gains from repeated words, so these repeat no more than real ones do.

    As in IronITA's tweets, 4,000 of them have 18 words each, of which nearly one in three is distinct.
    """
    rng = np.random.default_rng(0)
    syllables = np.array(
        [first + vowel for first in [*"bcdfglmnprstvz", "ch", "st", "tr"] for vowel in "aeiou"]
    )
    lengths = np.clip(np.log10(np.arange(VOCABULARY) + 10) + rng.normal(0, 0.8, VOCABULARY), 1, 7).astype(int)
    parts = rng.choice(syllables, (VOCABULARY, 7)).tolist()
    words = np.array(["".join(row[:length]) for row, length in zip(parts, lengths, strict=True)], object)
    leaning, frequency = rng.normal(size=VOCABULARY), np.arange(2, VOCABULARY + 2) ** -1.05

    rng = np.random.default_rng(seed)
    drawn = rng.choice(VOCABULARY, (count, 30), p=frequency / frequency.sum())
    used = np.arange(30) < rng.integers(6, 30, (count, 1))
    spelled = words[drawn] + rng.choice(
        np.array(["", ",", ".", "!"], object), drawn.shape, p=[0.88, 0.05, 0.05, 0.02]
    )
    links = [
        f" https://t.co/{number:x}" * (number % 4 == 0)
        for number in rng.integers(1 << 40, size=count).tolist()
    ]
    texts = [" ".join(row[kept]) + link for row, kept, link in zip(spelled, used, links, strict=True)]
    if classes > 2:
        leanings = (np.random.default_rng(code).normal(size=VOCABULARY) for code in range(1, classes + 1))
        tones = np.array([(own[drawn] * used).sum(axis=1) + rng.normal(0, 2, count) for own in leanings]).T
        labels = ((tones - tones.mean(axis=0)) / tones.std(axis=0)).argmax(axis=1)
        return pd.DataFrame({"id": range(count), "text": texts, "label": labels})
    tone = (leaning[drawn] * used).sum(axis=1) + rng.normal(0, 2, count)
    return pd.DataFrame({"id": range(count), "text": texts, "label": (tone > np.median(tone)).astype(int)})


def run(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for count in (1_000,) if quick else (9_000, 90_000):
            yield fit(folder, count)
        for classes in (10,) if quick else (2, 10, 30, 100):
            yield tuned(folder, 500 if quick else 5_000, classes)
        yield label(folder, *((1_000, 5_000) if quick else (9_000, 200_000)))


def fit(folder: Path, count: int) -> Row:
    train = folder / "train.csv"
    tweets(count, seed=1).to_csv(train, index=False)
    repeat = 3 if count == 9_000 else 1
    ours, peer = (
        time_process([*SCRIPT, "fit", side, train], repeat=repeat) for side in ("giuria", "sklearn")
    )
    if ours.output != peer.output:
        raise RuntimeError(f"The two sides found {ours.output} and {peer.output} features.")
    work = f"Fit TF-IDF and one SVM, {count:,} tweets"
    return side_by_side(work, ours, peer, peer_name=PEER, target=2, note=f"{int(ours.output):,} features")


def tuned(folder: Path, count: int, classes: int) -> Row:
    """The svm baseline, with all its cross-validation, beside one untuned fit."""
    train = folder / "train.csv"
    tweets(count, seed=1, classes=classes).to_csv(train, index=False)
    ours, peer = (time_process([*SCRIPT, *work, train]) for work in (["svm"], ["fit", "sklearn"]))
    work = f"Train and tune svm, {count:,} tweets of {classes} classes"
    return side_by_side(work, ours, peer, peer_name="Plain scikit-learn, which tunes nothing", target=1 / 3)


def label(folder: Path, trained_on: int, count: int) -> Row:
    train, posts, out = folder / "train.csv", folder / "posts.csv", folder / "labelled.csv"
    known = tweets(trained_on, seed=1)
    known.to_csv(train, index=False)
    tweets(count, seed=2).drop(columns="label").to_csv(posts, index=False)
    time_process([*SCRIPT, "fit", "sklearn", train, folder / "peer.joblib"])
    model = make_pipeline(make_union(Ngrams("word", 1, 2), Ngrams("char", 2, 5)), TunedLinear(costs=(1,)))
    save_model(model.fit(known, known["label"].astype(str)), folder / "ours.model")

    ours = time_process([*GIURIA, "label", folder / "ours.model", posts, "--out", out, "--workers", "1"])
    peer = time_process([*SCRIPT, "label", folder / "peer.joblib", posts, folder / "peer.csv"])
    row = side_by_side(
        f"Label {count:,} posts with that model", ours, peer, peer_name=PEER, target=3, note="one core"
    )
    return replace(row, ours=count / ours.seconds, peer=count / peer.seconds, unit="posts/s")
