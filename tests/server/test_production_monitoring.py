"""The log and the metrics of a served site."""

import json
import subprocess
import sys

import requests
from bs4 import BeautifulSoup
from prometheus_client.parser import text_string_to_metric_families

from giuria_server.accounts import service as accounts
from giuria_server.users import links

from .harness import R, eventually, run_file
from .test_production import LIVE, connect, paused, status, web_workers, wrong_password


def logged(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


def test_logs_hold_no_secret(site, serve):
    site.host(phases={"evaluation": LIVE})
    site.admin()
    ada, server = site.team("Ada"), serve(site, "--no-jobs")
    with site.context():
        link = links.new_path(accounts.find_user(ada.email))
    browser = requests.Session()
    token = BeautifulSoup(browser.get(server.url + link).text, "html.parser").select_one("[name=csrf_token]")
    assert browser.post(server.url + link, {"csrf_token": token["value"], "password": "hunter2hunter2"}).ok
    wrong_password(server, "192.0.2.1")
    server.send(ada, run_file(R))
    server.api(ada, "GET", f"nowhere/{ada.token}?token={ada.token}")
    # gunicorn itself refuses these, and quotes them.
    for mistake in (
        f"GET {link} HTTP/1.1 \x01\r\n",
        f"GET / HTTP/1.1\r\nAuthorization Bearer {ada.token}\r\n",
    ):
        connection = connect(server)
        connection.sendall(f"{mistake}\r\n".encode())
        assert status(connection) == 400
    web_workers(server)[0].kill()
    eventually(lambda: "SIGKILL" in server.log.read_text())

    entries = logged(server)
    assert {"route": "/password/<token>", "method": "POST", "status": 302}.items() <= next(
        entry for entry in entries if entry.get("method") == "POST"
    ).items()
    assert sum("handle_error" in entry.get("place", "") for entry in entries) == 2
    for secret in (ada.token, link[-20:], "hunter2", "not the password", ada.email, "127.0.0.1"):
        assert secret not in server.log.read_text()


def test_logs_hold_no_text_of_errors_or_warnings(tmp_path):
    script = f"""
import logging, warnings
from giuria_server import logs
from giuria_server.app import open_site
from giuria_server.settings import Settings
from giuria_server.web.access import Who, allow

def fail(*_, **__):
    raise ValueError("GOLD")

logs.capture_libraries()
with open_site(Settings(home={str(tmp_path)!r})) as app:
    app.get("/fault/<name>")(allow(Who.ANYONE)(fail))
    app.test_client().get("/fault/GOLD")
    app.after_request_funcs[None].append(fail)  # Beyond our error pages, so Flask logs it.
    app.test_client().get("/fault/GOLD")
warnings.warn("GOLD")
logging.getLogger("botocore").error("GOLD %s", "GOLD")
"""
    log = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    events = {json.loads(line)["event"] for line in log.splitlines()}
    assert {"incident", "giuria_server", "py.warnings", "botocore"} <= events
    assert "GOLD" not in log


def test_metrics_need_the_token_and_add_up_across_workers(site, serve):
    server = serve(site, "--no-jobs", GIURIA_METRICS_TOKEN="for the scraper")
    workers = web_workers(server)

    def get(path, token=""):
        return requests.get(server.url + path, headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def counted():
        families = text_string_to_metric_families(get("/metrics", "for the scraper").text)
        samples = (sample for family in families for sample in family.samples)
        labels = {"endpoint": "accounts.sign_in", "status": "200"}
        return [one.value for one in samples if one.name == "giuria_requests_total" and one.labels == labels]

    assert [get("/metrics", token).status_code for token in ("x", site.admin().token)] == [404, 404]
    for idle, requests_sent in zip(workers, (2, 3), strict=True):
        with paused(idle):
            assert all(get("/login").ok for _ in range(requests_sent))
    for idle in workers:
        with paused(idle):
            assert counted() == [5]
    workers[0].kill()
    assert counted() == [5]
