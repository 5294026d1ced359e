"""Values that travel through a link or a form and must come back unchanged."""

from datetime import timedelta
from typing import Any

from flask import current_app
from itsdangerous import BadData, URLSafeTimedSerializer

from giuria_data_schema.errors import Message

from .errors import Forbidden


def _serializer(purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=purpose)


def sign(purpose: str, value: Any) -> str:
    """A URL-safe token that holds the JSON value. It is signed, but not encrypted."""
    return _serializer(purpose).dumps(value)


def expired() -> Forbidden:
    return Forbidden("expired", Message("This link or form has expired or has already been used."))


def unsign(purpose: str, token: str, valid_for: timedelta = timedelta(days=1)) -> Any:
    """The value in a token that was signed for this purpose. Raises Forbidden if it is forged or too old."""
    try:
        return _serializer(purpose).loads(token, max_age=int(valid_for.total_seconds()))
    except BadData:
        raise expired() from None
