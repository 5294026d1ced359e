"""What every kind of answer and every metric must do. A new metric is picked up by itself."""

import numpy as np
import pytest

from benchmarks.populations import synthetic_gold
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.writing import csv_text
from giuria_scorer.metrics import METRICS, find_metric, metric_names
from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.reports.score import score_answers
from giuria_scorer.stats.paired import resampled_scores
from giuria_scorer.stats.tally import scored_indices, tally_run

ITEMS = 400


def labels(classes):
    shares = np.arange(1, classes + 1) / np.arange(1, classes + 1).sum()
    return LabelKind(tuple(f"c{at}" for at in range(classes))), lambda rng: rng.choice(
        classes, ITEMS, p=shares
    )


# A new kind needs an example here: an instance, and a function that draws ITEMS synthetic answers.
EXAMPLES = {"3 labels": labels(3), "9 labels": labels(9)}
every_kind = pytest.mark.parametrize(("kind", "draw"), EXAMPLES.values(), ids=EXAMPLES)
every_metric = pytest.mark.parametrize(
    ("kind", "draw", "name"),
    [
        pytest.param(kind, draw, name, id=f"{example}-{name}")
        for example, (kind, draw) in EXAMPLES.items()
        for name in {name.partition(":")[0]: name for name in metric_names(kind)}.values()
    ],
)


def campaign(kind, draw):
    """A gold, and runs that get about 20% and 60% of their answers at random."""
    rng = np.random.default_rng(0)
    gold, runs = synthetic_gold(draw(rng), kind), {}
    for name, share in (("good", 0.2), ("poor", 0.6)):
        runs[name], random = gold.answers.copy(), rng.random(ITEMS) < share
        runs[name][random] = draw(rng)[random]
    return gold, runs


def test_every_kind_has_an_example_and_metrics():
    assert {type(kind) for kind, _ in EXAMPLES.values()} == set(KINDS)
    assert set(METRICS) == {kind.name for kind in KINDS}


@every_kind
def test_answers_survive_storing_and_writing(kind, draw):
    answers = draw(np.random.default_rng(1))
    assert kind.cells(kind.from_bytes(kind.to_bytes(answers))) == kind.cells(answers)
    table = read_table(csv_text(["id", "answer"], enumerate(kind.cells(answers))).encode())
    parsed, problems = kind.parse(table, table.column("answer"))
    assert (kind.cells(parsed), problems) == (kind.cells(answers), [])


@every_kind
def test_a_cell_without_an_answer_is_refused_with_its_line_unless_it_is_not_required(kind, draw):
    first, last = kind.cells(draw(np.random.default_rng(1))[:2])
    table = read_table(csv_text(["id", "answer"], enumerate([first, "", "#!?", last])).encode())
    _, problems = kind.parse(table, table.column("answer"))
    assert sorted(line for problem in problems for line in problem.lines) == [3, 4]
    assert all(problem.fix for problem in problems)
    required = np.array([True, False, False, True])
    answers, problems = kind.parse(table, table.column("answer"), required)
    assert (kind.cells(answers[required]), problems) == ([first, last], [])


def test_labels_that_the_first_release_stored_still_load():
    assert LabelKind(("a", "b", "c")).from_bytes(bytes.fromhex("78016362606060044200001e0005")).tolist() == [
        2,
        0,
        1,
        1,
    ]


@every_metric
def test_the_perfect_run_ranks_first_and_a_worse_run_ranks_lower(kind, draw, name):
    gold, runs = campaign(kind, draw)
    comparison = compare_answers(gold, runs | {"perfect": gold.answers}, name, resamples=200)
    assert [(run.name, run.rank) for run in comparison.runs] == [("perfect", 1), ("good", 2), ("poor", 3)]
    assert [run.rank_interval for run in comparison.runs] == [(1, 1), (2, 2), (3, 3)]
    metric = find_metric(name, kind)
    assert comparison.runs[0].score == pytest.approx(metric.bounds[metric.higher_is_better])
    for run in comparison.runs:
        assert metric.bounds[0] <= run.interval[0] <= run.score <= run.interval[1] <= metric.bounds[1]


@every_metric
def test_the_order_of_rows_moves_no_figure(kind, draw, name):
    gold, runs = campaign(kind, draw)
    order = np.random.default_rng(2).permutation(ITEMS)
    shuffled = synthetic_gold(gold.answers[order], kind), {run: runs[run][order] for run in reversed(runs)}
    first, second = (compare_answers(*given, name, resamples=200) for given in ((gold, runs), shuffled))
    assert (first.runs, first.pairs) == (second.runs, second.pairs)


@every_metric
def test_identical_runs_tie(kind, draw, name):
    gold, runs = campaign(kind, draw)
    comparison = compare_answers(gold, runs | {"copy": runs["poor"].copy()}, name, resamples=200)
    pair, (_, copy, poor) = comparison.pair("copy", "poor"), comparison.runs
    assert (pair.difference, pair.p, pair.p_adjusted) == (0, 1, 1)
    assert (copy.rank, poor.rank, copy.interval) == (2, 2, poor.interval)


@every_metric
def test_an_item_that_is_not_scored_is_as_if_absent(kind, draw, name):
    gold, runs = campaign(kind, draw)
    rest = synthetic_gold(gold.answers[70:], kind), {run: answers[70:] for run, answers in runs.items()}
    gold.scored[:70] = False
    assert compare_answers(gold, runs, name, resamples=200) == compare_answers(*rest, name, resamples=200)
    assert score_answers(gold, runs["poor"], name) == score_answers(rest[0], rest[1]["poor"], name)


@every_metric
def test_slices_score_as_their_items_alone_and_add_up_to_the_whole(kind, draw, name):
    gold, runs = campaign(kind, draw)
    metric, run, in_first = find_metric(name, kind), runs["poor"], np.arange(ITEMS) % 5 < 2
    gold.columns["part"] = ["first" if first else "second" for first in in_first]
    slices = score_answers(gold, run, name, ["part"]).slices["part"]
    totals = []
    for part, rows in (("first", in_first), ("second", ~in_first)):
        tally = tally_run(synthetic_gold(gold.answers[rows], kind), run[rows])
        assert (slices[part].items, slices[part].score) == (rows.sum(), pytest.approx(tally.score(metric)))
        totals.append(tally.statistics(metric).totals(tally.counts))
    assert metric.value(sum(totals)) == pytest.approx(tally_run(gold, run).score(metric))


@every_metric
def test_a_value_is_the_same_in_a_batch_and_at_any_scale(kind, draw, name):
    gold, runs = campaign(kind, draw)
    metric, weights = find_metric(name, kind), np.random.default_rng(3).poisson(1, (6, ITEMS))
    statistics = metric.statistics(kind, gold.answers, runs["poor"])
    batch = (statistics.matrix() @ weights.T).reshape(-1, 2, 3) * 1e7
    assert metric.value(batch).ravel() == pytest.approx(
        [metric.value(statistics.totals(row)) for row in weights]
    )


@every_metric
def test_a_paired_resample_scores_each_run_on_the_same_weighted_items(kind, draw, name, monkeypatch):
    gold, runs = campaign(kind, draw)
    metric, (distinct, indices) = find_metric(name, kind), scored_indices(gold, *runs.values())
    groups = np.unique(np.transpose(indices), axis=0)
    weights = np.random.default_rng(4).poisson(2, (len(groups), 5))
    monkeypatch.setattr("giuria_scorer.stats.paired.resample", lambda statistic, *_, **__: statistic(weights))
    tallies = [tally_run(gold, run) for run in runs.values()]
    found = resampled_scores(indices[0], np.array(indices[1:]), tallies, metric, 5, 0)
    for at in (1, 2):
        statistics = metric.statistics(kind, distinct[groups[:, 0]], distinct[groups[:, at]])
        assert found[at - 1] == pytest.approx(metric.value(statistics.matrix() @ weights))
