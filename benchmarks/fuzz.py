"""Fuzzes the table, run, gold and package readers for a bounded CPU time.

    python -m benchmarks.fuzz [--seconds 120] [--seed 0]

Valid files of each format are spliced with the bytes that mean something to a reader. The only right
outcomes are a result or a Refusal, soon; an accepted table must also read back as it was written.
Each kind of finding is printed once, with the input that shows it, and makes the exit status 1.
"""

from __future__ import annotations

import argparse
import gzip
import io
import json
import os
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random

import openpyxl

from giuria_data_schema.checks.check import check_task
from giuria_data_schema.errors import Refusal
from giuria_data_schema.gold.items import Items
from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.limits import MB, Limits
from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.tables.archives import unpack
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.export import write_participant_package
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.spec_file import dump_spec, parse_spec

LIMITS = Limits(unpacked_bytes=20 * MB, package_bytes=20 * MB)
SLOW_SECONDS = 2.0
ITEMS = Items(["11", "007", "#3"], "id", "label", LabelKind(("0", "1")), ("text",), ("id", "text", "label"))
ROWS = [["id", "text", "label"], ["11", 'a, "b"\nè', "1"], ["007", "c", "0"], ["#3", "", "1"]]
TOKENS = [
    *(bytes([byte]) for byte in b'"""\n\n\r\t\t,,;| #`[]{}:&*!\'%-./\\01\0\x1a\xff\xe8'),
    *(
        text.encode()
        for text in ["\u00a0", "\ufeff", "\u2028", "😀", "²", "\\ud800", "\\u0000", "1e+999", "9" * 5_000]
    ),
    *b"id label null true 1.0 .. <<: &a *a # 9999-12-31 0001-01-01 %(x)s".split(),
]
PACKAGE = {
    "task.yaml": b"""slug: t
title: T
timezone: Europe/Rome
terms: terms.md
columns: {id: id, text: text, run: [id, label]}
labels:
  label: {values: [0, 1], names: [no, yes]}
  level: {values: [0, 1], constraints: [{value: 0, exactly_when: {label: 0}}]}
tracks:
  main:
    title: Main
    label: label
    metric: f1:1
    train: train.csv
    context: {posts: [posts.csv], author: who, edges: {friends: edges.csv}}
    splits:
      dev: {items: test.csv, gold: gold.csv, where: {part: a}}
      test: {items: test.csv, gold: gold.csv, where: {part: b}, slices: [level], exclude: [5]}
phases:
  practice: {split: dev, scores: live, opens: 2027-01-01, runs_per_day: 5}
  final: {split: test, closes: 2027-05-19 23:59 AoE}
""",
    "terms.md": b"Terms\n",
    "train.csv": b"id,text,label,level\n1,a,0,0\n2,b,1,1\n",
    "test.csv": b"id,text,part\n3,c,a\n4,d,b\n5,e,b\n",
    "gold.csv": b"id,label,level\n3,0,0\n4,1,1\n5,0,0\n",
    "posts.csv": b"id,who\n1,x\n3,y\n4,z\n",
    "edges.csv": b"source,target\nx,y\ny,z\n",
}


def mutate(data: bytes, random: Random) -> bytes:
    for _ in range(random.choice([1, 1, 2, 3, 6, 12])):
        at, elsewhere = random.randint(0, len(data)), random.randint(0, len(data))
        inserts = [random.choice(TOKENS)] * 4 + [b"", random.randbytes(1), data[elsewhere : elsewhere + 20]]
        insert = random.choice(inserts)
        data = data[:at] + insert + data[at + random.choice([0, 0, len(insert), 1, 5, 30]) :]
    return data


def zipped(files: Mapping[str, bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def text_tables() -> list[bytes]:
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    columns = {name: {str(n): record[name] for n, record in enumerate(records)} for name in ROWS[0]}
    texts = [
        *(csv_text(ROWS[0], ROWS[1:], separator=separator) for separator in ",;\t"),
        "11 1\n007 0\n#3 1",
        "A title\n# id,label\n11,1\n007,0\n#3,1\n",
        "\n".join(map(json.dumps, records)),
        *map(json.dumps, [records, ROWS, columns, {"11": 1, "007": 0, "#3": 1}, {"runs": records}]),
        json.dumps({"columns": ROWS[0], "data": ROWS[1:]}),
    ]
    return [*(text.encode() for text in texts), texts[0].encode("utf-16")]


def workbook_parts() -> dict[str, bytes]:
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(out)
    with zipfile.ZipFile(out) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def try_table(data: bytes) -> None:
    table = read_table(data, limits=LIMITS)
    written = csv_text(table.header, table.rows()).encode()
    try:
        again = read_table(written)
    except Refusal as refusal:
        raise AssertionError(f"written table refused: {refusal.problems[0].code}") from None
    assert again.header == table.header, "the header changed"
    assert again.columns == table.columns, "the rows changed"


def try_run(data: bytes) -> None:
    assert set(read_run(data, ITEMS, limits=LIMITS).tolist()) <= {0, 1}


def try_gold(data: bytes) -> None:
    gold = read_gold(data, limits=LIMITS)
    assert len(set(gold.items.ids)) == len(gold.answers) and gold.answers.min() >= 0


def try_unpack(data: bytes) -> None:
    unpack(data, "runs.zip", LIMITS)


def try_spec(data: bytes) -> None:
    spec = parse_spec(data.decode(errors="replace"))
    assert parse_spec(dump_spec(spec)) == spec


def try_package(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "task.zip")).write_bytes(data)
        task = load_task(path, LIMITS)
        json.dumps([finding.to_dict() for finding in check_task(task)])
        write_participant_package(task, io.BytesIO(), splits=["dev"], released=["dev"])


def cpu_seconds() -> float:
    """Of this process and of those that read its workbooks."""
    return time.process_time() + sum(os.times()[2:4])


def fuzz(seconds: float, seed: int) -> int:
    random, tables, workbook = Random(seed), text_tables(), workbook_parts()
    archives = [gzip.compress(tables[0]), zipped({"a/run.csv": tables[0], "a/.DS_Store": b"x"})]

    def one_changed(files: Mapping[str, bytes], name: str) -> bytes:
        return zipped({**files, name: mutate(files[name], random)})

    Case = tuple[Callable[[bytes], None], Callable[[], bytes]]
    cases: dict[str, Case] = {
        "table": (try_table, lambda: mutate(random.choice(tables), random)),
        "run": (try_run, lambda: mutate(random.choice(tables), random)),
        "gold": (try_gold, lambda: mutate(random.choice(tables), random)),
        "archive": (try_table, lambda: mutate(random.choice(archives), random)),
        "unpack": (try_unpack, lambda: mutate(archives[1], random)),
        "workbook": (try_table, lambda: one_changed(workbook, "xl/worksheets/sheet1.xml")),
        "spec": (try_spec, lambda: mutate(PACKAGE["task.yaml"], random)),
        "package": (try_package, lambda: one_changed(PACKAGE, random.choice(list(PACKAGE)))),
        "package zip": (try_package, lambda: mutate(zipped(PACKAGE), random)),
    }
    spent, outcomes = dict.fromkeys(cases, 0.0), Counter[tuple[str, str]]()
    findings: dict[str, bytes] = {}
    while sum(spent.values()) < seconds:
        name = min(spent, key=spent.__getitem__)  # Every reader gets the same time.
        attempt, make = cases[name]
        data, started, finding = make(), cpu_seconds(), ""
        try:
            try:
                attempt(data)
                outcomes[name, "accepted"] += 1
            except Refusal as refusal:
                str(refusal).encode()
                outcomes[name, "refused"] += 1
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            finding = (
                f"{type(error).__name__} at {Path(where.filename).name}:{where.lineno} {str(error)[:30]}"
            )
        took = cpu_seconds() - started
        spent[name] += took
        finding = finding or ("slow" if took > SLOW_SECONDS else "")
        if finding and len(data) < len(findings.get(key := f"{name}: {finding}", data + b" ")):
            findings[key] = data
    for name in cases:
        print(f"{name:12} {outcomes[name, 'accepted']:8} accepted {outcomes[name, 'refused']:8} refused")
    for finding, data in findings.items():
        print(f"\n{finding}\n{data!r}")
    return 1 if findings else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fuzz the table and package readers.")
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(fuzz(**vars(parser.parse_args())))
