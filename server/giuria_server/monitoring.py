"""The request log, the health check and Prometheus metrics."""

import hmac
import os
import shutil
import time
from pathlib import Path

from flask import Blueprint, Flask, Response, g, request
from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
    multiprocess,
    values,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_LATEST
from sqlalchemy import func, select

from giuria_data_schema.errors import Message

from .database import db
from .errors import NotFound, Unavailable
from .jobs.models import Job
from .logs import log
from .settings import settings
from .storage import files
from .storage.references import is_wiped
from .storage.stores import DiskStore
from .web.access import Who, allow

blueprint = Blueprint("monitoring", __name__)

_REQUESTS = Counter("giuria_requests", "Requests answered.", ["endpoint", "status"])
_SECONDS = Histogram("giuria_request_seconds", "Time to answer a request.", ["endpoint"])


def init_app(app: Flask) -> None:
    app.before_request(_start)
    app.after_request(_finish)


def count_across_workers(folder: Path) -> None:
    """Make each process forked from this one count in a file, so that any of them can report for all."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    # The library looked for that variable when it was imported, which was before the folder was known.
    values.ValueClass = values.get_value_class()


def _start() -> None:
    g.started = time.perf_counter()


def _finish(response: Response) -> Response:
    seconds = time.perf_counter() - g.started
    endpoint = request.endpoint or "none"
    if settings().metrics_token:
        _REQUESTS.labels(endpoint, response.status_code).inc()
        _SECONDS.labels(endpoint).observe(seconds)
    # The rule stands for the path, because reset and invitation links carry their secret in the path.
    log.info(
        "request",
        method=request.method,
        route=request.url_rule.rule if request.url_rule else None,
        task=g.task.slug if "task" in g else None,
        user=g.get("user_id"),
        status=response.status_code,
        ms=round(seconds * 1000, 1),
    )
    return response


@blueprint.get("/healthz")
@allow(Who.ANYONE)
def health() -> dict[str, str]:
    db.session.execute(select(Job.id).limit(1))
    # A remote store is not asked: during its outage, the balancer would take away pages that still work.
    if isinstance(files(), DiskStore) and is_wiped():
        raise Unavailable("files-lost", Message("The storage holds none of the tasks' files."))
    return {"status": "ready"}


class _Jobs:
    def collect(self) -> list[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("giuria_jobs", "Background jobs.", labels=["kind", "state"])
        counts = select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
        for kind, state, count in db.session.execute(counts):
            gauge.add_metric([kind, state], count)
        return [gauge]


@blueprint.get("/metrics")
@allow(Who.ANYONE)
def metrics() -> Response:
    token = settings().metrics_token
    given = request.headers.get("Authorization", "")
    if not token or not hmac.compare_digest(given.encode(), f"Bearer {token.get_secret_value()}".encode()):
        raise NotFound
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)
    else:
        registry.register(REGISTRY)
    registry.register(_Jobs())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
