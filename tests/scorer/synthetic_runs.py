"""Small synthetic gold, runs and task packages."""

import json

import numpy as np
from click.testing import CliRunner

from benchmarks.populations import synthetic_gold
from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.kinds import LabelKind
from giuria_scorer.cli import main

TASK = """\
format: 1
slug: toy
title: Toy & co
language: it
timezone: Europe/Rome
labels:
  hs: {values: [0, 1]}
  stereotype: {values: ["no", "yes"]}
tracks:
  textual:
    title: Task A, textual
    label: hs
    splits:
      test: {items: data/test.csv, gold: gold/test.csv, where: {set: politics}, slices: [topic]}
  contextual:
    title: Task A, contextual
    label: hs
    splits:
      test: {items: data/test.csv, gold: gold/test.csv, where: {set: politics}}
  religious:
    title: Task B, 100% religious
    label: hs
    splits:
      test: {items: data/test.csv, gold: gold/test.csv, where: {set: religion}, exclude: ["r0"]}
  stereotype:
    title: Stereotypes
    label: stereotype
    metric: accuracy
    splits:
      test: {items: data/test.csv, gold: gold/test.csv, where: {set: politics}}
phases:
  evaluation: {split: test}
"""
ITEMS = 60


def giuria(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def giuria_json(*arguments):
    result = giuria(*arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def labels_csv(labels, prefix="", column="label"):
    return f"id,{column}\n" + "".join(f"{prefix}{at},{label}\n" for at, label in enumerate(labels))


def gold_of(labels):
    return read_gold(labels_csv(labels).encode())


def confused(counts, labels):
    """A gold over the declared labels and a run, which have this confusion matrix."""
    gold, run = np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), len(labels))
    return synthetic_gold(gold, LabelKind(tuple(labels))), run


def noisy(gold, error_rate, rng, classes=2):
    wrong = (gold + rng.integers(1, classes, len(gold))) % classes
    return np.where(rng.random(len(gold)) < error_rate, wrong, gold).astype(np.int8)


def hs_labels(errors=0):
    """The toy task's gold, with its first labels turned over."""
    return [int((at % 3 == 0) != (at < errors)) for at in range(ITEMS)]


def write_task(folder):
    rows = [
        (f"{name[0]}{at},testo {name} {at},{name}", f"{hs},{'yes' if at % 2 else 'no'},t{at % 2},s{hs}")
        for name in ("politics", "religion")
        for at, hs in enumerate(hs_labels())
    ]
    for part in ("data", "gold"):
        (folder / part).mkdir(parents=True)
    (folder / "task.yaml").write_text(TASK)
    (folder / "data/test.csv").write_text("id,text,set\n" + "".join(f"{item}\n" for item, _ in rows))
    (folder / "gold/test.csv").write_text(
        "id,text,set,hs,stereotype,topic,source\n" + "".join(f"{item},{gold}\n" for item, gold in rows)
    )
    return folder
