"""What every kind of answer and every metric must do. A new metric is picked up by itself."""

import numpy as np
import pytest

from benchmarks.populations import synthetic_gold
from giuria_data_schema.kinds import KIND_NAMES, LabelKind, make_kind
from giuria_data_schema.kinds.joint import JointKind
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.writing import csv_text
from giuria_scorer.metrics import METRICS, MODULES, declared_metric, find_metric, gold_problems, metric_names
from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.reports.score import score_answers
from giuria_scorer.stats.bootstrap import resample
from giuria_scorer.stats.intervals import interval
from giuria_scorer.stats.paired import resampled_scores
from giuria_scorer.stats.tally import scored_indices, tally_indices, tally_run

ITEMS = 400
TEXTS = ["one two three four five six"] * ITEMS


def labels(classes):
    shares = np.arange(1, classes + 1) / np.arange(1, classes + 1).sum()
    return LabelKind(tuple(f"c{at}" for at in range(classes))), lambda rng: rng.choice(
        classes, ITEMS, p=shares
    )


def certain(rng):
    return np.eye(3)[rng.choice(3, ITEMS, p=[0.6, 0.3, 0.1])]


def several(*examples):
    kind = JointKind(parts={f"part{at}": kind for at, (kind, _) in enumerate(examples)})
    return kind, lambda rng: kind.join([draw(rng) for _, draw in examples])


def spans():
    kind = make_kind("spans", ("person", "place"))

    def answer(rng):
        ends = np.sort(rng.choice(20, 2 * rng.integers(3), replace=False)).reshape(-1, 2).tolist()
        return tuple((start, end, int(rng.integers(2))) for start, end in ends)

    return kind, lambda rng: kind.pack([answer(rng) for _ in range(ITEMS)])


def tags():
    kind, shares = make_kind("tags", ("person", "place")), [0.6, 0.2, 0.05, 0.1, 0.05]
    return kind, lambda rng: kind.pack(list(map(tuple, rng.choice(5, (ITEMS, 6), p=shares).tolist())))


HIERARCHY = (("b", "parent"), ("c", "parent"))
NUMBERS = make_kind("number"), lambda rng: rng.gamma(2, size=ITEMS).round(3)
# A new kind needs an example here: an instance, and a function that draws ITEMS synthetic answers.
EXAMPLES = {
    "3 labels": labels(3),
    "9 labels": labels(9),
    "scale": (LabelKind(tuple("abcd"), ordered=True, averaged=("b", "c", "d")), labels(4)[1]),
    "sets": (
        make_kind("set", "abc", parents=HIERARCHY),
        lambda rng: rng.random((ITEMS, 3)) < [0.5, 0.3, 0.2],
    ),
    "large sets": (make_kind("set", "abcdefghi"), lambda rng: rng.random((ITEMS, 9)) < 0.3),
    "shares": (
        make_kind("distribution", "abc", ordered=True, parents=HIERARCHY),
        lambda rng: rng.multinomial(8, [0.5, 0.3, 0.2], ITEMS) / 8,
    ),
    "certainties": (make_kind("distribution", "abc"), certain),
    "numbers": NUMBERS,
    "spans": spans(),
    "tags": tags(),
    "two labels": several(labels(2), labels(3)),
    "two numbers": several(NUMBERS, NUMBERS),
    "spans and tags": several(spans(), tags()),
}
every_kind = pytest.mark.parametrize(("kind", "draw"), EXAMPLES.values(), ids=EXAMPLES)
every_metric = pytest.mark.parametrize(
    ("kind", "draw", "name"),
    [
        pytest.param(kind, draw, name, id=f"{example}-{name}")
        for example, (kind, draw) in EXAMPLES.items()
        for name in {name.partition("f1:")[0]: name for name in metric_names(kind)}.values()
        if not gold_problems(name, kind, draw(np.random.default_rng(0)))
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
    assert {kind.name for kind, _ in EXAMPLES.values()} == set(MODULES) == {*KIND_NAMES, "joint"}


def test_metrics_that_share_a_name_share_their_title_and_direction():
    for metric in (metric for kind in MODULES for metric in METRICS[kind]):
        declared = declared_metric(metric.name + ":a" * metric.per_class)
        assert (declared.title, declared.direction) == (metric.title, metric.direction)


def table_of(columns):
    return read_table(csv_text(["id", *columns], zip(range(ITEMS), *columns.values(), strict=False)).encode())


@every_kind
def test_answers_survive_storing_and_writing(kind, draw):
    answers = draw(np.random.default_rng(1))
    assert kind.equal(kind.from_bytes(kind.to_bytes(answers)), answers).all()
    parsed, problems = kind.read(table_of(kind.write(answers, "answer")), "answer", texts=TEXTS)
    assert (kind.cells(parsed), problems) == (kind.cells(answers), [])


@every_kind
def test_a_cell_without_an_answer_is_refused_with_its_line_unless_it_is_not_required(kind, draw):
    valid = draw(np.random.default_rng(1))[:2]
    table = table_of(
        {name: [first, "", "#!?", last] for name, (first, last) in kind.write(valid, "answer").items()}
    )
    _, problems = kind.read(table, "answer", texts=TEXTS[:4])
    assert {line for problem in problems for line in problem.lines} == {3, 4}
    assert all(problem.fix for problem in problems)
    required = np.array([True, False, False, True])
    answers, problems = kind.read(table, "answer", required, TEXTS[:4])
    assert (kind.cells(answers[required]), problems) == (kind.cells(valid), [])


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
    # The perfect run's cross-entropy is the gold's entropy, and its ICM the gold's information.
    if name != "cross_entropy" and np.isfinite(best := metric.bounds[metric.higher_is_better]):
        assert comparison.runs[0].score == pytest.approx(best)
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
def test_slices_score_as_their_items_alone(kind, draw, name):
    gold, runs = campaign(kind, draw)
    metric, run, in_first = find_metric(name, kind), runs["poor"], np.arange(ITEMS) % 5 < 2
    gold.columns["part"] = ["first" if first else "second" for first in in_first]
    slices = score_answers(gold, run, name, ["part"]).slices["part"]
    for part, rows in (("first", in_first), ("second", ~in_first)):
        alone = metric.score(kind, gold.answers[rows], run[rows])
        assert (slices[part].items, slices[part].score) == (rows.sum(), pytest.approx(alone))


@every_metric
def test_a_weight_counts_as_so_many_items_in_a_batch_and_at_any_scale(kind, draw, name):
    gold, runs = campaign(kind, draw)
    gold, run, weights = gold.answers, runs["poor"], np.random.default_rng(3).poisson(1.0, (ITEMS, 9))
    metric, rows = find_metric(name, kind, gold), np.arange(ITEMS).repeat(weights[:, 0])
    assert metric.score(kind, gold, run, weights[:, 0]) == pytest.approx(
        metric.score(kind, gold[rows], run[rows])
    )
    scorer = metric.scorer(kind, gold, run)
    assert scorer(weights * 1e7) == pytest.approx([scorer(column[:, None] * 1.0)[0] for column in weights.T])


@every_metric
def test_a_paired_resample_scores_each_run_on_the_same_weighted_items(kind, draw, name):
    gold, runs = campaign(kind, draw)
    metric, (distinct, indices) = find_metric(name, kind, gold.answers), scored_indices(gold, *runs.values())
    groups, sizes = np.unique(np.transpose(indices), axis=0, return_counts=True)
    weights = resample(lambda weights: weights, sizes, 20, 7).astype(float)
    tallies = [tally_indices(kind, distinct, indices[0], run) for run in indices[1:]]
    found = resampled_scores(indices[0], np.array(indices[1:]), tallies, find_metric(name, kind), 20, 7)
    for at in (1, 2):
        scorer = metric.scorer(kind, distinct[groups[:, 0]], distinct[groups[:, at]])
        assert found[at - 1] == pytest.approx(scorer(weights), abs=1e-5)


@every_metric
def test_an_interval_does_not_depend_on_the_other_runs(kind, draw, name):
    gold, runs = campaign(kind, draw)
    alone = interval(tally_run(gold, runs["poor"]), find_metric(name, kind), resamples=200)
    assert compare_answers(gold, runs, name, resamples=200).runs[1].interval == pytest.approx(
        alone, abs=1e-12
    )


@every_metric
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("items", [1, 3])
def test_a_tiny_test_set_gives_finite_figures(kind, draw, name, items):
    gold, runs = campaign(kind, draw)
    runs = {"one": runs["poor"][:items], "other": runs["poor"][-items:]}
    comparison = compare_answers(synthetic_gold(gold.answers[:items], kind), runs, name, resamples=50)
    assert np.isfinite([[run.score, *run.interval] for run in comparison.runs]).all()
    assert 0 < comparison.pair("one", "other").p <= 1
