"""One declaration of a metric for which lower is better, and everything that must follow it.

The runs are synthetic. Their names sort against their quality, so that no order can come from the names.
"""

import csv
import hashlib
import io
import zipfile

import numpy as np
import pytest

from giuria_baselines.training import run_baseline
from giuria_data_schema.task.loading import load_task
from giuria_scorer import compare, results_table, score
from giuria_scorer.metrics import METRICS, Metric, label
from giuria_scorer.pack.writing import PackRun, write_pack
from giuria_scorer.reports.figures import DIFFERS, TIES_BEST
from tests.scorer.synthetic_runs import giuria, giuria_json, labels_csv

ERROR_RATE = Metric(
    "error_rate",
    "Error rate",
    label.class_counts,
    lambda totals: 1 - label.accuracy(totals),
    higher_is_better=False,
    needs_every_class=False,
)

TASK = """\
format: 1
slug: errors
title: Errors
language: en
labels:
  topic: {values: [common, rare, rarest]}
tracks:
  main:
    title: Main
    label: topic
    metric: %s
    train: [data/train.csv]
    splits:
      test: {items: data/test.csv, gold: gold/test.csv, slices: [half]}
phases:
  evaluation: {split: test}
"""
CLASSES, ITEMS = np.array(["common", "rare", "rarest"]), 400
ERRORS = {"Zeta": 40, "Theta": 42, "Beta": 120, "Alfa": 240}


@pytest.fixture(autouse=True)
def declared(monkeypatch):
    monkeypatch.setitem(METRICS, "label", [*label.METRICS, ERROR_RATE])


def posts(count, rng):
    """Class indices, and texts with a word that names the class only some of the time."""
    classes = rng.choice(3, count, p=[0.75, 0.18, 0.07])
    hints = np.where(rng.random(count) < 0.25, classes, rng.integers(3, size=count))
    return classes, [f"a post with hint{'abc'[hint]} number {rng.integers(10**9)}" for hint in hints]


def write_task(folder, metric):
    rng = np.random.default_rng(0)
    (train_classes, train_texts), (gold, texts) = posts(1500, rng), posts(ITEMS, rng)
    files = {
        "task.yaml": [TASK % metric],
        "data/train.csv": [
            "id,text,topic",
            *(f"t{at},{text},{CLASSES[train_classes[at]]}" for at, text in enumerate(train_texts)),
        ],
        "data/test.csv": ["id,text", *(f"{at},{text}" for at, text in enumerate(texts))],
        "gold/test.csv": [
            "id,topic,half",
            *(f"{at},{CLASSES[gold[at]]},h{at // 200}" for at in range(ITEMS)),
        ],
    }
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n")
    return gold


@pytest.fixture
def campaign(tmp_path):
    """The task's folder, and a folder of runs that each get their first items wrong."""
    gold = write_task(tmp_path / "task", "error_rate")
    (tmp_path / "runs").mkdir()
    for name, errors in ERRORS.items():
        answers = CLASSES[(gold + (np.arange(ITEMS) < errors)) % 3]
        (tmp_path / f"runs/{name}.csv").write_text(labels_csv(answers, column="topic"))
    return tmp_path / "task", tmp_path / "runs"


def chart_rows(chart, field):
    """The first set of a chart's data whose rows have this field."""
    return next(rows for rows in chart.to_dict()["datasets"].values() if rows and field in rows[0])


def test_a_score_has_its_interval_and_slices(campaign):
    task, runs = campaign
    result = giuria_json("score", "--task", task, runs / "Beta.csv", "--interval")
    assert (result["metric"], result["score"]) == ("error_rate", pytest.approx(0.3))
    assert result["interval"] == pytest.approx([0.255, 0.345], abs=0.005)
    assert [part["score"] for part in result["slices"]["half"].values()] == pytest.approx([0.6, 0])
    named = giuria("score", task / "gold/test.csv", runs / "Beta.csv", "--label=topic", "--metric=error_rate")
    assert named.stdout.split()[:2] == ["Error", "rate"]


def test_the_lowest_score_ranks_first(campaign):
    task, runs = campaign
    comparison = compare(runs, task=task, resamples=500)
    assert [(run.name, run.rank, run.rank_interval, run.ties_best) for run in comparison.runs] == [
        ("Zeta", 1, (1, 2), True),
        ("Theta", 2, (1, 2), True),
        ("Beta", 3, (3, 3), False),
        ("Alfa", 4, (4, 4), False),
    ]
    assert comparison.pair("Zeta", "Beta").difference == pytest.approx(-0.2)
    markdown = comparison.render("markdown")
    assert "| 1 | Zeta | **0.1000**† |" in markdown
    assert "Lower is better." in markdown


def test_figures_put_the_lowest_score_first(campaign):
    task, runs = campaign
    comparison = compare(runs, task=task, resamples=500)
    rows = sorted(chart_rows(comparison.chart(), "score"), key=lambda row: row["y"])
    assert [(row["name"], row["kind"]) for row in rows] == [
        ("Zeta", TIES_BEST),
        ("Theta", TIES_BEST),
        ("Beta", DIFFERS),
        ("Alfa", DIFFERS),
    ]
    assert "Lower is better" in comparison.chart().description
    significant = chart_rows(comparison.pairwise().chart(), "dark")
    assert [cell["text"] for cell in significant] == ["-.200", "-.500", "-.195", "-.495", "-.300"]


def test_the_results_table_leads_with_the_lowest_score_in_bold(campaign):
    task, runs = campaign
    markdown = results_table(runs, task=task).render("markdown")
    assert markdown.splitlines()[2:6] == [
        "| Zeta | **0.1000** |",
        "| Theta | 0.1050 |",
        "| Beta | 0.3000 |",
        "| Alfa | 0.6000 |",
    ]
    assert "Lower is better." in markdown


def pack_of(task, runs, path, ranks):
    comparison = compare(runs, task=task)
    packed = []
    for run in reversed(comparison.runs):
        file = (runs / f"{run.name}.csv").read_bytes()
        digest, rank = hashlib.sha256(file).hexdigest(), ranks[run.name]
        packed.append(
            PackRun(
                run.name, "main", run.name, run.name, file, "run.csv", digest, run.score, run.interval, rank
            )
        )
    with path.open("wb") as out:
        write_pack(
            out,
            task=load_task(task),
            phase="evaluation",
            number=1,
            runs=packed,
            teams=[],
            comparisons={"main": comparison},
        )
    return path


def test_a_pack_is_ordered_by_it_and_recomputes(campaign, tmp_path):
    task, runs = campaign
    pack = pack_of(task, runs, tmp_path / "pack.zip", {"Zeta": 1, "Theta": 2, "Beta": 3, "Alfa": 4})
    with zipfile.ZipFile(pack) as archive:
        for table in ("results.csv", "runs.csv", "tracks/main/ranking.csv"):
            rows = csv.DictReader(io.StringIO(archive.read(table).decode("utf-8-sig")))
            assert [row["team"] for row in rows][:4] == list(ERRORS)
    result = giuria_json("recompute", pack, task)
    assert (result["agrees"], result["notes"]) == (True, [])
    assert [(run["run"], run["rank"]) for run in result["tracks"]["main"]][::3] == [("Zeta", 1), ("Alfa", 4)]


def test_a_pack_that_ranks_the_highest_first_disagrees(campaign, tmp_path):
    task, runs = campaign
    pack = pack_of(task, runs, tmp_path / "pack.zip", {"Zeta": 4, "Theta": 3, "Beta": 2, "Alfa": 1})
    result = giuria("recompute", pack, task)
    assert result.exit_code == 1
    assert "The rank of Alfa was published as 1, and is 4." in result.stderr


def test_a_baseline_is_tuned_to_lower_it(tmp_path):
    runs = {}
    for metric in ("error_rate", "accuracy", "macro_f1"):
        write_task(tmp_path / metric, metric)
        runs[metric] = run_baseline("unigrams", load_task(tmp_path / metric), "main")
    errors = {metric: score(run, task=tmp_path / "error_rate").score for metric, run in runs.items()}
    assert runs["error_rate"] == runs["accuracy"]
    assert errors["error_rate"] < 0.3 < errors["macro_f1"]
