"""Whether the time of a blind upload's reply tells its score. The data is synthetic, with 10 classes."""

import io
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import numpy as np
from structlog.testing import capture_logs

from benchmarks.harness import Row
from giuria_data_schema.task.loading import load_task
from giuria_server.accounts import service as accounts
from giuria_server.app import open_site
from giuria_server.authoring import drafts
from giuria_server.registration import service as teams
from giuria_server.settings import Settings
from giuria_server.tasks.task import task_by_id
from giuria_server.users import tokens

ITEMS, CLASSES = 1400, 10
GOOD, BAD = 0.01, 0.9
"""The share of labels that are drawn at random in the two runs of a pair."""

RANDOM = np.random.default_rng(0)
GOLD = RANDOM.integers(0, CLASSES, ITEMS)


def labelled(noise: float) -> bytes:
    labels = np.where(RANDOM.random(ITEMS) < noise, RANDOM.integers(0, CLASSES, ITEMS), GOLD)
    return "".join(["id,label\n", *(f"p{row},{label}\n" for row, label in enumerate(labels))]).encode()


def write_package(folder: Path) -> None:
    (folder / "task.yaml").write_text(
        "slug: blind\ntitle: Synthetic\nregistration: open\n"
        f"labels: {{label: {{values: {list(range(CLASSES))}}}}}\n"
        "tracks: {a: {label: label, title: T, splits: {test: {items: items.csv, gold: gold.csv}}}}\n"
        "phases: {evaluation: {split: test, scores: hidden, runs: 10000}}\n"
    )
    (folder / "items.csv").write_text("".join(["id,text\n", *(f"p{n},post {n}\n" for n in range(ITEMS))]))
    (folder / "gold.csv").write_bytes(labelled(0))


def run(quick: bool) -> Iterable[Row]:
    pairs = 50 if quick else 400
    with tempfile.TemporaryDirectory() as scratch, capture_logs():
        folder = Path(scratch)
        write_package(folder)
        with open_site(Settings(home=folder / "home", rate_limits=False)) as app:
            organiser, user = (accounts.create_user(f"{name}@example.org") for name in ("organiser", "team"))
            task = drafts.create(load_task(folder), organiser)
            drafts.launch(task, organiser, [])
            teams.create(task_by_id(task.id), user, "Team", accepts_terms=True)
            client, headers = app.test_client(), {"Authorization": f"Bearer {tokens.create(user, 'bench')}"}

        def seconds(noise: float) -> float:
            data, start = {"file": (io.BytesIO(labelled(noise)), "run.csv")}, time.perf_counter()
            reply = client.post("/api/v1/tasks/blind/tracks/a/runs", data=data, headers=headers)
            if reply.status_code != 201:
                raise RuntimeError(reply.text)
            return time.perf_counter() - start

        seconds(BAD)
        # Each kind goes first in half of the pairs.
        orders = ((GOOD, BAD) if pair % 2 else (BAD, GOOD) for pair in range(pairs))
        times = [{noise: seconds(noise) for noise in order} for order in orders]
    good, bad = (1000 * median(pair[noise] for pair in times) for noise in (GOOD, BAD))
    yield Row("Blind upload of a nearly perfect run", good, bad, 0.95, "ms", "a nearly random run")
    sooner = sum(pair[GOOD] < pair[BAD] for pair in times)
    yield Row(
        "Pairs in which the reply time tells the better run",
        100 * max(sooner, pairs - sooner) / pairs,
        unit="%",
        limit=50 + 150 / pairs**0.5,  # Three standard errors above chance.
        note=f"the better run was quicker in {sooner} of {pairs}",
    )
