"""`giuria demo`, as a newcomer meets it."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import requests

from .harness import GIURIA


@contextmanager
def demo(home):
    command = [*GIURIA, "demo", "--home", home, "--port", "0", "--scale", "0.05"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_the_boards_are_filled_and_the_printed_run_can_be_sent_at_once(tmp_path):
    with demo(tmp_path) as printed:
        site = re.search(r"(http://127.0.0.1:\d+)/tasks/demo", printed)[1]
        email, password = re.search(r"(participant\S+) +password (\S+)", printed).groups()
        token = requests.post(f"{site}/api/v1/tokens", json={"email": email, "password": password}).json()[
            "token"
        ]
        task = f"{site}/api/v1/tasks/demo"
        about = requests.get(task).json()
        assert "synthetic" in about["title"]
        boards = [
            requests.get(f"{task}/tracks/{track['name']}/leaderboard").json() for track in about["tracks"]
        ]
        assert [(board["publication"], len(board["rows"])) for board in boards] == [
            (1, 8),
            (1, 9),
            (1, 8),
            (1, 8),
        ]

        sample = Path(re.search(r"submit (.*\.csv)", printed)[1]).read_bytes()
        headers = {"Authorization": f"Bearer {token}"}
        reply = requests.post(f"{task}/tracks/textual/runs", files={"file": sample}, headers=headers)
        assert (reply.status_code, reply.json()["phase"]) == (201, "practice")

        task, samples = f"{task}-kinds", Path(re.search(r"runs to try are (.*)", printed)[1])
        tracks = [track["name"] for track in requests.get(task).json()["tracks"]]
        assert len(tracks) == 7
        for track in tracks:
            board = requests.get(f"{task}/tracks/{track}/leaderboard").json()
            assert (len(board["rows"]), board["rows"][0]["team"]) == (3, "Aquila"), track
            (sample,) = samples.parent.glob(samples.name.replace("*", track, 1))
            files = {"file": (sample.name, sample.read_bytes())}
            reply = requests.post(f"{task}/tracks/{track}/runs", files=files, headers=headers)
            assert (reply.status_code, reply.json()["phase"]) == (201, "practice"), track
    with demo(tmp_path) as again:
        assert email in again
        assert password not in again


def test_it_leaves_a_real_site_alone(tmp_path):
    (tmp_path / "giuria.db").write_text("A real site")
    done = subprocess.run([*GIURIA, "demo", "--home", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["A real site"]


def test_a_busy_port_leaves_nothing_behind(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = subprocess.run([*GIURIA, "demo", "--home", tmp_path, "--port", str(busy.getsockname()[1])])
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
