"""No name breaks or alters a figure, and no figure uses the machine's fonts."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from giuria_data_schema.tables.writing import csv_text
from giuria_scorer import compare, score
from giuria_scorer.reports.drawing import finish, text_marks
from giuria_scorer.reports.rendering import UNDRAWABLE, render_figure, render_figures
from tests.scorer.synthetic_runs import giuria

JAVASCRIPT = ["constructor", "__proto__", "toString", "hasOwnProperty", "datum.x", "a'b\"c\\", "x}}", "◊0◊"]
OTHER_SCRIPTS = ["Lupi 🚀", "Lupi 🐺", "👩‍🔬", "中文", "日本", "فريق", "टीम", "Ομάδα", "Команда"]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def fonts(pdf):
    return {name.decode() for name in re.findall(rb"/BaseFont\s*/(?:\w+\+)?([A-Za-z]+)", pdf)}


def reports(names):
    """A ranking of runs with these names, its pairs, and the score of a run with these labels."""
    gold = np.repeat(names, 4)

    def file(errors):
        return csv_text(["id", "label"], enumerate([*gold[::-1][:errors], *gold[errors:]])).encode()

    comparison = compare(file(0), {name: file(at) for at, name in enumerate(names)}, resamples=50)
    return comparison, comparison.pairwise(), score(file(0), file(3))


@pytest.mark.parametrize("names", [JAVASCRIPT, OTHER_SCRIPTS])
def test_every_name_is_drawn_in_the_renderers_own_font(names):
    for report in reports(names):
        figures = render_figures(report.chart())
        assert set(texts(figures["svg"])) > set(names)
        assert fonts(figures["pdf"]) == {"LiberationSans"}


def test_every_character_that_is_left_in_a_figure_is_in_that_font():
    drawable = UNDRAWABLE.sub("", "".join(map(chr, range(sys.maxunicode))))
    rows = [{"x": 0, "y": at / 5, "text": drawable[at : at + 60]} for at in range(0, len(drawable), 60)]
    chart = finish([text_marks(rows), text_marks(rows, fontWeight="bold")], 100, 100, "")
    assert fonts(render_figure(chart, "pdf")) == {"LiberationSans"}


def test_a_picture_shows_the_code_points_of_other_characters():
    def picture(text):
        return render_figure(finish([text_marks([{"x": 0, "y": 0, "text": text}])], 10, 10, ""), "png")

    assert picture("a 中文 🚀") == picture("a [U+4E2D 6587] [U+1F680]") != picture("a 中文 🐺")
    assert picture("Citta\u0300") == picture("Città")


def test_long_names_that_differ_only_in_the_middle_stay_apart():
    names = [f"{'a' * 40}{middle}{'z' * 40}" for middle in "12"]
    for report in reports(names):
        assert set(texts(report.file_bytes("figure.svg"))) > set(names)


@pytest.mark.parametrize("command", ["agreement", "layers"])
def test_annotators_layers_and_labels_may_have_any_name(tmp_path, command):
    rng = np.random.default_rng(0)
    labels = ["toString", "🚀"]
    rows = [
        (item, annotator, *rng.choice(labels, 2))
        for item in range(20)
        for annotator in ("__proto__", "valueOf", "中文")[: 3 if command == "agreement" else 1]
    ]
    (tmp_path / "j.csv").write_text(
        csv_text(["id", "annotator", "constructor", "🐺"], rows), encoding="utf-8"
    )
    outputs = ("--out", tmp_path / "j.svg", "--out", tmp_path / "j.pdf")
    result = giuria(command, tmp_path / "j.csv", "--label", "constructor", "--label", "🐺", *outputs)
    assert result.exit_code == 0, result.stderr
    names = ["__proto__", "valueOf", "中文"] if command == "agreement" else labels
    assert set(texts((tmp_path / "j.svg").read_bytes())) > {"constructor", "🐺", *names}
    assert fonts((tmp_path / "j.pdf").read_bytes()) == {"LiberationSans"}
