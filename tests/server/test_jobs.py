"""Jobs outlive their workers and the outages that they meet."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from giuria_server import worker
from giuria_server.database import db, now
from giuria_server.job_handlers import HANDLERS
from giuria_server.jobs.models import Job
from giuria_server.jobs.queue import Handler, enqueue
from giuria_server.storage import StorageError, staged

from .harness import eventually


@pytest.fixture
def queue(site, monkeypatch):
    """Queues a job that calls the given function, and returns a function that reads the job's row."""

    def add(work):
        monkeypatch.setitem(HANDLERS, "trial", Handler(lambda job, _: work(job), "results", 2, False))
        with site.context():
            job_id = enqueue("trial", {}).id

        def row():
            with site.context():
                return db.session.get_one(Job, job_id)

        return row

    return add


def raising(error):
    def work(_job):
        raise error

    return work


def later(clock, **time):
    clock((now() + timedelta(**time)).isoformat())


def test_workers_never_share_a_job(site, queue):
    ran = []
    jobs = [queue(lambda job: ran.append(job.id)) for _ in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: site.work(), range(4)))
    assert sorted(ran) == [job().id for job in jobs]


def test_a_failing_job_is_tried_again_and_then_reported(site, queue, clock):
    job = queue(raising(ValueError("a gold label")))
    site.work()
    assert (job().state, job().attempts) == ("queued", 1)
    later(clock, minutes=1)
    site.work()
    assert job().state == "failed"
    assert job().error.startswith("ValueError (")


def test_an_outage_uses_no_attempt_but_does_not_last_for_ever(site, queue, clock):
    job = queue(raising(StorageError()))
    for _ in range(4):
        site.work()
        assert (job().state, job().attempts) == ("queued", 0)
        later(clock, hours=1)
    for _ in range(2):
        later(clock, days=1)
        site.work()
    assert job().state == "failed"


def test_a_job_that_kills_every_worker_is_given_up(site, queue, clock):
    job = queue(raising(SystemExit()))
    for _ in range(2):
        with pytest.raises(SystemExit):
            site.work()
        site.work()  # Its lease still runs, so nobody takes it.
        later(clock, seconds=worker.LEASE.seconds + 1)
    site.work()
    assert (job().state, job().error) == ("failed", "The worker was stopped at every attempt.")


def test_a_stopping_worker_hands_its_job_back(site, queue):
    started, finish = threading.Event(), threading.Event()

    def wait(_job):
        started.set()
        finish.wait(30)

    job = queue(wait)
    worker.work(site.app, lambda: not started.is_set())
    assert (job().state, job().attempts) == ("queued", 0)
    assert job().due_at <= now()
    finish.set()
    eventually(lambda: not worker._running_jobs)
    assert job().state == "queued"


def test_only_old_staged_files_are_swept(site):
    with site.context():
        digest = staged().put(b"half a form")
        staged().sweep(now() - timedelta(hours=1))
        assert staged().path(digest).read_bytes() == b"half a form"
        staged().sweep(now() + timedelta(hours=1))
        assert staged().digests() == []
        with pytest.raises(StorageError):
            staged().path(digest)
