"""Ids and orders that give away most labels are errors, and `giuria task new` hands out neither."""

import csv
import random

import pytest

from giuria_data_schema.checks.check import check_task
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.loading import load_task

from ..create.test_new_task import handed_out, labels_by, new
from ..files import posts, write_task

ROWS = [(id, text, int(label and n % 3 > 0)) for n, (id, text, label) in enumerate(posts(300, seed=2))]
BY_LABEL = sorted(ROWS, key=lambda row: row[2])
COUNTED = [(str(n), *row[1:]) for n, row in enumerate(BY_LABEL)]
TELLING = {
    "prefix": [(f"{['none', 'hate'][label]}_{n}", text, label) for n, (_, text, label) in enumerate(ROWS)],
    "suffix": [(f"{id}_{label}", text, label) for id, text, label in ROWS],
    "counted": random.Random(0).sample(COUNTED, len(COUNTED)),
    "counted and sorted": COUNTED,
}
HEADER = ["id", "text", "label"]


def found(task):
    return {(finding.level, finding.problem.code) for finding in check_task(task)}


@pytest.mark.parametrize("rows", TELLING.values(), ids=TELLING)
def test_telling_ids_are_an_error_that_a_new_task_mends(tmp_path, rows):
    assert ("error", "telling-ids") in found(write_task(tmp_path / "written", test=rows))
    done = new(tmp_path, gold=csv_text(HEADER, rows))
    assert "new ids" in done.stdout and "0 errors, 0 warnings" in done.stdout
    task = load_task(tmp_path / "t")
    assert labels_by(task, "text") == {text: str(label) for _, text, label in rows}
    given = {row["id"]: row for row in csv.DictReader(handed_out(task)["data/test.csv"].splitlines())}
    assert {tuple(row) for row in given.values()} == {("id", "text")}
    gold = task.table("gold/test.csv")
    old_ids = zip(gold.column("id"), gold.column("original_id"), strict=True)
    assert {(old, given[id]["text"]) for id, old in old_ids} == {row[:2] for row in rows}


def test_practice_items_get_new_ids_too_and_harmless_ids_stay(tmp_path):
    test = posts(60, seed=5)
    done = new(tmp_path, "--practice=0.3", gold=csv_text(HEADER, test), train=csv_text(HEADER, COUNTED))
    assert "The ids of “dev”" in done.stdout and "0 errors, 0 warnings" in done.stdout
    assert list(load_task(tmp_path / "t").items("main", "test").ids) == [row[0] for row in test]


def test_rows_sorted_by_many_labels_are_an_error(tmp_path):
    rows = [(id, text, n // 20) for n, (id, text, _) in enumerate(posts(1_200, seed=2))]
    task = write_task(tmp_path, test=rows, labels={"label": {"values": list(range(60))}})
    assert ("error", "telling-rows") in found(task)


def test_a_few_telling_ids_are_a_warning(tmp_path):
    rows = [(id[:6] if label and id[-2] in "0123" else id, text, label) for id, text, label in ROWS]
    findings = found(write_task(tmp_path, test=rows))
    assert ("warning", "telling-ids") in findings and "error" not in dict(findings)


@pytest.mark.parametrize("size", [4, 10, 20, 30, 40])
def test_small_tasks_are_not_refused_by_chance(tmp_path, size):
    for seed in range(2, 12):
        rows = [(str(n), *row[1:]) for n, row in enumerate(posts(size, seed))]
        assert "error" not in dict(found(write_task(tmp_path, test=rows)))
