import json
from datetime import UTC, datetime

import pytest

from giuria_data_schema.create.templates import TEMPLATES, template
from giuria_data_schema.errors import TooLarge
from giuria_data_schema.task.constraints import broken_constraints
from giuria_data_schema.task.dates import parse_moment
from giuria_data_schema.task.spec_file import dump_spec, parse_spec

from ..files import codes, refusal

YAML = """\
slug: t
title: 12:00
language: no
timezone: Europe/Rome
labels:
  hs: {values: [no, yes, 007, null]}
tracks:
  main:
    title: Main
    label: hs
    train: train.csv
    pretrained: no
    splits:
      test: {items: test.csv, gold: gold.csv}
phases:
  final:
    split: test
    opens: 2027-05-12
    closes: 2027-05-19 23:59:59 AoE
    runs:
"""


def test_values_stay_as_typed():
    spec = parse_spec(YAML)
    assert (spec.title, spec.language, spec.labels["hs"].values) == (
        "12:00",
        "no",
        ["no", "yes", "007", "null"],
    )
    assert (spec.tracks["main"].pretrained, spec.tracks["main"].train) == (False, ["train.csv"])
    assert (spec.registration, spec.phases["final"].runs, spec.phases["final"].scores) == (
        "approval",
        None,
        "hidden",
    )
    assert spec.window("final") == (
        datetime(2027, 5, 11, 22, tzinfo=UTC),
        datetime(2027, 5, 20, 11, 59, 59, tzinfo=UTC),
    )


@pytest.mark.parametrize("source", [YAML, *map(template, TEMPLATES)], ids=["yaml", *TEMPLATES])
def test_saving_twice_moves_nothing(source):
    spec = parse_spec(source)
    assert parse_spec(dump_spec(spec)) == spec == parse_spec(json.loads(json.dumps(spec.to_dict())))


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        (
            "runs:",
            "run: 2",
            "unknown-key",
            "Line 20: phases.final.run: There is no such key. Did you mean “runs”?",
        ),
        ("runs:", "runz:", "unknown-key", "runz"),
        ("runs:", "runs: 0", "bad-value", "Line 20"),
        ("runs:", "split: test", "repeated-key", "Lines 17, 20"),
        ("slug: t", "slug: a/b", "bad-name", "Line 1"),
        ("  main:", "  con:", "bad-name", "Line 8"),
        ("slug: t\n", "", "missing-key", "slug"),
        ("label: hs", "label: irony", "undeclared", "“hs”"),
        ("label: hs", "label: hs\n    metric: f1:maybe", "undeclared", "“f1:yes”"),
        ("split: test", "split: dev", "undeclared", "“test”"),
        ("007", "YES", "repeated-value", "letter case"),
        ("null]", "null], names: [a]", "names-and-values", "one name"),
        ("null]", "null], constraints: [{value: no, when: {x: 1}}]", "undeclared", "“x”"),
        ("train.csv", "../train.csv", "bad-path", "Line 11"),
        ("train.csv", "/data/train.csv", "bad-path", "inside the package"),
        ("train.csv", "C:\\train.csv", "bad-path", "inside the package"),
        ("train.csv", "./gold.csv", "gold-exposed", "gold.csv"),
        ("train.csv", "GOLD.csv", "repeated-name", "gold.csv"),
        ("Europe/Rome", "Rome", "unknown-zone", "Line 4"),
        ("2027-05-12", "2027-06-12", "closes-first", "phases.final"),
        ("2027-05-12", "12/05/2027", "bad-date", "year first"),
        ("    title: Main", "\ttitle: Main", "bad-yaml", "Line 9"),
    ],
)
def test_a_bad_spec_is_refused_with_its_line(old, new, code, words):
    refused = refusal(parse_spec, YAML.replace(old, new))
    assert codes(refused) == [code]
    assert words in str(refused)


def test_aliases_work_but_cannot_explode():
    spec = parse_spec(YAML.replace("  final:", "  final: &f") + "  late: {<<: *f, official: false}\n")
    assert (spec.phases["late"].split, spec.phases["late"].official) == ("test", False)
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 10))
    for text in (bomb, "a: &a [*a]", "a: &a {<<: *a}", "[" * 2_000):
        assert isinstance(refusal(parse_spec, text), TooLarge)


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-01-10 12:00", "2027-01-10 11:00:00"),
        ("2027-07-10T12:00:00Z", "2027-07-10 12:00:00"),
        ("2027/7/10 12:00 +05:30", "2027-07-10 06:30:00"),
        ("2027-07-10 12:00 UTC-12", "2027-07-11 00:00:00"),
        ("2027-07-10 12:00 America/New_York", "2027-07-10 16:00:00"),
        ("2027-07-10 11:59 PM AoE", "2027-07-11 11:59:00"),
        ("2027-07-10 12:30am", "2027-07-09 22:30:00"),
        ("2027-07-10", "2027-07-10 21:59:59"),
        ("2027-07-10 aoe", "2027-07-11 11:59:59"),
    ],
)
def test_deadlines(text, utc):
    assert str(parse_moment(text, "Europe/Rome", end_of_day=True)) == f"{utc}+00:00"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("2027-03-28 02:30", "no-such-time"),
        ("2027-10-31 02:30", "ambiguous-time"),
        ("2027-07-10 12:00 CET", "ambiguous-time"),
        ("2027-02-30", "bad-date"),
        ("2027-07-10 11:59 Rome", "unknown-zone"),
    ],
)
def test_times_that_are_not_one_moment_are_refused(text, code):
    assert codes(refusal(parse_moment, text, "Europe/Rome")) == [code]


def test_intensity_is_zero_exactly_when_there_is_no_hate_speech():
    labels = parse_spec(template("ihsc")).labels

    def broken(hs, intensity):
        return list(map(str, broken_constraints(labels, {"hs": hs, "intensity": intensity})))

    assert broken("no", "0.0") == broken("YES", "3") == broken("no", "") == []
    assert broken("No", "2") == ["intensity must be 0 when hs = no."]
    assert broken("yes", "0") == ["intensity may be 0 only when hs = no."]
