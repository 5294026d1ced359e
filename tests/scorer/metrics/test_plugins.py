"""Organisers' own metrics, starting with the example in docs/plugins.md, which pip installs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.populations import synthetic_gold
from giuria_data_schema.errors import Refusal
from giuria_data_schema.kinds import LabelKind, make_kind
from giuria_data_schema.kinds.joint import JointKind
from giuria_scorer.metrics import (
    MetricFailure,
    check_metric,
    declared_metric,
    find_metric,
    gold_problems,
    metric_title,
    plugin_loading,
    plugin_names,
    plugin_records,
    remember_plugins,
)
from giuria_scorer.metrics.plugins import item_metric
from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.stats.slices import group_scores
from giuria_scorer.stats.tally import tally_run

KIND = LabelKind(("calm", "hate"))
# Of 30 hateful posts the run misses 6, and among 70 calm ones it raises 7 false alarms.
GOLD, RUN = np.repeat([[1, 1, 0, 0], [1, 0, 0, 1]], [24, 6, 63, 7], axis=1)
COST, BALANCED = (5 * 6 + 7) / 100, (24 / 30 + 63 / 70) / 2
IMPORTS = """\
import sys
from giuria_scorer.metrics import Metric, label
from giuria_scorer.metrics.plugins import item_metric, weighted_metric
"""


@pytest.fixture(autouse=True)
def restart():
    plugin_loading.forget()
    yield
    plugin_loading.forget()


@pytest.fixture(scope="module")
def documented_site(tmp_path_factory):
    """The folder into which pip has installed the documented example."""
    source, site = tmp_path_factory.mktemp("my-metrics"), tmp_path_factory.mktemp("site")
    page = (Path(__file__).parents[3] / "docs/plugins.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"(?s)```\w+\n# (\S+)\n(.*?)```", page):
        (source / name).write_text(content, encoding="utf-8")
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, source], check=True
    )
    return site


@pytest.fixture
def documented(documented_site, monkeypatch):
    monkeypatch.syspath_prepend(documented_site)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that installs a module whose attribute `metric` is a plug-in."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(code, name="own", package="own_metrics"):
        monkeypatch.delitem(sys.modules, package, raising=False)
        (tmp_path / f"{package}.py").write_text(IMPORTS + code)
        (info := tmp_path / f"{package}-2.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 2\n")
        (info / "entry_points.txt").write_text(f"[giuria.metrics]\n{name} = {package}:metric\n")

    yield install
    sys.modules.pop("own_metrics", None)


def score(name, kind=KIND, gold=GOLD, run=RUN):
    return tally_run(synthetic_gold(gold, kind), run).score(find_metric(name, kind))


def test_the_command_scores_with_the_documented_example_and_signs_its_version(documented_site, tmp_path):
    for name, answers in (("gold", GOLD), ("run", RUN)):
        rows = (f"{at},{cell}\n" for at, cell in enumerate(KIND.cells(answers)))
        (tmp_path / f"{name}.csv").write_text("id,label\n" + "".join(rows))
    path = os.pathsep.join([str(documented_site), *filter(None, sys.path)])
    arguments = ["score", "gold.csv", "run.csv", "--metric", "cost", "--format", "json"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "giuria_scorer", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
    )
    assert json.loads(printed)["score"] == pytest.approx(COST)
    assert "my-metrics-1.0" in json.loads(printed)["signature"]


@pytest.mark.usefixtures("documented")
def test_plugins_rank_in_their_direction_with_a_built_in_metrics_intervals_and_tests():
    gold, runs = synthetic_gold(GOLD, KIND), {"fair": RUN, "blind": GOLD * 0}
    by_cost, own, built_in = (
        compare_answers(gold, runs, name, resamples=100) for name in ("cost", "balanced", "macro_recall")
    )
    assert [(run.name, run.score) for run in by_cost.runs] == [("fair", pytest.approx(COST)), ("blind", 1.5)]
    assert (own.runs[0].score, own.runs[0].interval) == (
        pytest.approx(BALANCED),
        pytest.approx(built_in.runs[0].interval),
    )
    assert own.pair("fair", "blind").p == built_in.pair("fair", "blind").p
    assert [find_metric(name, KIND).slow for name in ("cost", "balanced")] == [False, True]


@pytest.mark.usefixtures("documented")
def test_a_plugin_serves_its_own_kinds_and_several_labels_of_them():
    kind = JointKind(parts={"a": KIND, "b": KIND})
    gold, run = kind.join([GOLD, GOLD]), kind.join([RUN, GOLD])
    assert score("mean:cost", kind, gold, run) == pytest.approx(COST / 2)
    assert score("mean:balanced", kind, gold, run) == pytest.approx((BALANCED + 1) / 2)
    assert score("joint:cost", kind, gold, run) == pytest.approx(0.13)
    assert find_metric("mean:cost", kind).version == "my-metrics-1.0"
    assert (plugin_names(KIND), plugin_names(make_kind("number"))) == (["balanced", "cost"], [])
    with pytest.raises(Refusal, match="does not suit"):
        check_metric("cost", make_kind("number"))


def test_a_missing_plugin_keeps_its_title_and_direction_and_scores_nothing(documented_site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(documented_site)
        stored = json.dumps(plugin_records(["macro_f1", "mean:cost"]))
    plugin_loading.forget()
    with pytest.raises(Refusal, match="no metric called cost"):
        check_metric("cost", KIND)
    remember_plugins(json.loads(stored))
    check_metric("cost", KIND)
    assert (metric_title("mean:cost"), declared_metric("cost").higher_is_better) == ("Mean Cost", False)
    with pytest.raises(MetricFailure, match=r"not installed. Install my-metrics-1\.0"):
        score("cost")
    assert [problem.code for problem in gold_problems("cost", KIND, GOLD)] == ["metric-missing"]


def item(body, options=""):
    return f'metric = item_metric("Own", kinds=["label"]{options})(lambda gold, run: {body})'


def whole(body):
    return f'metric = weighted_metric("Own", kinds=["label"])(lambda gold, run, weights: {body})'


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import not_installed", r"raised ModuleNotFoundError \(own_metrics.py:4\)"),
        ("def broken(:", "raised SyntaxError"),
        ("", "raised AttributeError"),
        ("metric = len", "not made with item_metric"),
        ('metric = item_metric("Own", kinds="label")(max)', "raised ValueError"),
        (item("{}[gold]"), r"raised KeyError \(own_metrics.py:4\)"),
        (item("sys.exit(0)"), "raised SystemExit"),
        (item("float('nan') if gold != run else 1"), "finite number"),
        (item("None"), "finite number"),
        (item("'0.5'"), "finite number"),
        (item("2", ", bounds=(0, 1)"), "outside its declared bounds"),
        (whole("float('inf')"), "finite number"),
        (whole("weights"), "finite number"),
        (whole("1 / 0"), "raised ZeroDivisionError"),
        ('metric = Metric("", "Own", label.class_counts, label.f1)', "finite number"),
    ],
)
def test_a_broken_plugin_gives_an_error_that_quotes_no_gold(install, code, reason):
    install(code)
    with pytest.raises(MetricFailure, match=f"The plug-in metric own failed.*{reason}") as caught:
        score("own")
    assert not re.search("calm|hate", str(caught.value))


def test_a_plugin_that_is_undefined_on_a_slice_leaves_that_slice_without_a_score(install):
    install(whole("1 / gold.count('hate')"))
    assert group_scores(synthetic_gold(GOLD, KIND), RUN, find_metric("own", KIND), GOLD, 3) == [
        None,
        0.5,
        None,
    ]


def test_a_plugin_cannot_replace_a_built_in_metric(install):
    install(item("1"), name="accuracy")
    install(item("1"), name="pearson", package="other_metrics")
    assert (score("accuracy"), plugin_names(KIND)) == (0.87, [])
    with pytest.raises(Refusal, match="does not suit"):
        score("pearson")


def test_two_plugins_of_one_name_are_refused(install):
    install(item("1"))
    install(item("0"), package="other_metrics")
    with pytest.raises(MetricFailure, match="other_metrics-2, own_metrics-2"):
        score("own")


def test_built_in_metrics_never_look_for_plugins(monkeypatch):
    monkeypatch.setattr(plugin_loading, "entry_points", lambda **_: pytest.fail("scanned"))
    check_metric("mean:spearman", JointKind(parts={"a": make_kind("number"), "b": make_kind("number")}))
    assert (score("accuracy"), metric_title("joint:f1:a")) == (0.87, "Joint F1 of class a")
    assert plugin_records(["auc", "mean:mae"]) == []


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("label", "b", "b"),
        ("set", "b|a", frozenset("ab")),
        ("distribution", "0.25", {"a": 0.75, "b": 0.25}),
        ("number", "2,5", 2.5),
        ("spans", '[[1, 4, "b"]]', ((1, 4, "b"),)),
        ("tags", '["O", "B-b", "I-b"]', ((1, 3, "b"),)),
    ],
)
def test_a_function_gets_answers_as_the_docs_describe_them(name, cell, expected):
    kind = make_kind(name, "" if name == "number" else "ab")
    answers, joint = kind.answers([cell])[0], JointKind(parts={"part": kind})
    assert item_metric("", kinds=[name])(lambda gold, run: run == expected).score(kind, answers, answers) == 1
    together = item_metric("", kinds=["joint"])(lambda gold, run: gold == {"part": expected})
    assert together.score(joint, joint.join([answers]), joint.join([answers])) == 1
