"""Scores, details, slices and comparisons of each kind, from small synthetic files without a task."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import pearsonr

from giuria_data_schema.errors import Refusal
from giuria_scorer import compare, results_table, score
from giuria_scorer.reports.comparison import Comparison
from giuria_scorer.reports.rendering import render_figure
from tests.scorer.reports.test_contents import texts
from tests.scorer.synthetic_runs import giuria, giuria_json


def table(**columns):
    """A tab-separated file with these columns, after one of ids."""
    rows = ([f"p{at}", *cells] for at, cells in enumerate(zip(*columns.values(), strict=True)))
    return "".join("\t".join(map(str, row)) + "\n" for row in [["id", *columns], *rows]).encode()


def figure_words(result, **options):
    return render_figure(result.chart(**options), "svg").decode()


SETS = table(label=["a|b", "a", "[]", "b", "a"], part="xxyyy"), table(label=["a", "a|b", "[]", "b", "b"])
GOLD_NUMBERS, RUN_NUMBERS = [1, 2, 4, 9, 3.5, 6], [2, 2, 3, 5, 4.5, 8]
NUMBERS = table(label=GOLD_NUMBERS, part="xxxyyy"), table(label=RUN_NUMBERS)


def test_sets_are_scored_by_value_and_a_slice_that_lacks_none_keeps_its_macro_f1():
    result = score(*SETS, kind="set", also="exact_match", by="part")
    summary, values, slices = map(texts, result.tables())
    assert summary == ["Macro-F1 | Exact match | Items", "0.600000 | 0.400000 | 5"]
    assert values[1:] == ["a | 1.0000 | 0.6667 | 0.8000 | 3", "b | 0.3333 | 0.5000 | 0.4000 | 2"]
    assert slices[1:] == ["x | 0.5000 | 0.0000 | 0.6667 | 2", "y | 0.3333 | 0.6667 | 0.5000 | 3"]
    assert result.signature.endswith("|metric:macro_f1|kind:set|labels:a,b|items:5")
    assert "Precision" in figure_words(result)


def test_a_slice_of_sets_that_lacks_a_value_gets_micro_f1_instead():
    gold = table(label=["a|b", "a", "[]", "b", "a"], part="xyyxy")
    lacking = score(gold, SETS[1], kind="set", by="part").slices["part"]["y"]
    assert (lacking.score, lacking.also) == (None, {"micro_f1": pytest.approx(0.4)})
    slices = compare(gold, {"r": SETS[1]}, kind="set", by="part", resamples=20).slices["part"]
    assert [part["metric"] for part in slices.values()] == ["macro_f1", "micro_f1"]
    # Averaged over the one value that it has, the slice lacks nothing.
    assert score(gold, SETS[1], kind="set", by="part", classes="a").slices["part"][
        "y"
    ].score == pytest.approx(2 / 3)


def test_numbers_have_slices_and_say_for_which_metric_lower_is_better():
    result = score(*NUMBERS, kind="number", also=["MAE", "spearman"], by="part")
    assert result.score == pytest.approx(pearsonr(GOLD_NUMBERS, RUN_NUMBERS).statistic)
    late = result.slices["part"]["y"]
    assert late.score == pytest.approx(pearsonr(GOLD_NUMBERS[3:], RUN_NUMBERS[3:]).statistic)
    assert late.also == pytest.approx({"mae": 7 / 3, "spearman": 0.5})
    summary, numbers, _ = result.tables()
    assert summary.caption == "Lower is better for MAE."
    assert texts(numbers)[1:] == [
        f"Gold | 4.2500 | {np.std(GOLD_NUMBERS):.4f}",
        f"Predicted | 4.0833 | {np.std(RUN_NUMBERS):.4f}",
    ]


def test_only_the_scatter_plot_holds_the_golds_numbers_and_it_waits_for_their_release():
    result = score(*NUMBERS, kind="number")
    [scatter] = [detail for detail in result.details if detail.discloses_items]
    assert scatter.points() == sorted(zip(GOLD_NUMBERS, RUN_NUMBERS, [1] * 6, strict=True))
    assert "Oro" in figure_words(result, translate=lambda text: text.replace("Gold", "Oro"))
    assert result.before_release().to_dict() == result.to_dict()
    with pytest.raises(Refusal, match="no figure"):
        result.before_release().chart()


def test_a_constant_run_is_noted_wherever_it_is_scored():
    flat = table(label=[3] * 6)
    runs, options = {"flat": flat, "good": NUMBERS[1]}, {"kind": "number"}
    assert "Note: The run gives every item the same number" in score(NUMBERS[0], flat, **options).render()
    for report in (
        compare(NUMBERS[0], runs, resamples=20, **options),
        results_table(NUMBERS[0], runs, **options),
    ):
        assert [line[:13] for line in report.render().splitlines() if "same number" in line] == [
            "Note on flat:"
        ]
    assert score(NUMBERS[0], flat, metric="mae", **options).notes == ()
    assert figure_words(score(NUMBERS[0], flat, **options))


@pytest.mark.parametrize(
    ("predictions", "sizes"),
    [
        (np.linspace(0, 1, 1000), [100] * 10),
        (np.r_[np.full(900, 0.1), np.linspace(0.5, 1, 100)], [900, 100]),
        (np.r_[np.full(999, 0.1), 0.9], [1000]),
        (np.r_[0.0, np.full(999, 0.5)], [1000]),
        (np.linspace(0, 1, 30), [30]),
    ],
)
def test_calibration_bins_keep_ties_together_and_never_single_out_an_item(predictions, sizes):
    gold = (predictions**2).round(3)
    result = score(table(label=gold), table(label=predictions), kind="distribution")
    value = result.details[0].values["1"]
    assert [one.items for one in value.bins] == sizes
    last = slice(-sizes[-1], None)
    assert value.bins[-1][:2] == pytest.approx((predictions[last].mean(), gold[last].mean()))
    assert (value.gold_mean, value.run_mean) == pytest.approx((gold.mean(), predictions.mean()))
    assert value.mae == pytest.approx(np.abs(gold - predictions).mean())


def test_spans_are_scored_by_type_also_outside_the_averaged_classes():
    gold = table(label=['[[0, 3, "x"], [5, 8, "y"]]', '[[1, 2, "x"]]', "[]"])
    run = table(label=['[[0, 3, "x"], [5, 7, "y"]]', "[]", '[[0, 1, "y"]]'])
    result = score(gold, run, kind="spans", metric="span_f1", classes="x")
    assert result.score == pytest.approx(2 / 3)
    assert texts(result.tables()[1])[1:] == [
        "x | 1.0000 | 0.5000 | 0.6667 | 2",
        "y | 0.0000 | 0.0000 | 0.0000 | 1",
    ]
    assert "|classes:x|" in result.signature


def test_several_labels_are_scored_by_label_and_by_combination():
    gold, run = table(a="001111", b="010011"), table(b="000111", a="011111")
    result = score(gold, run, label=["a", "b"], also="mean:accuracy")
    labels, joint, *own = result.to_dict()["details"]
    assert (result.metric, result.score) == ("exact_match", pytest.approx(4 / 6))
    assert labels["scores"] == {
        "a": {"accuracy": pytest.approx(5 / 6)},
        "b": {"accuracy": pytest.approx(4 / 6)},
    }
    assert joint["confusion"]["a=0, b=1"] == {"a=0, b=0": 0, "a=0, b=1": 0, "a=1, b=0": 1, "a=1, b=1": 0}
    assert [(one["label"], one["confusion"]["0"]["1"]) for one in own] == [("a", 1), ("b", 1)]
    assert ("", "", "b=1", "predicted:0", 1) in result.records()[1]


def test_unreadable_labels_get_a_note_a_column_and_a_signature_of_their_own(tmp_path):
    (gold := tmp_path / "gold.tsv").write_bytes(table(label=["no", "no", "yes", "yes", "yes"]))
    (run := tmp_path / "run.tsv").write_bytes(table(label=["no", "I cannot help", "yes", "yes", "no"]))
    assert giuria("score", gold, run).exit_code == 1
    result = giuria_json("score", gold, run, "--invalid", "wrong", "--class", "yes", "--interval")
    assert (result["score"], result["macro_f1"], result["accuracy"]) == pytest.approx((0.8, 0.8, 0.6))
    assert result["confusion"]["no"] == {"no": 1, "yes": 0, "(unreadable)": 1}
    assert "(1 of 5)" in result["notes"][0]
    assert "|labels:no,yes|classes:yes|invalid:wrong|items:5|" in result["signature"]


def test_a_run_of_one_answer_a_line_needs_match_position(tmp_path):
    (gold := tmp_path / "gold.tsv").write_bytes(NUMBERS[0])
    (run := tmp_path / "run.txt").write_text("\n".join(map(str, RUN_NUMBERS)))
    command = "score", gold, run, "--kind", "number", "--metric", "mae"
    assert giuria(*command).exit_code == 1
    assert giuria_json(*command, "--match", "position")["score"] == pytest.approx(1.5)


def test_a_loss_ranks_lowest_first_with_the_further_metrics_beside_it():
    runs = {"far_1": table(label=[2 * number for number in GOLD_NUMBERS]), "near_1": NUMBERS[1]}
    options = {"kind": "number", "metric": "mae", "also": "pearson"}
    comparison = compare(NUMBERS[0], runs, resamples=50, **options)
    [ranking] = comparison.tables()
    cells = [row.split(" | ") for row in texts(ranking)]
    assert [(row[1], row[-1]) for row in cells] == [
        ("Run", "Pearson's r"),
        ("near_1", f"{pearsonr(GOLD_NUMBERS, RUN_NUMBERS).statistic:.4f}"),
        ("far_1", "1.0000"),
    ]
    assert "Lower is better for MAE." in ranking.caption
    assert "favours run A" in comparison.pairwise().tables()[0].caption
    assert Comparison.from_dict(json.loads(comparison.render("json"))) == comparison

    results = results_table(NUMBERS[0], runs, **options)
    assert [texts(one)[1] for one in results.tables()] == ["near | *1.5000", "far | *1.0000"]
    rows = list(csv.DictReader(results.render("csv").splitlines()))
    assert (rows[1]["team"], float(rows[1]["label run 1 pearson"])) == ("far", pytest.approx(1))


def test_a_metric_of_another_kind_is_refused_with_those_that_fit():
    with pytest.raises(Refusal, match="pearson, spearman"):
        score(*NUMBERS, kind="number", also="jaccard")
    with pytest.raises(TypeError, match="knid"):
        score(*NUMBERS, knid="number")


def test_a_folder_of_runs_may_hold_a_readme_and_a_licence(tmp_path):
    for name, content in (("a.tsv", NUMBERS[1]), ("LICENSE", b"MIT"), ("README.md", b"# Runs")):
        (tmp_path / name).write_bytes(content)
    assert [run.name for run in compare(NUMBERS[0], tmp_path, kind="number", resamples=20).runs] == ["a"]
