"""The keys of task.yaml for kinds, and runs with several columns in a task."""

import pytest

from giuria_data_schema import read_run
from giuria_data_schema.runs.reading import read_run_table
from giuria_data_schema.runs.routing import Choice, route
from giuria_data_schema.runs.splits import read_task_run
from giuria_data_schema.task.spec_file import dump_spec, parse_spec
from tests.data_schema.files import codes, refusal, write_task


def spec_text(label, track="label: a"):
    labels = f"labels:\n  a: {{{label}}}\n  b: {{values: [x, y]}}"
    return f"slug: t\ntitle: T\n{labels}\ntracks:\n  t: {{title: T, {track}}}\n"


@pytest.mark.parametrize(
    ("label", "track", "metric"),
    [
        ("kind: number, range: [1, 5]", "label: a", "pearson"),
        ("kind: Set, values: [p, q]", "label: [a]", "macro_f1"),
        ("kind: distribution, values: [p, q], columns: [u, v]", "label: a, also: brier", "cross_entropy"),
        ("values: [p, q], absent: none", "label: [a, b], classes: [p, x], invalid: wrong", "exact_match"),
    ],
)
def test_a_track_gets_its_kinds_default_metric_and_dumps_whole(label, track, metric):
    spec = parse_spec(spec_text(label, track))
    assert spec.tracks["t"].metric == metric
    assert parse_spec(dump_spec(spec)) == spec


def test_a_plain_task_dumps_without_the_keys_of_other_kinds():
    dumped = parse_spec(spec_text("values: [p, q]")).to_dict()
    assert (dumped["labels"]["a"], dumped["tracks"]) == (
        {"values": ["p", "q"]},
        {"t": {"title": "T", "label": "a"}},
    )


@pytest.mark.parametrize(
    ("label", "track", "line", "text"),
    [
        ("kind: float", "label: a", 4, "not a kind of answer"),
        ("kind: number, values: [1, 2]", "label: a", 4, "a.values: The kind “number” does not take"),
        ("values: [1, 2], range: [1, 2]", "label: a", 4, "kind that takes it: “number”"),
        ("kind: number, range: [5, 1]", "label: a", 4, "not a range"),
        ("kind: number, range: [0, .inf]", "label: a", 4, "not a range"),
        ("kind: set", "label: a", 4, "at least 2 values"),
        ("kind: set, values: [p, q], ordered: true", "label: a", 4, "a.ordered"),
        ("kind: distribution, values: [p, q], columns: [u]", "label: a", 4, "one column for each value"),
        ("values: [p, q], absent: P", "label: a", 4, "both a value and"),
        ("values: [p, q], hierarchy: {p: q, q: p}", "label: a", 4, "below itself"),
        ("values: [p, q], hierarchy: {top: [p, r]}", "label: a", 4, "“r” is not declared"),
        ("values: [p, q]", "label: [a, a]", 7, "named twice"),
        ("values: [p, q]", "label: [a, c]", 7, "“c” is not declared"),
        ("values: [p, q]", "label: []", 7, "a list of names"),
        ("values: [p, q]", "label: a, classes: [x]", 7, "“x” is not declared"),
        ("values: [p, q]", "label: a, also: [pearson]", 7, "t.also"),
        ("values: [p, q]", "label: [a, b], metric: macro_f1", 7, "mean:macro_f1"),
        ("kind: number", "label: a, metric: macro_f1", 7, "pearson"),
        ("kind: number", "label: a, invalid: wrong", 7, "t.invalid: The kind “number”"),
    ],
)
def test_a_key_that_does_not_fit_gets_its_line(label, track, line, text):
    (problem,) = refusal(parse_spec, spec_text(label, track)).problems
    assert problem.lines == (line,)
    assert text in problem.render()


@pytest.fixture
def task(tmp_path):
    common = {"train": "train.csv", "splits": {"test": {"items": "test.csv", "gold": "gold.csv"}}}
    labels = {
        "irony": {"values": [0, 1]},
        "sarcasm": {"values": [0, 1], "constraints": [{"value": 1, "only_when": {"irony": 1}}]},
        "target": {"values": ["group", "person"], "absent": "none"},
        "soft": {"kind": "distribution", "values": ["no", "yes"], "columns": ["p_no", "p_yes"]},
    }
    tracks = {"one": "irony", "both": ["irony", "sarcasm"], "target": "target", "soft": "soft"}
    header = "irony,sarcasm,target,p_no,p_yes"
    files = {
        "test.csv": "id,text\nx1,a\nx2,b\nx3,c\n",
        "gold.csv": f"id,{header}\nx3,1,1,person,0,1\nx1,0,0,none,1,0\nx2,1,0,group,0.25,0.75\n",
        "train.csv": f"id,text,{header}\nt1,d,0,0,None,1,0\nt2,e,1,1,PERSON,0.5,0.5\n",
    }
    tracks = {name: {"title": name, "label": label, **common} for name, label in tracks.items()}
    return write_task(tmp_path, files=files, labels=labels, tracks=tracks)


def test_absent_rows_are_left_out_of_gold_and_training_but_a_run_covers_them(task):
    assert task.gold("target", "test").scored.tolist() == [False, True, True]
    table, answers = task.training("target")
    assert (table.column("id")[:], table.column("target")[:], answers.tolist()) == (["t2"], ["person"], [1])
    assert task.training("both")[1].tolist() == [(0, 0), (1, 1)]
    run = b"id,target\nx2,none\nx3,group\n"
    assert codes(refusal(read_run, run, task.items("target", "test"))) == ["missing-id"]


def run_of(header, *rows):
    return "\n".join([f"id,{header}", *(f"x{at},{row}" for at, row in enumerate(rows, 1))]).encode()


@pytest.mark.parametrize(
    ("track", "run", "code"),
    [
        ("both", run_of("irony", "0", "1", "1"), "missing-column"),
        ("both", run_of("irony,sarcasm,pred_sarcasm", "0,0,0", "1,0,1", "1,1,1"), "ambiguous-label"),
        ("both", run_of("irony,sarcasm,pred_sarcasm", "0,0,0", "1,0,0", "1,1,1"), None),
        ("both", run_of("irony,sarcasm,pred_irony,pred_sarcasm", "0,0,0,0", "1,0,1,0", "1,1,1,1"), None),
        ("both", run_of("irony,sarcasm,confidence", "0,0,1", "1,0,1", "1,1,0"), None),
        ("soft", run_of("p_no", "0.1", "0.2", "0.3"), "missing-column"),
        ("soft", run_of("p_no,p_yes,pred_yes", "1,0,0.2", "1,0,0.7", "0,1,0.6"), "ambiguous-label"),
        ("soft", run_of("p_no,p_yes,no,yes", "1,0,0.2,0.8", "1,0,1,0", "0,1,0,1"), "ambiguous-label"),
        ("soft", run_of("soft,prob", "no,0.2", "yes,0.7", "yes,0.6"), "ambiguous-label"),
        ("soft", run_of("p_no,p_yes,prediction", "0.6,0.4,no", "0.1,0.9,yes", "0,1,yes"), None),
        ("soft", run_of("p_no,p_yes,irony", "0.6,0.4,1", "0.1,0.9,0", "0,1,0"), None),
    ],
)
def test_a_second_prediction_or_a_missing_column_is_refused(task, track, run, code):
    items = task.items(track, "test")
    if code:
        assert codes(refusal(read_run, run, items)) == [code]
    else:
        assert len(read_run(run, items)) == 3


@pytest.mark.parametrize(
    ("run", "entered"),
    [
        (run_of("irony", "0", "1", "1"), ["one"]),
        (run_of("irony,sarcasm", "0,", "1,", "1,"), ["one"]),
        (run_of("p_no,p_yes,target", "1,0,none", "1,0,group", "0,1,none"), ["target", "soft"]),
        (run_of("irony,sarcasm", "0,0", "1,0", "1,1"), None),
    ],
)
def test_a_file_enters_several_tracks_only_with_separate_columns_for_each(task, run, entered):
    table = read_run_table(run)
    found = route(
        table,
        "run.csv",
        task,
        Choice(),
        lambda track: read_task_run(table, task, track, ["test"]),
        splits=["test"],
    )
    assert (None if found.question else sorted(found.valid)) == (entered and sorted(entered))
