"""Gold pasted into a page."""

import pytest

from giuria_data_schema.checks.check import check_task

from ..files import posts, write_task

ROWS = [(id, text, int(label and n % 8 == 0)) for n, (id, text, label) in enumerate(posts(200, seed=2))]


def found(folder, line, rows):
    lines = (line.format(id=id, text=text, label=label) for id, text, label in rows)
    page = "# Data\n\nSome prose, first.\n\n| id | label |\n|---|---|\n" + "\n".join(lines)
    task = write_task(folder, test=ROWS, files={"data.md": page}, pages={"Data": "data.md"})
    return [(finding.level, finding.problem.code, finding.source) for finding in check_task(task)]


@pytest.mark.parametrize(
    "line",
    [
        "| {id} | {label} |",
        "**{label}** | {text} | `{id}`",
        "<tr><td>{id}</td><td>{label}</td></tr>",
        "- {id}: {label}",
        "    {id}   {label}",
    ],
)
def test_a_page_that_lists_the_labels_is_an_error(tmp_path, line):
    assert found(tmp_path, line, ROWS) == [("error", "gold-exposed", "data.md")]


def test_a_few_examples_and_a_constant_sample_run_are_no_gold(tmp_path):
    assert found(tmp_path, "| {id} | {label} |", ROWS[:3]) == []
    assert found(tmp_path, "| {id} | 0 |", ROWS) == []
