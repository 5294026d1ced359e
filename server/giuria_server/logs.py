"""Logs as JSON lines. They hold no address, header, body or error text, so no gold, token or password."""

import logging
import sys
import traceback
from pathlib import Path

import structlog

structlog.configure(
    processors=[
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.JSONRenderer(),
    ],
    logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    cache_logger_on_first_use=True,
)
log = structlog.get_logger()


def _kind_and_place(error: BaseException) -> dict[str, object]:
    """The error's class and its last eight stack frames, as fields of a log line."""
    cause = error.__cause__ or error
    frames = [
        f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in traceback.extract_tb(cause.__traceback__)
    ]
    return {"error": type(cause).__name__, "frames": frames[-8:]}


def log_error(event: str, error: BaseException, **fields: object) -> None:
    """Log an error's kind and place. Its text can quote gold, so only the organisers' console shows that."""
    log.error(event, **_kind_and_place(error), **fields)


class _LibraryHandler(logging.Handler):
    """Logs which library wrote a record, and where. The text is left out, since it can quote a label."""

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, object] = {"place": f"{record.filename}:{record.lineno} {record.funcName}"}
        if record.exc_info and (error := record.exc_info[1]):
            fields |= _kind_and_place(error)
        elif record.name == "gunicorn.error" and record.module == "arbiter":
            # The master process tells of workers that died, and never sees a request.
            fields["message"] = record.getMessage()
        (log.error if record.levelno >= logging.ERROR else log.warning)(record.name, **fields)


def capture_libraries() -> None:
    """Send what other packages log or warn of through our log. For the site's long-running processes."""
    logging.basicConfig(handlers=[_LibraryHandler(logging.WARNING)], force=True)
    logging.captureWarnings(True)
