"""A report calls the class what the task, the model or the file calls it."""

import json

import pytest
from click.testing import CliRunner

from giuria_baselines.corpus.reading import read_corpus
from giuria_scorer.cli import main
from tests.baselines.synthetic import write_task


def giuria(*arguments):
    run = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return run.stdout


@pytest.mark.parametrize("out", ["labelled.csv", "labelled.jsonl"])
@pytest.mark.parametrize(
    ("names", "positive", "negative"),
    [("", "irony", "irony = no"), (", names: [literal, ironic]", "ironic", "literal")],
)
def test_a_report_on_a_models_labels_names_that_models_class(
    tmp_path, monkeypatch, out, names, positive, negative
):
    (task := tmp_path / "task").mkdir()
    for file in write_task(task).iterdir():
        file.write_text(file.read_text().replace("hate", "irony").replace('"yes"]', f'"yes"]{names}'))
    monkeypatch.chdir(tmp_path)
    giuria("baseline", "unigrams", "--task", task, "--track", "textual", "--save", "m.model")
    giuria("label", "m.model", task / "test.csv", "--text", "body", "--out", out)
    giuria("explore", out)
    page = (tmp_path / "report.html").read_text()
    assert f"<dt>Share {positive}</dt>" in page
    assert "hateful" not in page.lower()
    for arguments, name in (
        ([out, "--positive", "no"], negative),
        (["--task", task, "--track", "textual"], positive),
    ):
        assert json.loads(giuria("explore", *arguments, "--format", "json"))["positive_name"] == name


@pytest.mark.parametrize(
    ("column", "values", "positive", "name"),
    [
        ("label", "0 1", [], "label = 1"),
        ("prediction", "no yes", [], "prediction = yes"),
        ("HS", "0 1", [], "hateful"),
        ("hs", "0 1", ["0"], "hs = 0"),
        ("irony", "0 1", [], "irony"),
        ("class", "other hateful", [], "hateful"),
        ("label", "joy fear", ["fear", "joy"], "fear or joy"),
        ("stance", "favour against", ["against"], "stance = against"),
    ],
)
def test_a_plain_file_is_about_hate_only_if_it_says_so(column, values, positive, name):
    data = f"text,{column}\n" + "".join(f"ciao,{value}\n" for value in values.split())
    assert read_corpus(data.encode(), label=column, positive=positive).positive_name == name
