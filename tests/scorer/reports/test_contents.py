"""What the tables and records of a score and of a comparison say, cell by cell. The runs are synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer.reports.comparison import Comparison, compare_answers
from giuria_scorer.reports.score import score_answers
from giuria_scorer.reports.standings import Pair, RunResult
from tests.scorer.synthetic_runs import confused

COMPARISON = Comparison(
    "mcc",
    1200,
    "signature",
    (
        RunResult("a", 1, 0.75, (0.625, 0.8125), (1, 2), True),
        RunResult("base", None, 0.5, (0.375, 0.5625), None, False),
        RunResult("b", 2, 0.25, (0.125, 0.3125), (2, 2), False),
    ),
    (Pair("a", "base", 0.25, 0.001, 0.05), Pair("a", "b", 0.5, 0.00099, 0.0494)),
)


def texts(table):
    """The header and rows, with marks, and with an asterisk before bold text."""
    rows = [row for section in table.cells() for row in section]
    cells = [["*" * cell.bold + cell.text + cell.mark for cell in row] for row in rows]
    return [" | ".join(row) for row in ([column.title for column in table.columns], *cells)]


@pytest.fixture
def sliced():
    """A gold of 7 `no` and 3 `yes`, whose first four items are the slice `x`, and a run."""
    gold, run = confused([[5, 2], [1, 2]], ["no", "yes"])
    gold.columns["part"] = ["x"] * 4 + [""] * 6
    return gold, run


def test_a_scores_tables(sliced):
    score = replace(score_answers(*sliced, "f1:yes", ["part"]), interval=(0.25, 0.875))
    summary, classes, slices = score.tables()
    assert texts(summary) == [
        "F1 of class yes | 95% interval | Macro-F1 | Accuracy | Items",
        "0.571429 | [0.250000, 0.875000] | 0.670330 | 0.700000 | 10",
    ]
    assert texts(classes) == [
        "Gold label | Precision | Recall | F1 | Support | no | yes",
        "no | 0.8333 | 0.7143 | 0.7692 | 7 | *5 | 2",
        "yes | 0.5000 | 0.6667 | 0.5714 | 3 | 1 | *2",
    ]
    assert sorted(texts(slices)) == [
        "(blank) | 0.5714 | 0.4857 | 0.5000 | 6 | 3 | 3",
        "part | F1 of class yes | Macro-F1 | Accuracy | Items | no | yes",
        "x | – | – | 1.0000 | 4 | 4 | 0",
    ]
    assert (classes.caption, slices.caption) == ("", "A slice that lacks a class has no macro-F1.")
    for table in (classes, slices):
        assert [column.numeric for column in table.columns] == [False] + [True] * 6


def test_a_scores_records(sliced):
    score = replace(score_answers(*sliced, "accuracy", ["part"]), interval=(0.25, 0.875))
    values = {"/".join(row[:4]): row[4] for row in score.records()[1]}
    expected = {
        "///accuracy": 0.7,
        "///items": 10,
        "///low": 0.25,
        "///high": 0.875,
        "//yes/precision": 0.5,
        "//no/predicted:yes": 2,
        "//yes/predicted:no": 1,
        "part/x//accuracy": 1,
        "part/x//macro_f1": None,
        "part///items": 6,
        "part/x/no/support": 4,
    }
    assert {key: values[key] for key in expected} == expected


@pytest.mark.parametrize(("classes", "columns"), [(20, 25), (21, 5)])
def test_the_confusion_matrix_is_printed_for_up_to_20_classes(classes, columns):
    table = score_answers(*confused(np.eye(classes, dtype=int), list(map(str, range(classes))))).tables()[1]
    assert (len(table.columns), "JSON" in table.caption) == (columns, classes > 20)


def test_a_score_and_a_comparison_have_the_same_interval_by_default():
    gold, run = confused([[250, 40], [33, 90]], "ab")
    score, comparison = score_answers(gold, run).with_interval(), compare_answers(gold, {"run": run})
    assert score.interval == comparison.runs[0].interval
    assert score.signature.endswith("|items:413|bootstrap:2|resamples:10000|seed:0")
    assert comparison.signature == f"{score.signature}|adjustment:max-T"


def test_a_comparisons_ranking_and_pairs():
    [ranking], [pairs] = COMPARISON.tables(), COMPARISON.pairwise().tables()
    assert texts(ranking) == [
        "Rank | Run | MCC | 95% interval | Rank range",
        "1 | a | *0.7500† | [0.6250, 0.8125] | 1–2",
        "2 | b | 0.2500 | [0.1250, 0.3125] | 2",
        "– | base | 0.5000 | [0.3750, 0.5625] | –",
    ]
    assert "† Not significantly different from the best run" in ranking.caption
    assert "Lower is better" not in ranking.caption
    assert texts(pairs)[1:] == ["a | base | 0.2500 | 0.001 | 0.050", "a | b | 0.5000 | <0.001 | *0.049‡"]
    assert [column.numeric for column in pairs.columns] == [False, False, True, True, True]
    assert COMPARISON.records()[1][:2] == [
        (1, "a", 0.75, 0.625, 0.8125, 1, 2, True),
        (None, "base", 0.5, 0.375, 0.5625, None, None, False),
    ]


def test_a_pair_can_be_asked_for_in_either_order():
    assert COMPARISON.pair("a", "b") == Pair("a", "b", 0.5, 0.00099, 0.0494)
    assert COMPARISON.pair("b", "a") == Pair("b", "a", -0.5, 0.00099, 0.0494)
    for unknown in (("a", "a"), ("a", "c")):
        with pytest.raises(KeyError):
            COMPARISON.pair(*unknown)


def test_slices_of_a_comparison_fall_back_on_accuracy_and_turn_for_many_runs(sliced):
    gold, run = sliced
    runs = {"run": run, "perfect": gold.answers}
    table = compare_answers(gold, runs, resamples=20, by=["part"]).tables()[1]
    assert sorted(texts(table)) == [
        "(blank) | Macro-F1 | 6 | 1.0000 | 0.4857",
        "part | Measure | Items | perfect | run",
        "x | Accuracy | 4 | 1.0000 | 1.0000",
    ]
    assert [column.numeric for column in table.columns] == [False] + [True] * 4
    turned = compare_answers(gold, runs | {"wrong": 1 - gold.answers}, resamples=20, by=["part"]).tables()[1]
    assert [row.split(" | ")[0] for row in texts(turned)] == [
        "part",
        "Measure",
        "Items",
        "perfect",
        "run",
        "wrong",
    ]


def test_among_equal_scores_ranked_runs_come_first_and_then_names_decide(sliced):
    gold, run = sliced
    comparison = compare_answers(gold, dict.fromkeys("cab", run), resamples=20, unranked=["a"])
    assert [(result.name, result.rank) for result in comparison.runs] == [("b", 1), ("c", 1), ("a", None)]


@pytest.mark.parametrize("resamples", [19, 1_000_001])
def test_too_few_or_too_many_resamples_are_refused(sliced, resamples):
    with pytest.raises(Refusal, match="from 20 to 1000000"):
        compare_answers(sliced[0], {}, resamples=resamples)


def test_a_gold_without_scored_items_cannot_rank(sliced):
    gold, run = sliced
    gold.scored[:] = False
    with pytest.raises(Refusal, match="no item to score"):
        compare_answers(gold, {"run": run})


def test_slices_with_every_class_need_no_caption(sliced):
    gold, run = sliced
    gold.columns["part"] = ["x", "y"] * 5
    assert score_answers(gold, run, by=["part"]).tables()[2].caption == ""
