"""Small factories that let a scenario read like its story.

The common task has six items in three classes of unequal size, and ranks by weighted F1. Code that assumes
two classes or the default metric therefore disagrees with scikit-learn, which gives the expected scores.
"""

import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import requests
import yaml
from bs4 import BeautifulSoup
from jinja2 import MemcachedBytecodeCache
from sklearn.metrics import f1_score

from giuria_data_schema.task.loading import load_task
from giuria_server.accounts import service as accounts
from giuria_server.app import open_site
from giuria_server.authoring import drafts
from giuria_server.database import db
from giuria_server.settings import Settings
from giuria_server.users import sessions, tokens
from giuria_server.worker import run_next

GIURIA = [sys.executable, "-m", "giuria_scorer"]
IDS = ["t83", "t37", "t70", "t36", "t59", "t12"]
DEV_IDS = ["d44", "d18", "d92", "d05", "d61", "d27"]
CLASSES = [0, 1, 2]
METRIC = "weighted_f1"
G, G2 = "112000", "102000"
"""The gold and its correction, a digit an item."""
R, S, Z = "102000", "112100", "000000"
"""Runs. They rank S, R, Z on the gold, and R, S, Z on its correction."""
INVALID = "172000"
"""A run with a label that the task does not have."""


class _Compiled(dict):
    set = dict.__setitem__


COMPILED_TEMPLATES = MemcachedBytecodeCache(_Compiled())


def score_of(run, gold=G, average="weighted"):
    """scikit-learn's score of a run, to the six decimals of `Person.ranking`."""
    return round(f1_score(list(gold), list(run), average=average), 6)


def printed_score(run, gold=G, average="weighted"):
    """The score as a page shows it."""
    return f"{score_of(run, gold, average):.4f}"


def run_file(labels, ids=IDS, header="id,label"):
    return "".join(
        [f"{header}\n", *(f"{id},{label}\n" for id, label in zip(ids, labels, strict=True))]
    ).encode()


def gold_file(labels, ids=IDS):
    return run_file(
        [f"{label},secret-{id}" for id, label in zip(ids, labels, strict=True)], ids, "id,label,topic"
    )


def track(**more):
    splits = {
        "dev": {"items": "data/dev.csv", "gold": "gold/dev.csv"},
        "test": {"items": "data/test.csv", "gold": "gold/test.csv", "slices": ["topic"]},
    }
    common = {"title": "A track", "label": "label", "metric": METRIC, "train": "data/train.csv"}
    return {**common, "splits": splits, **more}


def training_file(classes=CLASSES):
    """Twenty posts, in which one word gives away the class."""
    words, labels = ("buono", "cattivo", "dubbio"), [n % len(classes) for n in range(20)]
    posts = [f"{words[label]} esempio numero {n},{label}" for n, label in enumerate(labels)]
    return run_file(posts, [f"n{n}" for n in range(20)], "id,text,label")


def write_task(folder, *, slug="six", gold=G, phases=None, files=None, **spec):
    """A package with the tracks `a` and `b`. Keywords replace keys of task.yaml."""
    content = {
        "format": 1,
        "slug": slug,
        "title": "Six items",
        "language": "en",
        "timezone": "Europe/Rome",
        "registration": "open",
        "pages": {"Overview": "overview.md"},
        "terms": "terms.md",
        "labels": {"label": {"values": CLASSES}},
        "tracks": {"a": track(title="Track A"), "b": track(title="Track B")},
        "phases": phases or {"evaluation": {"split": "test"}},
        **spec,
    }
    written = {
        "task.yaml": yaml.safe_dump(content, sort_keys=False).encode(),
        "overview.md": b"# About\n\nA synthetic task.\n",
        "terms.md": b"Research use only.\n",
        "data/train.csv": training_file(),
        "data/test.csv": run_file([f"testo di prova {id}" for id in IDS], header="id,text"),
        "data/dev.csv": run_file([f"testo di sviluppo {id}" for id in DEV_IDS], DEV_IDS, "id,text"),
        "gold/test.csv": gold_file(gold),
        "gold/dev.csv": gold_file(G, DEV_IDS),
        **(files or {}),
    }
    for path, data in written.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


class Page:
    """A reply that can be read and whose forms can be sent."""

    def __init__(self, person, response):
        self.person, self.response, self.status = person, response, response.status_code
        self.html = BeautifulSoup(response.text if response.mimetype == "text/html" else "", "html.parser")
        self.path = response.request.full_path.rstrip("?")
        self.text = " ".join(self.html.get_text(" ").split())

    def press(self, button, fields=None, **named):
        """Send the first form with this button, as a browser would, with some fields changed."""
        pressed = next((b for b in self.html.select("form button") if b.get_text(strip=True) == button), None)
        assert pressed, f"no button {button!r} in: {self.text}"
        form, data = pressed.find_parent("form"), {}
        for input in form.select("input[name], textarea, select"):
            if input.name == "select":
                value = (input.select_one("option[selected]") or input.option)["value"]
            elif input.name == "textarea":
                value = input.get_text().removeprefix("\r\n")
            elif input.get("type") == "file" or (
                input.get("type") == "checkbox" and not input.has_attr("checked")
            ):
                continue
            else:
                value = input.get("value", "")
            data.setdefault(input["name"], []).append(value)
        if pressed.get("name"):
            data[pressed["name"]] = ""
        data |= {**(fields or {}), **named}
        action = form.get("action", self.path)
        return Page(self.person, self.person.client.post(action, data=data, follow_redirects=True))

    def confirm(self):
        """Say yes to an edit that waits for it, and accept its warnings."""
        warnings = [box["value"] for box in self.html.select("[name=acknowledged]")]
        return self.press("Confirm and save", acknowledged=warnings)


def attached(data, name="run.csv"):
    return io.BytesIO(data), name


class Person:
    """Someone with a browser and an API token, who deals with one task unless told otherwise."""

    def __init__(self, site, email=None, slug="six"):
        self.site, self.email, self.slug, self.client, self.headers = (
            site,
            email,
            slug,
            site.app.test_client(),
            {},
        )
        if email:
            with site.context():
                user = accounts.find_user(email) or accounts.create_user(email, proven=True)
                self.id, self.token = user.id, tokens.create(user, "tests")
            self.headers = {"Authorization": f"Bearer {self.token}"}
            with self.client.session_transaction() as session:
                session.update(sessions.new_session(user))

    def open(self, path=""):
        """A page: by its path on the site if that starts with a slash, else within the task."""
        full = path if path.startswith("/") else f"/tasks/{self.slug}/{path}".rstrip("/")
        return Page(self, self.client.get(full, follow_redirects=True))

    def post(self, path, **data):
        """Send a form that no page offers."""
        token = self.open("/account" if self.email else "/login").html.select_one("[name$=csrf_token]")[
            "value"
        ]
        full = path if path.startswith("/") else f"/tasks/{self.slug}/{path}"
        return Page(self, self.client.post(full, data={"csrf_token": token, **data}, follow_redirects=True))

    def api(self, method, path, **options):
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/tasks/{self.slug}/{path}".rstrip("/")
        return self.client.open(url, method=method, headers=self.headers, **options)

    def send(self, run, track="a", *, name="run.csv", form=None, **query):
        """Upload a run, given as bytes or as its six labels."""
        data = {"file": attached(run if isinstance(run, bytes) else run_file(run), name), **(form or {})}
        return self.api("POST", f"tracks/{track}/runs", data=data, query_string=query)

    def runs(self):
        return self.api("GET", "runs").json["runs"]

    def board(self, track="a", **query):
        return self.api("GET", f"tracks/{track}/leaderboard", query_string=query).json["rows"]

    def ranking(self, track="a", **query):
        return [(row["rank"], row["team"], round(row["score"], 6)) for row in self.board(track, **query)]

    def step(self, step, phase="evaluation"):
        return self.api("POST", f"phases/{phase}/{step}")

    def finish(self, phase="evaluation"):
        for step in ("close", "publish"):
            reply = self.step(step, phase)
            assert reply.status_code == 200, reply.text

    def correct(self, labels=None, exclude="", path="gold/test.csv"):
        """Propose a correction and return its preview."""
        file = {"file": attached(gold_file(labels), "gold.csv")} if labels else {}
        page = self.open(f"console/gold?path={path}")
        page = page.press("Preview the correction", file, reason="Second look", exclude=exclude)
        self.site.work()
        return self.open("console/gold/proposal") if page.status == 200 else page


class Site:
    def __init__(self, scratch, **settings):
        self.scratch, self.chosen = Path(scratch), settings
        with open_site(Settings(**settings)) as self.app:
            self.app.permanent_session_lifetime = timedelta(days=36500)
            self.app.jinja_env.bytecode_cache = COMPILED_TEMPLATES

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.context():
            db.engine.dispose()

    @contextmanager
    def context(self):
        with self.app.app_context():
            yield

    def host(self, package=None, *, organiser="organiser@example.org", launch=True, **spec):
        """Host a package, by default one from `write_task`, and return its organiser."""
        task = load_task(package or write_task(Path(tempfile.mkdtemp(dir=self.scratch)), **spec))
        person = Person(self, organiser, task.spec.slug)
        with self.context():
            user = accounts.find_user(organiser)
            campaign = drafts.create(task, user)
            if launch:
                drafts.launch(campaign, user, drafts.launchable(task))
        return person

    def person(self, name=None, slug="six"):
        return Person(self, name and f"{name.lower()}@example.org", slug)

    def admin(self):
        person = self.person("admin")
        with self.context():
            accounts.make_admin(accounts.find_user(person.email))
        return person

    def team(self, name, slug="six", email=None):
        person = self.person(email or name, slug)
        reply = person.api("POST", "teams", json={"name": name, "accept_terms": True})
        assert reply.status_code == 201, reply.text
        person.team, person.invitation = reply.json["id"], reply.json["invitation"]
        return person

    def work(self):
        """Run every job that is due."""
        while True:
            with self.context():
                if not run_next(self.app):
                    return

    def env(self, **more):
        """The environment in which a command finds this site."""
        names = {"database_url": "DATABASE_URL"}
        chosen = {names.get(key, f"GIURIA_{key.upper()}"): str(value) for key, value in self.chosen.items()}
        return {**os.environ, **chosen, **more}

    def command(self, *arguments, **options):
        command = [*GIURIA, *map(str, arguments)]
        return subprocess.run(command, env=self.env(), capture_output=True, text=True, **options)


class Server:
    """`giuria serve` as a process, on a free port."""

    def __init__(self, site, *arguments, **env):
        self.log = Path(tempfile.mkdtemp(dir=site.scratch)) / "server.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*GIURIA, "serve", "--port", "0", *arguments],
                env=site.env(**env),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        greeting = self.process.stdout.readline()
        assert greeting, self.log.read_text()
        self.url = greeting.split()[3].rstrip(",")
        assert requests.get(f"{self.url}/healthz", timeout=60).ok

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def api(self, person, method, path, **options):
        url = f"{self.url}/api/v1/tasks/{person.slug}/{path}"
        return requests.request(method, url, headers=person.headers, timeout=60, **options)

    def send(self, person, data, track="a", name="run.csv", **query):
        return self.api(person, "POST", f"tracks/{track}/runs", files={"file": (name, data)}, params=query)


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return result
