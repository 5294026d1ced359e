"""gunicorn, with a job worker beside it."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

THREADS = 32
"""A slow upload holds one thread and nothing else, so each worker has many."""


class _Application(BaseApplication):
    def __init__(self, app: Callable[..., Any], options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Callable[..., Any]:
        return self._app


class _Supervisor(Arbiter):
    """Starts the job worker again whenever it dies, as gunicorn does for its own workers."""

    jobs_home: Path | None = None
    _jobs: subprocess.Popen[bytes] | None = None

    def manage_workers(self) -> None:
        super().manage_workers()
        if self.jobs_home and (self._jobs is None or self._jobs.poll() is not None):
            arguments = ["worker", "--home", str(self.jobs_home), "--parent", str(os.getpid())]
            self._jobs = subprocess.Popen([sys.executable, "-m", "giuria_scorer", *arguments])

    def stop(self, graceful: bool = True) -> None:
        if self._jobs:
            self._jobs.terminate()
        super().stop(graceful)


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything else is done, so that a port in use fails at once and port 0 picks a free one."""
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
    )


def run(
    app: Callable[..., Any], listener: socket.socket, workers: int, jobs_home: Path | None = None
) -> None:
    """Serve until stopped. The caller must hold no database connection, since this forks."""
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "gthread",
        "threads": THREADS,
        "keepalive": 5,
        "graceful_timeout": 20,
        "loglevel": "warning",
        # ProxyFix alone decides whose forwarding headers to believe.
        "forwarded_allow_ips": "",
        "control_socket_disable": True,
    }
    supervisor = _Supervisor(_Application(app, options))
    supervisor.jobs_home = jobs_home
    supervisor.run()
