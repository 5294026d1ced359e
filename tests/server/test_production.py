"""The site as it is deployed: real gunicorn processes, real sockets and real signals."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests
import sqlalchemy as sa

from giuria_server.database import db, now, transaction
from giuria_server.jobs.models import Job
from giuria_server.memory import remember
from giuria_server.ratelimit import SIGN_IN

from .harness import R, S, eventually, run_file

ROOT = Path(__file__).parents[2]
LIVE = {"split": "test", "scores": "live", "runs_per_day": 1000}
DISTINCT_RUNS = [run_file(labels) for labels in itertools.product("01", repeat=6)]


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30)


def start_request(server, request, held_back):
    """Send all but the last bytes of a request. Returns the connection and those bytes."""
    prepared, connection = request.prepare(), connect(server)
    body = prepared.body if isinstance(prepared.body, bytes) else prepared.body.encode()
    headers = "".join(f"{name}: {value}\r\n" for name, value in prepared.headers.items())
    head = f"{prepared.method} {prepared.path_url} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n"
    connection.sendall(head.encode() + body[:-held_back])
    return connection, body[-held_back:]


def start_upload(server, person, data):
    url = f"{server.url}/api/v1/tasks/six/tracks/a/runs"
    return start_request(server, requests.Request("POST", url, person.headers, {"file": data}), 50)


def status(connection):
    with connection, connection.makefile("rb") as reply:
        return int(reply.readline().split()[1])


def children(server):
    """The web workers and the job workers."""
    every = psutil.Process(server.process.pid).children()
    with suppress(psutil.NoSuchProcess):
        jobs = [child for child in every if "--parent" in child.cmdline()]
        return [child for child in every if child not in jobs], jobs
    return [], []


def web_workers(server):
    eventually(lambda: len(children(server)[0]) == 2)
    return children(server)[0]


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def jobs(site):
    with site.context():
        return db.session.scalars(sa.select(Job)).all()


def test_ten_uploads_at_once_for_one_slot(site, serve):
    site.host(phases={"evaluation": LIVE | {"runs": 1}})
    teams, server = [site.team(name) for name in ("Ada", "Bea", "Cleo")], serve(site, "--no-jobs")
    workers = web_workers(server)
    for team in teams:
        started = []
        for idle, runs in zip(workers, (DISTINCT_RUNS[:5], DISTINCT_RUNS[5:10]), strict=True):
            with paused(idle):  # So that each worker is sure to get five.
                started += [start_upload(server, team, run) for run in runs]
                requests.get(f"{server.url}/healthz", timeout=30)
        for connection, rest in started:
            connection.sendall(rest)
        assert sorted(status(connection) for connection, _ in started) == [201] + [409] * 9
        assert len(team.runs()) == 1
    assert len(server.api(teams[0], "GET", "tracks/a/leaderboard").json()["rows"]) == 3


def test_a_killed_server_leaves_each_run_scored_or_absent(site, serve):
    site.host(phases={"evaluation": LIVE | {"runs": 64}})
    ada, server, acknowledged = site.team("Ada"), serve(site, "--no-jobs"), {}

    def send(run):
        with suppress(requests.RequestException):
            acknowledged[run] = server.send(ada, run).json()
        if len(acknowledged) >= 8:
            with suppress(ProcessLookupError):
                os.killpg(server.process.pid, signal.SIGKILL)

    unfinished, _rest = start_upload(server, ada, DISTINCT_RUNS[-1])
    with unfinished, ThreadPoolExecutor(8) as pool:
        list(pool.map(send, DISTINCT_RUNS[:-1]))
    eventually(lambda: server.process.poll() is not None)
    # A commit that was already on its way to the database still lands; this waits for its lock.
    assert ada.send(DISTINCT_RUNS[-1]).status_code == 201

    kept = {run["id"]: run["score"] for run in ada.runs()}
    assert 8 < len(kept) < 64
    assert {(run["id"], run["score"]) for run in acknowledged.values()} <= kept.items()
    assert {row["run"]: row["score"] for row in ada.board()} == kept
    assert ada.api("GET", "team").json["quotas"][0]["left"] == 64 - len(kept)
    assert all(ada.api("GET", f"runs/{key}/file").data in DISTINCT_RUNS for key in kept)
    run, first = acknowledged.popitem()
    assert ada.send(run).json["id"] == first["id"]


def test_slow_uploads_block_nobody(site, serve):
    site.host(phases={"evaluation": LIVE})
    ada, bea = site.team("Ada"), site.team("Bea")
    server = serve(site, "--no-jobs", "--workers", "1", GIURIA_DATABASE_CONNECTIONS="4")
    slow = [start_upload(server, ada, run) for run in DISTINCT_RUNS[:40]]
    # Each of these is refused, and then neither sends nor leaves. gunicorn alone waits two seconds for each.
    refused = [connect(server) for _ in range(50)]
    for connection in refused:
        connection.sendall(b"POST /api/v1/tasks/six/runs HTTP/1.0\r\nContent-Length: 100\r\n\r\n")
    assert all(connection.recv(100).split()[1] == b"401" for connection in reversed(refused))
    assert server.send(bea, run_file(R)).status_code == 201
    assert len(server.api(bea, "GET", "tracks/a/leaderboard").json()["rows"]) == 1
    for connection, rest in slow:
        connection.sendall(rest)
    assert {status(connection) for connection, _ in slow} == {201}
    for connection in refused:
        connection.close()


def test_a_request_that_stalls_overflows_or_breaks_off_changes_nothing(site, serve):
    organiser = site.host()
    ada, server = site.team("Ada"), serve(site, "--no-jobs", GIURIA_STALL_SECONDS="1")
    stalled, _rest = start_upload(server, ada, run_file(R))
    assert status(stalled) == 400
    # The client reads no reply until it has sent everything, long after the refusal.
    oversized, rest = start_upload(server, ada, bytes(51_000_000))
    oversized.sendall(rest)
    assert status(oversized) == 413
    assert ada.runs() == []

    token = organiser.open("/account").html.select_one("[name$=csrf_token]")["value"]
    form = requests.Request(
        "POST",
        f"{server.url}/tasks/six/console/announcements",
        data={"csrf_token": token, "title": "News", "body": "The deadline is not moved"},
        cookies={"giuria": organiser.client.get_cookie("giuria").value},
    )
    broken, _rest = start_request(server, form, len("+not+moved"))
    broken.shutdown(socket.SHUT_WR)
    assert status(broken) == 400
    assert "The deadline is" not in organiser.open("console/announcements").text
    whole, rest = start_request(server, form, 1)
    whole.sendall(rest)
    assert status(whole) == 302


@contextmanager
def procfile_process(kind, env, folder):
    lines = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())
    # The last --host wins, and keeps the test on loopback.
    command = lines[kind] + (" --host 127.0.0.1" if kind == "web" else "")
    folder.mkdir()
    env = env | {"PORT": "0", "PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_the_procfile_runs_on_machines_that_share_no_disk(backend, make_site, tmp_path):
    # Without PostgreSQL and S3, a file and a folder outside every process's home stand in for them.
    stand_ins = {"database_url": f"sqlite:///{tmp_path}/site.db", "storage": f"{tmp_path}/store"}
    chosen = stand_ins | {"secret_key": "one secret for all"} | backend
    env = os.environ | {"DATABASE_URL": chosen["database_url"], "GIURIA_STORAGE": chosen["storage"]}
    env |= {"GIURIA_SECRET_KEY": chosen["secret_key"], "WEB_CONCURRENCY": "1"}
    with ExitStack() as stack:
        kinds = {"one": "web", "two": "web", "three": "worker"}
        *webs, _worker = [
            stack.enter_context(procfile_process(kind, env, tmp_path / name)) for name, kind in kinds.items()
        ]
        one, two = (web.stdout.readline().decode().split()[3].rstrip(",") for web in webs)
        site = make_site(**chosen)
        organiser, ada = site.host(phases={"evaluation": LIVE}), site.team("Ada")

        def call(machine, person, method, path, **options):
            url = f"{machine}/api/v1/tasks/six/{path}"
            reply = requests.request(method, url, headers=person.headers, timeout=60, **options)
            assert reply.ok, reply.text
            return reply

        assert call(two, ada, "GET", "tracks/a/leaderboard").json()["rows"] == []
        run = call(one, ada, "POST", "tracks/a/runs", files={"file": run_file(R)}).json()
        assert call(two, ada, "GET", f"runs/{run['id']}/file").content == run_file(R)
        assert call(two, ada, "GET", "tracks/a/leaderboard").json()["rows"][0]["run"] == run["id"]
        call(one, organiser, "POST", "phases/evaluation/close")
        call(two, organiser, "POST", "phases/evaluation/publish")

        cookies = {"giuria": organiser.client.get_cookie("giuria").value}
        for machine in (one, two):
            pack = f"{machine}/tasks/six/console/phases/evaluation/packs/1.zip"
            reply = eventually(lambda pack=pack: requests.get(pack, cookies=cookies, timeout=60))
            assert reply.content.startswith(b"PK")
    assert '"event": "job"' in (tmp_path / "three" / "log").read_text()


def wrong_password(server, forwarded_for):
    return requests.post(
        f"{server.url}/api/v1/tokens",
        json={"email": "ada@example.org", "password": "not the password"},
        headers={"X-Forwarded-For": forwarded_for},
        timeout=60,
    ).status_code


def use_up_sign_ins(site, origin):
    with site.context():
        for _ in range(SIGN_IN.most):
            SIGN_IN.spend("ada@example.org", origin)


def test_behind_a_proxy(site, serve):
    site.host()
    ada, server = site.team("Ada"), serve(site, "--no-jobs", GIURIA_URL="https://tasks.example.org")
    forwarded = {"Host": "forged.example.net", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}

    def get(path, **options):
        return requests.get(
            server.url + path, headers=forwarded, allow_redirects=False, timeout=60, **options
        )

    form = get("/login")
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(form.headers["Set-Cookie"].split("; "))
    assert "Strict-Transport-Security" in form.headers
    assert get("/account").headers["Location"].startswith("/login")
    team_page = get("/tasks/six/team", cookies={"giuria": ada.client.get_cookie("giuria").value}).text
    assert f"https://tasks.example.org/tasks/six/team/join/{ada.invitation}" in team_page
    assert "forged" not in team_page

    use_up_sign_ins(site, "192.0.2.1")
    # Only the last address is the proxy's word. The others came from the client.
    assert wrong_password(server, "192.0.2.2, 192.0.2.1") == 429
    assert wrong_password(server, "192.0.2.1, 192.0.2.2") == 401


def test_by_default_it_is_private_and_believes_no_proxy(site, serve):
    server = serve(site, "--no-jobs")
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
    assert "no administrator yet" in server.log.read_text()
    assert requests.get(f"{server.url}/metrics", timeout=60).status_code == 404
    use_up_sign_ins(site, "127.0.0.1")
    assert wrong_password(server, "192.0.2.2") == 429
    server.process.terminate()
    assert server.process.wait(30) == 0


def test_a_killed_workers_job_is_finished(site, serve):
    organiser, ada = site.host(), site.team("Ada")
    ada.send(R), ada.send(S)
    organiser.finish()
    server = serve(site, "--workers", "1")
    eventually(lambda: jobs(site)[0].state == "running")
    [doomed] = children(server)[1]
    doomed.kill()
    doomed.wait(30)
    assert (jobs(site)[0].state, jobs(site)[0].due_at > now()) == ("running", True)
    with site.context(), transaction():
        db.session.execute(sa.update(Job).values(due_at=now()))  # Instead of waiting for the lease to end.
    eventually(lambda: jobs(site)[0].state == "done", 120)
    assert jobs(site)[0].attempts == 2
    assert ada.api("GET", "tracks/a/comparison").status_code == 200

    [orphan] = children(server)[1]
    server.process.kill()
    eventually(lambda: not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE)


def test_a_store_that_is_away_asks_for_a_retry(make_site, tmp_path):
    store = tmp_path / "store"
    site = make_site(storage=str(store))
    site.host(phases={"evaluation": LIVE | {"runs": 1}})
    ada = site.team("Ada")
    assert ada.send(R, dry_run=1).status_code == 200
    newly_started = make_site(storage=str(store)).person("Ada")  # It has yet to read the gold.
    away = store.rename(tmp_path / "away")
    store.touch()
    for reply in (ada.send(R), newly_started.send(R)):
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "10")
        assert "Try again" in reply.json["detail"]
    store.unlink()
    away.rename(store)
    assert newly_started.send(R).status_code == 201


def test_a_crowd_that_misses_the_cache_builds_once(site):
    crowd, builds = threading.Barrier(8), []

    def build():
        builds.append(time.sleep(0.1))
        return len(builds)

    def view(version):
        with site.context():
            crowd.wait()
            return remember("board", version, build)

    with ThreadPoolExecutor(8) as pool:
        assert [set(pool.map(view, [version] * 8)) for version in "ab"] == [{1}, {2}]
