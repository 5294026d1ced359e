"""The check as an adversary: what it finds in synthetic packages, and what it leaves alone."""

import json
import random
import re
import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score

from giuria_data_schema.checks.check import check_task
from giuria_data_schema.checks.column_leaks import column_leaks
from giuria_data_schema.checks.predictors import leave_one_out
from giuria_data_schema.checks.schedule import sharing_phases
from giuria_data_schema.tables.cells import Column
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.loading import load_task

from ..files import posts, write_task

DRAW = random.Random(5)
ITEMS = [(id, text, int(DRAW.random() < 0.3)) for id, text, _ in posts(400, seed=2)]
POSITIVES, NEGATIVES = ([row for row in ITEMS if row[2] == label] for label in (1, 0))


def found(task):
    return sorted({(finding.level, finding.problem.code) for finding in check_task(task)})


def table_with(cells, seed=0, rows=ITEMS, text=True):
    """The items as CSV with the further columns that `cells(label, random)` gives, and an innocent one."""
    draw = random.Random(seed)
    added = [{**cells(row[2], draw), "device": draw.choice("abc")} for row in rows]
    width = 1 + text
    body = ([*row[:width], *more.values()] for row, more in zip(rows, added, strict=True))
    return csv_text([*["id", "text"][:width], *added[0]], body)


def noisy(label, draw, error):
    return label ^ (draw.random() < error)


def votes(label, draw, size):
    """Votes whose majority is the label, often narrowly."""
    agreeing = draw.choice([size // 2 + 1] * 2 + list(range(size // 2 + 1, size + 1)))
    return draw.sample([label] * agreeing + [1 - label] * (size - agreeing), size)


def counts(label, draw):
    ayes = draw.randrange(5, 200)
    return {"ayes": ayes, "noes": ayes + draw.randrange(1, 5) * (-1 if label else 1)}


def sparse_votes(label, draw):
    cast = dict(zip(draw.sample(range(12), 3), votes(label, draw, 3), strict=True))
    return {f"rater{n}": ["no", "yes"][cast[n]] if n in cast else "" for n in range(12)}


def weighted(label, draw):
    while True:
        a, b, c = (draw.gauss(0, 1) for _ in range(3))
        if abs(total := a + 2 * b - 1.5 * c) > 0.2 and (total > 0) == label:
            return {"a": a, "b": b, "c": c}


FIXING = {
    "a copy with slips": lambda y, r: {"old": "ab"[noisy(y, r, 0.01)]},
    "many categories": lambda y, r: {"kind": 2 * r.randrange(15) + y},
    "a sub-task": lambda y, r: {"violent": int(y and r.random() < 0.4)},
    "a wider task": lambda y, r: {"rude": int(y or r.random() < 0.5)},
    "a vote count": lambda y, r: {"votes": sum(votes(y, r, 7))},
    "a score": lambda y, r: {"score": (y + r.random()) / 2},
    "a score with a decimal comma": lambda y, r: {"score": f"{(y + r.random()) / 2:.4f}".replace(".", ",")},
    "a middle range": lambda y, r: {"score": r.random() + (1 if y else r.choice([0, 2]))},
    "a note on some positives": lambda y, r: {"why": r.random() if y and r.random() < 0.5 else ""},
    "a file name": lambda y, r: {"image": f"{r.getrandbits(40):x}_{['ok', 'bad'][y]}.png"},
    "a date": lambda y, r: {
        "seen": f"202{y}-0{r.randrange(1, 9)}-1{r.randrange(9)} 10:{r.randrange(10, 60)}"
    },
    "a JSON field": lambda y, r: {"meta": json.dumps({"n": r.random(), "api": {"p": (y + r.random()) / 2}})},
    "packed votes": lambda y, r: {"all": "|".join(f"w{r.randrange(999)}:{v}" for v in votes(y, r, 5))},
    "three annotators": lambda y, r: {f"a{n}": vote for n, vote in enumerate(votes(y, r, 3))},
    "nine annotators": lambda y, r: {f"a{n}": vote for n, vote in enumerate(votes(y, r, 9))},
    "annotators with gaps": sparse_votes,
    "two counts": counts,
    "a weighted sum": weighted,
    "two columns that say nothing alone": lambda y, r: {"a": (a := r.randrange(2)), "b": a ^ y},
}
PREDICTING = {
    "one annotator": lambda y, r: {"first": noisy(y, r, 0.15)},
    "a model's score": lambda y, r: {"toxicity": r.gauss(2 * y, 1)},
    "a rounded score": lambda y, r: {"toxicity": round(r.gauss(2 * y, 1), 1)},
    "a forum": lambda y, r: {"forum": f"f{2 * r.randrange(4) + noisy(y, r, 0.2)}"},
}
INNOCENT = {
    "unique": lambda y, r: {"url": f"https://example.org/{r.getrandbits(60):x}", "n": r.random()},
    "nearly unique": lambda y, r: {"author": f"u{r.randrange(300)}"},
    "constant or empty": lambda y, r: {"language": "it", "note": ""},
    "a weak sign": lambda y, r: {"reply": noisy(y, r, 0.42)},
    "many": lambda y, r: {f"c{n}": r.randrange(2 + n * n) for n in range(30)},
    "odd numbers": lambda y, r: {
        "a": r.choice(["1e999", "NaN", "-0", "3"]),
        "b": r.choice(["[", "{}", "[[1]]"]),
    },
}


@pytest.mark.parametrize("name", FIXING)
@pytest.mark.parametrize("place", ["items", "context"])
def test_columns_that_fix_labels_are_errors(tmp_path, name, place):
    files = {"test.csv": table_with(FIXING[name])}
    track = {"context": {"posts": "posts.csv"}} if place == "context" else {}
    if track:
        files = {"posts.csv": table_with(FIXING[name], rows=sorted(ITEMS), text=False)}
    errors = [
        f
        for f in check_task(write_task(tmp_path, test=ITEMS, files=files, track=track))
        if f.level == "error"
    ]
    assert {(f.problem.code, f.source) for f in errors} == {("labels-left", *files)}
    assert "device" not in errors[0].render()


@pytest.mark.parametrize("name", PREDICTING)
def test_columns_that_only_predict_labels_are_warnings(tmp_path, name):
    task = write_task(tmp_path, test=ITEMS, files={"test.csv": table_with(PREDICTING[name])})
    assert found(task) == [("warning", "telling-column")]


def test_a_warning_gives_the_score_that_the_column_reaches(tmp_path):
    task = write_task(tmp_path, test=ITEMS, files={"test.csv": table_with(PREDICTING["one annotator"])})
    copied = list(map(int, task.item_table("main", "test").column("first")))
    score = f1_score([row[2] for row in ITEMS], copied, average="macro")
    [warning] = check_task(task)
    assert "“first”" in warning.render() and f"macro-F1 of {score:.2f}" in warning.render()


@pytest.mark.parametrize("name", INNOCENT)
def test_innocent_columns_pass(tmp_path, name):
    assert found(write_task(tmp_path, test=ITEMS, files={"test.csv": table_with(INNOCENT[name])})) == []


def test_random_columns_tell_nothing_at_any_size():
    draw = np.random.default_rng(0)
    for size in [4, 12, 30, 80, 500] * 12:
        codes = np.append(draw.choice(4, size - 2, p=draw.dirichlet([2, 1, 0.3, 0.1])), [0, 1])
        columns = {n: Column.of(map(str, draw.integers(n, size=size))) for n in (2, 3, 10, size // 2, 10**6)}
        assert list(column_leaks(columns, codes)) == []


def test_an_item_never_votes_for_its_own_label():
    groups, codes = np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, 3]), np.array([1, 1, 1, 0, 0, 1, 0, 0, 0, 1])
    by_the_others = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]
    expected = f1_score(codes, by_the_others, average="macro")
    assert leave_one_out(groups, codes).macro_f1 == pytest.approx(expected)


def test_a_coarse_class_predicts_one_of_many_fine_classes():
    codes = np.random.default_rng(0).integers(100, size=1_000)
    [(_, leak)] = column_leaks({"coarse": Column.of(map(str, codes // 10))}, codes)
    assert not leak.is_large and leak.macro_f1 < 0.1


def test_errors_of_ids_and_order_give_their_score(tmp_path):
    marked = [(f"{id[:7]}-{['neg', 'pos'][label]}-{id[7:]}", text, label) for id, text, label in ITEMS]
    for rows, code in ((marked, "telling-ids"), (POSITIVES + NEGATIVES, "telling-rows")):
        [error] = check_task(write_task(tmp_path, test=rows))
        assert (error.level, error.problem.code) == ("error", code) and "macro-F1 of 1.00" in error.render()


def test_only_a_sample_of_a_large_split_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr("giuria_data_schema.checks.adversary.MOST_ITEMS", 150)
    task = write_task(tmp_path, test=ITEMS, files={"test.csv": table_with(FIXING["a score"])})
    assert found(task) == [("error", "labels-left")]


@pytest.mark.parametrize("author", [None, "who"])
def test_edges_can_give_labels_away(tmp_path, author):
    def check(rows):
        edges = [(f"u{row[0]}" if author else row[0], "moderator") for row in rows]
        files = {"edges.csv": csv_text(["source", "target"], edges)}
        files["posts.csv"] = csv_text(["id", "who"], [(row[0], f"u{row[0]}") for row in ITEMS])
        context = {"posts": "posts.csv", "author": author, "edges": {"reports": "edges.csv"}}
        task = write_task(tmp_path, test=ITEMS, files=files, track={"context": context})
        return [(finding.level, finding.source) for finding in check_task(task)]

    assert (check(POSITIVES), check(ITEMS[::3])) == ([("error", "edges.csv")], [])


def test_a_page_that_lists_the_positives(tmp_path):
    files = {"a.md": "Mind these: " + ", ".join(row[0] for row in POSITIVES) + "."}
    assert found(write_task(tmp_path, test=ITEMS, files=files, pages={"A": "a.md"})) == [
        ("error", "telling-items")
    ]


def renamed(rows):
    return [(f"b{random.Random(row[0]).getrandbits(40)}", row[1].upper(), row[2]) for row in rows]


def two_tracks(folder, rows, split="test", phases=None, **more):
    """Track `a` scores `label` on all the items, and `b` scores `kind` on these rows."""
    draw = random.Random(1)
    rows = draw.sample(rows, len(rows))
    files = {
        "b.csv": csv_text(["id", "text"], [row[:2] for row in rows]),
        "b-gold.csv": csv_text(["id", "kind"], [(row[0], draw.choice("xy")) for row in rows]),
    }
    tracks = {
        "a": {"title": "A", "label": "label", "splits": {"test": {"items": "test.csv", "gold": "gold.csv"}}},
        "b": {"title": "B", "label": "kind", "splits": {split: {"items": "b.csv", "gold": "b-gold.csv"}}},
    }
    labels = {"label": {"values": [0, 1]}, "kind": {"values": ["x", "y"]}}
    phases = phases or {"evaluation": {"split": "test"}}
    return write_task(
        folder, **{"test": ITEMS, **more}, files=files, tracks=tracks, labels=labels, phases=phases
    )


SUBSETS = {
    "the positives": POSITIVES,
    "under new ids": renamed(POSITIVES),
    "with cleaned texts": [(id, text[:-3], label) for id, text, label in POSITIVES],
    "with a few negatives": POSITIVES + NEGATIVES[::20],
    "half of them, with a few negatives": POSITIVES[::2] + NEGATIVES[::40],
    "a sixth of them": POSITIVES[::6],
    "among items of its own": renamed(POSITIVES) + posts(600, seed=9),
    "the negatives": NEGATIVES,
}


@pytest.mark.parametrize("name", SUBSETS)
def test_a_track_of_another_tracks_positives_is_an_error(tmp_path, name):
    [error] = check_task(two_tracks(tmp_path, SUBSETS[name]))
    assert (error.level, error.problem.code, error.source) == ("error", "telling-items", "b.csv")
    assert "opens once “a” has closed" in error.render()


@pytest.mark.parametrize("rows", [ITEMS, ITEMS[::3], renamed(ITEMS[::3]), posts(100, seed=9)])
def test_a_track_of_items_that_were_not_chosen_by_label_passes(tmp_path, rows):
    assert found(two_tracks(tmp_path, rows)) == []


def test_row_numbers_join_nothing(tmp_path):
    numbered = [(str(n), *row[1:]) for n, row in enumerate(POSITIVES + NEGATIVES)]
    others = [(str(n), *row[1:]) for n, row in enumerate(posts(120, seed=9))]
    codes = {code for _, code in found(two_tracks(tmp_path, others, test=numbered))}
    assert codes == {"telling-ids", "telling-rows"}


@pytest.mark.parametrize(
    ("closes", "opens", "leaks"),
    [
        ("2027-05-19 12:00", "2027-05-19 12:00", False),
        ("2027-05-19 12:00", "2027-05-19 11:59", True),
        ("2027-05-19 12:00", None, True),
        (None, "2027-05-19 12:00", True),
    ],
)
def test_a_sub_task_may_open_once_the_main_task_has_closed(tmp_path, closes, opens, leaks):
    phases = {
        "first": {"split": "test", "closes": closes},
        "second": {"split": "later", "opens": opens, "closes": "2027-06-01"},
        "after": {"split": "test", "opens": "2027-07-01", "scores": "live", "official": False},
    }
    expected = [("error", "shared-gold")] * (closes is None) + [("error", "telling-items")] * leaks
    assert found(two_tracks(tmp_path, POSITIVES, "later", phases)) == expected


def test_another_tracks_training_data_can_give_labels_away(tmp_path):
    task = two_tracks(tmp_path, posts(40, seed=9))
    draw = random.Random(0)
    rows = [(*row[:2], draw.choice("xy")) for row in renamed(POSITIVES)]
    (tmp_path / "b-train.csv").write_text(csv_text(["id", "text", "kind"], rows))
    spec = task.spec.to_dict()
    spec["tracks"]["b"]["train"] = "b-train.csv"
    (tmp_path / "task.yaml").write_text(json.dumps(spec))
    assert found(load_task(tmp_path)) == [("error", "telling-items")]


def with_dev(folder, copies, **dev):
    rows = renamed(ITEMS[:copies]) + posts(200, seed=7)
    files = {
        "dev.csv": csv_text(["id", "text"], [row[:2] for row in rows]),
        "dev-gold.csv": csv_text(["id", "label"], [row[::2] for row in rows]),
    }
    splits = {
        "test": {"items": "test.csv", "gold": "gold.csv"},
        "dev": {"items": "dev.csv", "gold": "dev-gold.csv"},
    }
    phases = {"final": {"split": "test"}, "practice": {"split": "dev", **dev}}
    return write_task(folder, test=ITEMS, files=files, track={"splits": splits}, phases=phases)


def test_phases_share_items_under_new_ids_but_not_by_a_few_repeats(tmp_path):
    assert sharing_phases(with_dev(tmp_path, 30)) == {frozenset(("final", "practice"))}
    assert found(with_dev(tmp_path, 30, scores="live")) == [("error", "shared-gold")]
    assert sharing_phases(with_dev(tmp_path, 6)) == set()
    assert found(with_dev(tmp_path, 6, scores="live")) == [("warning", "text-overlap")]


def test_training_data_may_repeat_only_a_few_texts(tmp_path):
    def check(copies, **split):
        return found(
            write_task(tmp_path, train=posts(600, seed=1) + renamed(copies), test=ITEMS, split=split)
        )

    assert check(ITEMS[:40]) == [("error", "text-overlap")]
    assert check(ITEMS[:12]) == [("warning", "text-overlap")]
    assert check(ITEMS[:40], exclude=[row[0] for row in ITEMS[:40]]) == []
    asked_about_something_else = [(*row[:2], n % 2) for n, row in enumerate(ITEMS[:40])]
    assert check(asked_about_something_else) == [("warning", "text-overlap")]


@pytest.mark.parametrize(
    ("phase", "quotas", "warned"),
    [
        ({"scores": "live"}, (None, 5), False),
        ({"scores": "live", "runs": 7}, (7, None), False),
        ({"scores": "live", "runs": "unlimited", "runs_per_day": 3}, (None, 3), False),
        ({"scores": "live", "runs_per_day": "Unlimited"}, (None, None), True),
        ({"scores": "live", "runs": "unlimited"}, (None, None), True),
        ({}, (None, None), False),
    ],
)
def test_a_live_phase_is_unlimited_only_if_it_says_so(tmp_path, phase, quotas, warned):
    task = write_task(tmp_path, phases={"p": {"split": "test", **phase}})
    assert (task.spec.phases["p"].total_quota, task.spec.phases["p"].daily_quota) == quotas
    assert found(task) == [("warning", "unlimited-runs")] * warned


@pytest.mark.parametrize(
    ("package", "track", "column", "share"),
    [("hate-it", "cross-domain", "functionality", 100), ("ironita2018", "irony", "sarcasm", 25)],
)
def test_real_columns_that_fix_labels(tmp_path, shared, package, track, column, share):
    task = load_task(
        shutil.copytree(shared / "data" / package, tmp_path / "t", copy_function=shutil.copyfile)
    )
    items, cells = task.item_table(track, "test"), task.gold_table(track, "test").column(column)
    rows = [(*row, cell) for row, cell in zip(items.rows(), cells, strict=True)]
    task.file(items.name).write_text(csv_text([*items.header, column], rows))
    errors = " ".join(f.render() for f in check_task(load_task(tmp_path / "t")) if f.level == "error")
    assert re.search(f"“{column}”. That gives away the label “{task.track(track).label}” of {share}%", errors)
