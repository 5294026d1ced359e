"""What the drill and the large site share: a synthetic task, a served site, and PostgreSQL with S3."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
import requests

from benchmarks.harness import GIURIA
from giuria_data_schema.task.loading import load_task
from giuria_server.accounts import service as accounts
from giuria_server.authoring import drafts
from giuria_server.registration import service as teams
from giuria_server.settings import variable
from giuria_server.tasks.task import Task, task_by_id
from giuria_server.users import tokens
from giuria_server.users.models import User

SERVICES = Path(__file__).parents[1] / ".ci" / "services"


class Split:
    """Synthetic items with their gold, and runs of a chosen quality."""

    def __init__(self, name: str, size: int, seed: int) -> None:
        self.name, self._random = name, np.random.default_rng(seed)
        self.ids = [f"{name[0]}{number}" for number in self._random.permutation(size)]
        self.gold = (self._random.random(size) < 0.4).astype(np.int16)

    def guess(self, error_rate: float) -> np.ndarray:
        return self.gold ^ (self._random.random(len(self.gold)) < error_rate)

    def table(self, **columns: Sequence[object] | np.ndarray) -> bytes:
        cells = zip(
            self.ids, *(np.asarray(column).astype(str).tolist() for column in columns.values()), strict=True
        )
        return "\n".join([",".join(["id", *columns]), *map(",".join, cells), ""]).encode()

    def texts(self) -> list[str]:
        return [f"synthetic post {id} about topic{number % 97}" for number, id in enumerate(self.ids)]

    def gold_table(self, labels: np.ndarray) -> bytes:
        return self.table(label=labels, topic=np.arange(len(labels)) % 7)


def write_task(
    folder: Path, slug: str, tracks: Sequence[str], splits: Sequence[Split], phases: Mapping[str, Any]
) -> Path:
    train = Split("learn", 2000, 0)
    files = {"data/train.csv": train.table(text=train.texts(), label=train.gold)}
    for split in splits:
        files[f"data/{split.name}.csv"] = split.table(text=split.texts())
        files[f"gold/{split.name}.csv"] = split.gold_table(split.gold)
    paths = {
        split.name: {"items": f"data/{split.name}.csv", "gold": f"gold/{split.name}.csv", "slices": ["topic"]}
        for split in splits
    }
    track = {"label": "label", "train": "data/train.csv", "splits": paths}
    spec = {
        "format": 1,
        "slug": slug,
        "title": "A synthetic task",
        "language": "en",
        "timezone": "Europe/Rome",
        "registration": "open",
        "pages": {"Overview": "overview.md", "Rules": "terms.md"},
        "terms": "terms.md",
        "labels": {"label": {"values": [0, 1]}},
        "tracks": {name: {"title": f"Track {name}", **track} for name in tracks},
        "phases": phases,
    }
    files |= {"task.yaml": json.dumps(spec, indent=1).encode()}
    files |= {"overview.md": b"Synthetic.\n", "terms.md": b"For measuring only.\n"}
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def launch(folder: Path, organiser: User) -> Task:
    package = load_task(folder)
    task = drafts.create(package, organiser)
    drafts.launch(task, organiser, drafts.launchable(package))
    return task_by_id(task.id)


def register(task: Task, name: str) -> tuple[User, str]:
    """A new team's only member, and their token."""
    user = accounts.create_user(f"{name.lower().replace(' ', '')}@example.org")
    teams.create(task, user, name, accepts_terms=True)
    return user, tokens.create(user, "benchmark")


@contextmanager
def site_environment(**settings: object) -> Iterator[None]:
    """Only these settings apply inside, so that a benchmark can never reach a real site."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIURIA_") and k != "DATABASE_URL"}
    chosen = {variable(name): str(value) for name, value in settings.items()}
    with patch.dict(os.environ, kept | chosen | {"PYTHONDONTWRITEBYTECODE": "", "no_proxy": "*"}, clear=True):
        yield


@contextmanager
def services() -> Iterator[tuple[dict[str, str], Callable[[str], None]]]:
    """Our own PostgreSQL and S3 servers: the settings that use them, and a way to call their script."""
    script = r"""
        source "$0" && start_services || exit
        env -0 | tr '\n' ' ' && echo
        while read -r line; do $line >&2; echo $?; done
    """
    env = os.environ | {"PYTHON": GIURIA[0]}
    with subprocess.Popen(
        ["bash", "-c", script, SERVICES],
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as shell:
        assert shell.stdin and shell.stdout
        exported = dict(pair.split("=", 1) for pair in shell.stdout.readline().split("\0")[:-1])
        if not exported:
            raise RuntimeError("PostgreSQL or the S3 server did not start.")

        def call(line: str) -> None:
            assert shell.stdin and shell.stdout
            print(line, file=shell.stdin, flush=True)
            if shell.stdout.readline() != "0\n":
                raise RuntimeError(f"{line} failed.")

        settings = {
            "database_url": exported["GIURIA_TEST_DATABASE"],
            "storage": exported["GIURIA_TEST_STORAGE"],
        }
        with patch.dict(os.environ, exported, clear=True):
            yield settings | {"secret_key": os.urandom(16).hex()}, call


class Server:
    """`giuria serve` on loopback, in a process group of its own. It keeps its port when started again."""

    def __init__(self, log: Path) -> None:
        self._log, self.url = log, "http://127.0.0.1:0"

    def start(self) -> None:
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*GIURIA, "serve", "--port", self.url.rpartition(":")[2]],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        assert self.process.stdout
        if not (greeting := self.process.stdout.readline()):
            raise RuntimeError(self._log.read_text()[-2000:])
        self.url = greeting.split()[3].rstrip(",")
        requests.get(f"{self.url}/healthz", timeout=60).raise_for_status()

    def kill_workers(self) -> None:
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def kill(self) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return bool(met)
