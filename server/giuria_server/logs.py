"""Logs as JSON lines. They hold no address, header, body or error text, so no gold, token or password."""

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


def log_error(event: str, error: BaseException, **fields: object) -> None:
    """Log an error's kind and place. Its text can quote gold, so only the organisers' console shows that."""
    cause = error.__cause__ or error
    frames = [
        f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in traceback.extract_tb(cause.__traceback__)
    ]
    log.error(event, error=type(cause).__name__, frames=frames[-8:], **fields)
