import random

import numpy as np
import pytest

from giuria_data_schema.checks import order_leaks
from giuria_data_schema.checks.check import check_task
from giuria_data_schema.checks.schedule import schedule_findings, sharing_phases
from giuria_data_schema.create.templates import template
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.loading import load_task

from ..files import posts, write_task

TRAIN, TEST = posts(40, seed=1), posts(60, seed=2)
BY_LABEL = sorted(TEST, key=lambda row: row[2])
GOLD = csv_text(["id", "label"], [row[::2] for row in TEST])
CONTEXT = {"context": {"posts": ["posts.csv"]}}


def found(task):
    return sorted({(finding.level, finding.problem.code) for finding in check_task(task)})


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


ERRORS = {
    "gold lacks an item": ("items-without-gold", {"files": {"gold.csv": GOLD[:-18]}}),
    "gold has more": ("gold-without-items", {"files": {"gold.csv": GOLD + "5,1\n"}}),
    "gold repeats an id": ("repeated-id", {"files": {"gold.csv": GOLD + GOLD[-18:]}}),
    "items repeat an id": ("repeated-id", {"test": TEST + TEST[:1]}),
    "training repeats an id": ("repeated-id", {"train": TRAIN + TRAIN[:1]}),
    "stray gold label": ("unknown-label", {"test": [*TEST, ("5", "x", 2)]}),
    "empty training label": ("empty-label", {"train": [*TRAIN, ("5", "x", "")]}),
    "label in the items": ("labels-left", {"files": {"test.csv": csv_text(["id", "text", "Label"], TEST)}}),
    "label under another name": (
        "labels-left",
        {"files": {"test.csv": csv_text(["id", "text", "bin"], [(*row[:2], "ab"[row[2]]) for row in TEST])}},
    ),
    "label in the context": ("labels-left", {"files": {"posts.csv": GOLD + "5,1\n"}, "track": CONTEXT}),
    "id in training": ("id-overlap", {"train": [*TRAIN, (TEST[0][0], "other words", 0)]}),
    "gold as terms": ("gold-exposed", {"files": {"terms.md": GOLD}, "terms": "terms.md"}),
    "gold in a page": ("gold-exposed", {"files": {"a.md": "# Hi\n" + GOLD}, "pages": {"A": "a.md"}}),
    "absent page": ("missing-file", {"terms": "terms.md"}),
    "absent slice": ("missing-column", {"split": {"slices": ["group"]}}),
    "absent author": ("missing-column", {"track": {"context": {"author": "who"}}}),
    "edges without ends": (
        "missing-column",
        {"files": {"e.csv": "a,b\n"}, "track": {"context": {"edges": {"f": "e.csv"}}}},
    ),
    "no gold": ("no-gold", {"split": {"gold": None}}),
    "no phases": ("no-phases", {"phases": {}}),
    "live beside hidden": (
        "shared-gold",
        {"phases": {"a": {"split": "test"}, "b": {"split": "test", "scores": "live"}}},
    ),
    "rows sorted by label": ("telling-rows", {"test": BY_LABEL}),
    "labels take turns": ("telling-rows", {"test": [(*row[:2], n % 2) for n, row in enumerate(TEST)]}),
    "context sorted by label": (
        "telling-rows",
        {"files": {"posts.csv": csv_text(["id"], [r[:1] for r in BY_LABEL])}, "track": CONTEXT},
    ),
    "saved index": (
        "telling-rows",
        {
            "files": {
                "test.csv": csv_text(["", "id", "text"], [(BY_LABEL.index(row), *row[:2]) for row in TEST])
            }
        },
    ),
    "ids count through the labels": (
        "telling-ids",
        {"test": shuffled([(f"t{n}", *r[1:]) for n, r in enumerate(BY_LABEL)])},
    ),
    "odd ids are hateful": (
        "telling-ids",
        {"test": [(str(int(r[0]) // 2 * 2 + r[2]), *r[1:]) for r in TEST]},
    ),
}
WARNINGS = {
    "text in training": (
        "text-overlap",
        {"train": [*TRAIN, ("5", f"RT @x: {TEST[0][1].upper()}! https://a.b/c", 0)]},
    ),
    "one class in gold": ("one-class", {"test": [(*row[:2], 1) for row in TEST]}),
    "one class in training": ("one-class", {"train": [(*row[:2], 0) for row in TRAIN]}),
    "a label that never occurs": ("absent-class", {"labels": {"label": {"values": [0, 1, 2]}}}),
}


@pytest.mark.parametrize("flaw", ERRORS | WARNINGS)
def test_each_flaw_is_found_and_nothing_else(tmp_path, flaw):
    code, changes = (ERRORS | WARNINGS)[flaw]
    task = write_task(tmp_path, **{"train": TRAIN, "test": TEST, **changes})
    assert found(task) == [("error" if flaw in ERRORS else "warning", code)]


def test_a_clean_task_has_no_findings(tmp_path, demo):
    assert found(write_task(tmp_path, train=TRAIN, test=TEST)) == found(demo) == []


def test_a_key_lasts_as_long_as_its_flaw(tmp_path):
    def keys(copies, title):
        train = TRAIN + [(f"x{n}", *TEST[n][1:]) for n in range(copies)]
        return [
            finding.key for finding in check_task(write_task(tmp_path, train=train, test=TEST, title=title))
        ]

    assert keys(1, "A") == keys(1, "B") != keys(2, "A")


def test_labels_that_break_the_scheme(tmp_path):
    files = {"train.csv": "id,text,hs,intensity,irony\n1,a,no,0,\n2,b,no,3,no\n3,c,yes,2,maybe\n"}
    files |= {"test.csv": "id,text\n8,x\n9,y\n", "gold.csv": "id,hs,intensity\n8,no,0\n9,yes,0\n"}
    task = write_task(tmp_path, files=files, labels=template("ihsc")["labels"], track={"label": "hs"})
    assert [(f.source, f.problem.code, f.problem.lines) for f in check_task(task)] == [
        ("train.csv", "unknown-label", (4,)),
        ("train.csv", "broken-constraint", (3,)),
        ("gold.csv", "broken-constraint", (3,)),
    ]


def test_random_data_raises_no_warning_of_order():
    draw = np.random.default_rng(0)
    for size in [6, 20, 50, 200, 1_000] * 40:
        codes = draw.choice(3, size, p=draw.dirichlet([1, 1, 0.3]))
        ids = list(map(str, draw.integers(10**6, size=size)))
        assert not (
            order_leaks.stretch_pattern(codes)
            or order_leaks.periodic_pattern(codes)
            or order_leaks.id_form_pattern(ids, codes)
        )


def two_splits(folder, dev_items, dev_gold="dev-gold.csv", **live):
    files = {"test.csv": "id,text\n1,Ciao!\n", "dev.csv": "id,text\n" + dev_items}
    splits = {
        "test": {"items": "test.csv", "gold": "gold.csv"},
        "dev": {"items": "dev.csv", "gold": dev_gold},
    }
    phases = {
        "final": {"split": "test", "closes": "2027-05-19 12:00"},
        "open": {"split": "dev", "scores": "live", **live},
    }
    return write_task(folder, files=files, track={"splits": splits}, phases=phases)


def test_phases_share_items_not_mere_numbers(tmp_path):
    both = {frozenset(("final", "open"))}
    assert sharing_phases(two_splits(tmp_path, "1,other\n")) == set()
    assert sharing_phases(two_splits(tmp_path, "1,ciao\n")) == both
    assert sharing_phases(two_splits(tmp_path, "1,other\n", "gold.csv")) == both


def test_a_live_phase_may_follow_a_hidden_one(tmp_path):
    assert schedule_findings(two_splits(tmp_path, "1,ciao\n", opens="2027-05-19 12:00")) == []
    assert len(schedule_findings(two_splits(tmp_path, "1,ciao\n", opens="2027-05-19 11:59"))) == 1


def test_real_packages_pass_with_their_known_warnings(shared):
    def findings(name):
        return check_task(load_task(shared / "data" / name))

    assert findings("hate-it") == []
    assert [(f.level, f.problem.code) for f in findings("reddit-misogyny")] == [("warning", "text-overlap")]
    ironita = findings("ironita2018")
    assert {f.level for f in ironita} == {"warning"}
    assert any("41 items of which 41" in f.render() for f in ironita)
