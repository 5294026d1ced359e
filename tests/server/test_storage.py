"""Stored files: checked when they are read, removed when nothing needs them, and never lost unawares."""

import hashlib
import shutil
import threading
import zipfile
from datetime import timedelta

import pytest

from giuria_server.backup import saving
from giuria_server.database import now
from giuria_server.storage import cleanup, files
from giuria_server.worker import sweep

from .harness import G2, G, R, S, Site, gold_file, run_file

LIVE = {"evaluation": {"split": "test", "scores": "live"}}


def sha(data):
    return hashlib.sha256(data).hexdigest()


def stored(site):
    with site.context():
        return set(files().digests())


@pytest.fixture
def sweep_after(clock):
    def run(site, **delay):
        clock(now() + timedelta(**delay))
        with site.context():
            sweep()

    return run


def test_a_deleted_drafts_gold_leaves_the_backup_at_once_and_the_storage_a_day_later(
    site, sweep_after, tmp_path
):
    organiser = site.host(phases=LIVE)
    site.team("Ada").send(R), site.team("Bea").send(S)
    organiser.finish()
    site.work()
    needed = stored(site)
    site.host(slug="draft", gold=G2, launch=False).post("console/delete")
    assert stored(site) - needed == {sha(gold_file(G2))}

    with site.context():
        manifest, _lost = saving.save(tmp_path / "site.zip", lambda _done, _total: None)
    assert set(manifest.files) == needed
    assert f"files/{sha(gold_file(G2))}" not in zipfile.ZipFile(tmp_path / "site.zip").namelist()

    sweep_after(site, hours=0), sweep_after(site, hours=23)
    assert sha(gold_file(G2)) in stored(site)
    sweep_after(site, hours=2)
    assert stored(site) == needed


def test_a_file_that_is_stored_again_gets_a_new_day(site, sweep_after):
    site.host()
    with site.context():
        digest = files().put(run_file(R))
    sweep_after(site, hours=0)
    sweep_after(site, hours=23)
    with site.context():
        files().put(run_file(R))  # As an upload does, just before it commits its row.
    sweep_after(site, hours=2)
    assert digest in stored(site)


def test_an_upload_during_the_removal_of_its_bytes_keeps_them(site, sweep_after, monkeypatch):
    site.host()
    ada, replies = site.team("Ada"), []
    sender = threading.Thread(target=lambda: replies.append(ada.send(R)))
    with site.context():
        files().put(run_file(R))
        remove = files().remove

        def remove_during_an_upload(digest):
            sender.start()
            sender.join(1)
            remove(digest)

        monkeypatch.setattr(files(), "remove", remove_during_an_upload)
    sweep_after(site, hours=0), sweep_after(site, hours=25)
    sender.join()
    assert ada.api("GET", f"runs/{replies[0].json['id']}/file").data == run_file(R)


def test_a_run_accepted_after_the_search_for_references_keeps_its_file(site, sweep_after, monkeypatch):
    site.host()
    ada, search = site.team("Ada"), cleanup.referenced_digests
    with site.context():
        files().put(run_file(R))
    sweep_after(site, hours=0)

    def search_then_upload(*arguments):
        found, sender = search(*arguments), threading.Thread(target=lambda: ada.send(R))
        sender.start(), sender.join()
        return found

    monkeypatch.setattr(cleanup, "referenced_digests", search_then_upload)
    sweep_after(site, hours=25)
    assert ada.api("GET", f"runs/{ada.runs()[0]['id']}/file").data == run_file(R)


def test_another_database_on_the_same_storage_removes_nothing(tmp_path, sweep_after):
    store = str(tmp_path / "store")
    with (
        Site(tmp_path, home=tmp_path / "real", storage=store) as real,
        Site(tmp_path, home=tmp_path / "mistaken", storage=store) as mistaken,
    ):
        real.host()
        sweep_after(real, hours=0)
        before = stored(real)
        mistaken.admin()
        sweep_after(mistaken, hours=0), sweep_after(mistaken, days=2)
        assert stored(real) == before != set()


def test_a_damaged_file_is_neither_served_nor_scored_on(tmp_path):
    home = tmp_path / "home"
    with Site(tmp_path, home=home) as site:
        organiser, ada = site.host(phases=LIVE), site.team("Ada")
        key = ada.send(R).json["id"]
        (home / "files" / sha(run_file(R))).write_bytes(run_file(S))
        assert ada.api("GET", f"runs/{key}/file").status_code == 500
        assert f"{sha(run_file(R))} is damaged" in organiser.open("console").text

    (home / "files" / sha(gold_file(G))).write_bytes(gold_file(S))
    with Site(tmp_path, home=home) as restarted:
        ada = restarted.person("Ada")
        reply = ada.send(S)
        assert (reply.status_code, "Try again" in reply.json["detail"]) == (500, False)
        assert len(ada.runs()) == 1


def test_a_site_whose_files_were_wiped_is_unhealthy_and_does_not_start(tmp_path):
    with Site(tmp_path, home=tmp_path / "home", storage=str(tmp_path / "store")) as site:
        site.host()
        assert site.person().open("/healthz").status == 200
        shutil.rmtree(tmp_path / "store")
        assert site.person().open("/healthz").status == 503
        for command in (("serve", "--port", "0"), ("worker",)):
            started = site.command(*command, timeout=120)
            assert (started.returncode, "holds none of their files" in started.stderr) == (1, True)


def test_the_generated_secret_lasts_as_long_as_the_files(tmp_path):
    lasting = {"database_url": f"sqlite:///{tmp_path}/site.db", "storage": str(tmp_path / "store")}
    with (
        Site(tmp_path, home=tmp_path / "first", **lasting) as first,
        Site(tmp_path, home=tmp_path / "after a wipe", **lasting) as second,
    ):
        assert first.app.secret_key == second.app.secret_key
