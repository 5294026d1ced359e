import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from giuria_scorer.reports.comparison import compare_answers
from giuria_scorer.reports.results import Results, track_results
from giuria_scorer.reports.score import score_answers
from tests.scorer.synthetic_runs import confused, gold_of, noisy

NAMES = [
    "a_b & 50%",
    'Università, "Città"',
    "=1+1",
    "<b>bold</b> | *x*",
    r"\input{none} $#^~",
    "[1] Łódź β 中文 🙂",
    "two\nlines\x1b[2J",
    "__proto__",
]


def comparison_of(names, items=200):
    rng = np.random.default_rng(0)
    gold = gold_of(rng.integers(2, size=items))
    runs = {name: noisy(gold.answers, 0.05 + 0.5 * at / len(names), rng) for at, name in enumerate(names)}
    return compare_answers(gold, runs, resamples=100, unranked=names[-1:])


@pytest.fixture(scope="module")
def reports():
    comparison = comparison_of(NAMES)
    runs = [(name, name, 0.5 + at / 100, at > 0) for at, name in enumerate(NAMES)]
    return {
        "ranking": comparison,
        "pairs": comparison.pairwise(),
        "score": score_answers(*confused(np.arange(64).reshape(8, 8), NAMES), "mcc").with_interval(
            resamples=100
        ),
        "results": Results(
            {"a": track_results(NAMES[0], "macro_f1", runs), "b": track_results("B", "mcc", [])}
        ),
    }


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_the_names(reports, tmp_path):
    long = comparison_of([f"run_{at}" for at in range(70)])
    tables = "\\clearpage\n".join(report.render("latex") for report in [*reports.values(), long])
    assert r"a\_b \& 50\%" in tables
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}{tables}\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Float too large" not in done.stdout


def test_csv_gives_back_names_and_unrounded_scores(reports):
    rows = list(csv.DictReader(io.StringIO(reports["ranking"].render("csv"))))
    assert {row["name"] for row in rows} == {*NAMES, "'=1+1"} - {"=1+1"}
    assert [float(row["score"]) for row in rows] == [run.score for run in reports["ranking"].runs]


def test_markdown_keeps_names_as_text(reports):
    for report in reports.values():
        page = MarkdownIt().enable("table").render(report.render("markdown"))
        assert "&lt;b&gt;bold&lt;/b&gt; | *x*</td>" in page
        assert "<b>" not in page


def test_names_cannot_drive_the_terminal(reports):
    assert all("two lines [2J" in str(report) and "\x1b" not in str(report) for report in reports.values())


@pytest.mark.parametrize("report", ["ranking", "pairs", "score"])
def test_figures_keep_names_as_text(reports, report):
    svg = ElementTree.fromstring(reports[report].file_bytes("figure.svg"))
    assert {text.text for text in svg.iterfind(".//{*}text")} > set(NAMES) - {NAMES[-2]}


def test_the_extension_picks_the_format(reports, tmp_path):
    for name, start in {"a.PNG": b"\x89PNG", "a.pdf": b"%PDF", "a.json": b"{", "a.tex": b"% Needs"}.items():
        reports["ranking"].save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("runs", [0, 1, 200])
def test_figures_of_any_number_of_runs_stay_small(runs):
    comparison = comparison_of([f"run {at}" for at in range(runs)])
    for report in (comparison, comparison.pairwise()):
        svg = report.file_bytes("figure.svg")
        assert len(svg) < 1_000_000
        assert float(ElementTree.fromstring(svg).get("width")) > 0


def test_the_results_table_has_the_official_shape_and_figures():
    published = {
        "A": [0.5213, 0.4809],
        "B": [0.5921],
        "C": [0.6525, 0.6458],
        "D": [0.6461, 0.5401],
        "E": [0.5384, 0.5522],
    }
    runs = [
        (team, f"{team}{at}", score, True) for team in published for at, score in enumerate(published[team])
    ]
    runs.append(("svm", "svm", 0.1, False))
    results = Results({"religious": track_results("XReligiousHate", "macro_f1", runs)})
    lines = [words for line in str(results).splitlines() if (words := line.replace("─", "").split())]
    assert lines[:10] == [
        ["XReligiousHate"],
        ["Team", "Run", "1", "Run", "2"],
        ["C", "0.6525", "0.6458"],
        ["D", "0.6461", "0.5401"],
        ["B", "0.5921", "–"],
        ["E", "0.5384", "0.5522"],
        ["A", "0.5213", "0.4809"],
        ["Mean", "0.5744"],
        ["Std.", "dev.", "0.0624"],
        ["svm", "0.1000", "–"],
    ]
    assert r"Mean & \multicolumn{2}{c}{0.5744}" in results.render("latex")
