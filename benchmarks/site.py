"""Leaderboards and uploads over HTTP, beside bare Flask routes, with two workers and default settings."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, cycle, islice, repeat
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.harness import GIURIA, Row
from benchmarks.http_load import per_second, request, upload
from giuria_data_schema.task.loading import load_task
from giuria_server.accounts import service as accounts
from giuria_server.app import open_site
from giuria_server.authoring import drafts
from giuria_server.registration import service as teams
from giuria_server.runs.submission import Upload, submit
from giuria_server.settings import Settings
from giuria_server.tasks.task import task_by_id
from giuria_server.users import tokens

ITEMS, TEAMS = 1400, 1000
BOARDS = {"small": 40, "large": 1000, "busy": 0}

RANDOM = np.random.default_rng(0)
IDS = RANDOM.choice(9 * 10**14, ITEMS, replace=False) + 10**14
GOLD = RANDOM.integers(0, 2, ITEMS)


def labelled(error: float) -> bytes:
    labels, order = GOLD ^ (RANDOM.random(ITEMS) < error), RANDOM.permutation(ITEMS)
    return "".join(["id,label\n", *map("{},{}\n".format, IDS[order], labels[order])]).encode()


def populate(folder: Path) -> tuple[list[str], str]:
    """A live phase in which each team's best run counts. Returns the teams' tokens and one session cookie."""
    split = "{label: label, title: T, splits: {test: {items: items.csv, gold: gold.csv}}}"
    (folder / "task.yaml").write_text(
        "slug: bench\ntitle: Synthetic\nregistration: open\nlabels: {label: {values: [0, 1]}}\n"
        f"tracks: {{{', '.join(f'{track}: {split}' for track in BOARDS)}}}\n"
        "phases: {live: {split: test, scores: live, counts: best, runs_per_day: 1000}}\n"
    )
    (folder / "items.csv").write_text("".join(["id,text\n", *(f"{id},post {id}\n" for id in IDS)]))
    (folder / "gold.csv").write_bytes(labelled(0))
    with open_site(Settings(home=folder / "home")) as app:
        organiser = accounts.create_user("organiser@example.org")
        task = drafts.create(load_task(folder), organiser)
        drafts.launch(task, organiser, [])
        task, secrets = task_by_id(task.id), []
        for number in range(TEAMS):
            user = accounts.create_user(f"team{number}@example.org")
            team = teams.create(task, user, f"Team {number}", accepts_terms=True)
            secrets.append(tokens.create(user, "benchmark"))
            for track in (track for track, rows in BOARDS.items() if number < rows):
                submit(task, user, team, track, Upload("run.csv", labelled(RANDOM.uniform(0.1, 0.4))))
        signer = app.session_interface.get_signing_serializer(app)  # type: ignore[attr-defined]
        return secrets, signer.dumps({"user": user.session_key, "csrf_token": "0" * 40})


@contextmanager
def running(command: list[str], **env: str) -> Iterator[int]:
    """Run a server while the block lasts, and yield its process id."""
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env={**os.environ, **env}, stdout=log, stderr=log)
        try:
            yield server.pid
        finally:
            server.terminate()
            server.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(port: int, path: str) -> None:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=Retry(60, backoff_factor=0.1, backoff_max=1)))
        session.get(f"http://127.0.0.1:{port}{path}", timeout=60).raise_for_status()


@contextmanager
def bare_route(folder: Path, threads: int) -> Iterator[int]:
    """Serve the bare Flask routes with two workers, and yield the port once they answer."""
    port = free_port()
    options = [
        "--preload",
        "-w2",
        "--threads",
        str(threads),
        "-b",
        f"127.0.0.1:{port}",
        "--no-control-socket",
    ]
    command = [sys.executable, "-m", "gunicorn", *options, "benchmarks.peers.bare_flask:app"]
    with running(command, BARE_DATABASE=str(folder / f"bare{threads}.db")):
        wait_for(port, "/")
        yield port


def run(quick: bool) -> Iterable[Row]:
    seconds, rounds = (0.5, 1) if quick else (2.0, 3)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        secrets, cookie = populate(folder)
        ours = free_port()
        stack.enter_context(running([*GIURIA, "serve", "--home", str(folder / "home"), "--port", str(ours)]))
        # The bare routes get whichever kind of worker suits them better.
        bare = [stack.enter_context(bare_route(folder, threads)) for threads in (1, 8)]
        wait_for(ours, "/")

        def rate(port: int, requests: Iterator[bytes], status: int = 200) -> float:
            per_second(port, requests, status, seconds / 4)
            return median(per_second(port, requests, status, seconds) for _ in range(rounds))

        def bare_rate(message: bytes, status: int) -> float:
            return max(rate(port, repeat(message), status) for port in bare)

        for track, target in (("small", 0.2), ("large", 0.1)):
            peer, path = bare_rate(request("/"), 200), f"/tasks/bench/tracks/{track}/leaderboard"
            for interface, message in (
                ("page", request(path)),
                ("page, signed in", request(path, {"Cookie": f"giuria={cookie}"})),
                ("API", request(f"/api/v1{path}")),
            ):
                work = f"Leaderboard of {BOARDS[track]:,} rows, {interface}"
                yield Row(work, rate(ours, repeat(message)), peer, target, "req/s", "bare Flask route")

        def uploads(track: str) -> Iterator[bytes]:
            # A numbered comment makes every file new, so that none is a retry or is already stored.
            runs = cycle([labelled(RANDOM.uniform(0.1, 0.4)) for _ in range(50)])
            path = f"/api/v1/tasks/bench/tracks/{track}/runs"
            for number, token, labels in zip(count(), cycle(secrets), runs):
                yield upload(path, token, f"# {track} {number}\n".encode() + labels)

        work, measured = "Upload 1,400 rows and get the score", rate(ours, uploads("busy"), 201)
        for path, target, name in (
            ("/", 1 / 3, "bare route, one commit"),
            ("/tuned", None, "the same, tuned"),
        ):
            yield Row(work, measured, bare_rate(request(path, body=b"row"), 201), target, "req/s", name)

        sending = uploads("large")
        for interface, prefix in (("page", ""), ("API", "/api/v1")):
            view = request(f"{prefix}/tasks/bench/tracks/large/leaderboard")
            pairs = [
                (
                    1 / per_second(ours, islice(sending, 1), 201, 60),
                    1 / per_second(ours, iter([view]), 200, 60),
                )
                for _ in range(5 if quick else 41)
            ]
            sent, viewed = (1000 * median(times) for times in zip(*pairs, strict=True))
            yield Row(
                f"First view of 1,000 rows after an upload, {interface}",
                viewed,
                sent,
                0.2,
                "ms",
                "one upload",
            )
