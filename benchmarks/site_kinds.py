"""Uploads of each kind of answer beside a bare Flask route, and an upload with 1,000 classes.

All data is synthetic.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice, repeat
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.harness import GIURIA, Row
from benchmarks.http_load import per_second, request, upload
from benchmarks.site import bare_route, free_port, running, wait_for
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.loading import load_task
from giuria_server.accounts import service as accounts
from giuria_server.app import open_site
from giuria_server.authoring import drafts
from giuria_server.registration import service as teams
from giuria_server.settings import Settings
from giuria_server.tasks.task import task_by_id
from giuria_server.users import tokens

TEAMS, TOKENS = 200, 20
RANDOM = np.random.default_rng(0)


@dataclass(frozen=True)
class Workload:
    """A task with one label or several that are alike. `cell` draws one answer."""

    title: str
    label: dict[str, Any]
    cell: Callable[[], object]
    columns: tuple[str, ...] = ("label",)
    items: int = 1400


def _tags() -> str:
    tags = ["O"] * TOKENS
    for at in RANDOM.integers(0, TOKENS - 1, RANDOM.integers(0, 3)):
        tags[at : at + 2] = [f"{mark}-{'abc'[at % 3]}" for mark in "BI"]
    return json.dumps(tags)


def _spans() -> str:
    starts = np.unique(RANDOM.integers(0, TOKENS - 1, RANDOM.integers(0, 3))) * 5
    return json.dumps([[start, start + 4] for start in starts.tolist()])


KINDS = {
    "joint": Workload("two labels", {"values": [0, 1]}, lambda: RANDOM.integers(2), ("a", "b")),
    "set": Workload(
        "sets",
        {"kind": "set", "values": list("abcdef")},
        lambda: json.dumps([value for value in "abcdef" if RANDOM.random() < 0.2]),
    ),
    "distribution": Workload(
        "distributions",
        {"kind": "distribution", "values": list("abc")},
        lambda: json.dumps(RANDOM.dirichlet([1, 1, 1]).round(4).tolist()),
    ),
    "number": Workload("numbers", {"kind": "number"}, lambda: round(RANDOM.normal(), 4)),
    "spans": Workload("spans", {"kind": "spans"}, _spans),
    "tags": Workload("tags", {"kind": "tags", "values": list("abc")}, _tags),
}
LARGE = {
    f"classes{size}": Workload(
        "", {"values": list(range(size))}, partial(RANDOM.integers, size), items=20_000
    )
    for size in (2, 1000)
}


def write_task(folder: Path, slug: str, load: Workload) -> list[bytes]:
    """Write a package with one live phase, and return runs with 30% of the answers drawn again."""
    ids = [f"i{number}" for number in RANDOM.choice(10**9, load.items, replace=False)]
    gold = [[load.cell() for _ in load.columns] for _ in ids]

    def written(error: float) -> bytes:
        rows = (
            [id, *(load.cell() if RANDOM.random() < error else one for one in row)]
            for id, row in zip(ids, gold, strict=True)
        )
        return csv_text(["id", *load.columns], rows).encode()

    track = {
        "title": "T",
        "label": list(load.columns),
        "splits": {"test": {"items": "items.csv", "gold": "gold.csv"}},
    }
    spec = {
        "slug": slug,
        "title": "Synthetic",
        "registration": "open",
        "labels": dict.fromkeys(load.columns, load.label),
        "tracks": {"main": track},
        "phases": {"live": {"split": "test", "scores": "live", "counts": "best", "runs_per_day": 1000}},
    }
    folder.mkdir()
    (folder / "task.yaml").write_text(json.dumps(spec))
    texts = ((id, " ".join([id, *["word"] * (TOKENS - 1)])) for id in ids)
    (folder / "items.csv").write_text(csv_text(["id", "text"], texts))
    (folder / "gold.csv").write_bytes(written(0))
    return [written(0.3) for _ in range(3)]


def populate(folder: Path) -> dict[str, Iterator[bytes]]:
    """Host a task for each workload, and return an endless supply of its uploads."""

    def uploads(slug: str, runs: list[bytes], secrets: list[str]) -> Iterator[bytes]:
        # A numbered comment makes every file new, so that none is a retry or is already stored.
        for number, token, run in zip(count(), cycle(secrets), cycle(runs)):
            yield upload(f"/api/v1/tasks/{slug}/tracks/main/runs", token, f"# {number}\n".encode() + run)

    with open_site(Settings(home=folder / "home")):
        organiser = accounts.create_user("organiser@example.org")
        users = [accounts.create_user(f"team{number}@example.org") for number in range(TEAMS)]
        secrets, supplies = [tokens.create(user, "benchmark") for user in users], {}
        for slug, load in (KINDS | LARGE).items():
            runs, senders = write_task(folder / slug, slug, load), TEAMS if slug in KINDS else 10
            task = drafts.create(load_task(folder / slug), organiser)
            drafts.launch(task, organiser, [])
            task = task_by_id(task.id)
            for user in users[:senders]:
                teams.create(task, user, f"Team {user.id}", accepts_terms=True)
            supplies[slug] = uploads(slug, runs, secrets[:senders])
    return supplies


def peak_bytes(server: int) -> int | None:
    """The highest resident memory so far among the server's workers. None where /proc does not tell."""
    if sys.platform != "linux":
        return None
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    states = (Path(f"/proc/{worker}/status").read_text() for worker in workers)
    return max(int(state.split("VmHWM:")[1].split()[0]) * 1024 for state in states)


def run(quick: bool) -> Iterable[Row]:
    seconds, rounds = (0.5, 1) if quick else (1.0, 3)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, ours = Path(scratch), free_port()
        uploads = populate(folder)
        server = stack.enter_context(
            running([*GIURIA, "serve", "--home", str(folder / "home"), "--port", str(ours)])
        )
        bare = [stack.enter_context(bare_route(folder, threads)) for threads in (1, 8)]
        wait_for(ours, "/")

        def one_upload(slug: str) -> float:
            per_second(ours, islice(uploads[slug], 4), 201, 60)
            return median(1 / per_second(ours, islice(uploads[slug], 1), 201, 60) for _ in range(3 * rounds))

        binary, before = one_upload("classes2"), peak_bytes(server)
        many, after = one_upload("classes1000"), peak_bytes(server)
        work = "Upload 20,000 rows with 1,000 classes"
        yield Row(
            work,
            1000 * many,
            1000 * binary,
            0.2,
            "ms",
            "two classes",
            after,
            before,
            before and before + 100e6,
        )

        def rate(port: int, requests: Iterator[bytes]) -> float:
            per_second(port, requests, 201, seconds / 2)
            return median(per_second(port, requests, 201, seconds) for _ in range(rounds))

        peer = max(rate(port, repeat(request("/", body=b"row"))) for port in bare)
        for slug, load in KINDS.items():
            work = f"Upload 1,400 rows of {load.title} and get the score"
            yield Row(work, rate(ours, uploads[slug]), peer, 1 / 6, "req/s", "bare route, one commit")
