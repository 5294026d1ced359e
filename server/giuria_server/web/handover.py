"""Carries a secret that is shown once, such as a new token, from a POST to the page that it redirects to.

The secret travels encrypted in the session cookie, so it is in no address and no log.
"""

import base64
import hmac
import json
from contextlib import suppress
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from flask import current_app, redirect, request, session
from werkzeug import Response

_LIFE_SECONDS = 300


def _cipher() -> Fernet:
    key = hmac.digest(current_app.config["SECRET_KEY"].encode(), b"handover", "sha256")
    return Fernet(base64.urlsafe_b64encode(key))


def redirect_with(target: str, **values: str | None) -> Response:
    """A redirect to a page of this site, whose view gets the values from `take`."""
    session["handover"] = [urlsplit(target).path, _cipher().encrypt(json.dumps(values).encode()).decode()]
    return redirect(target)


def take() -> dict[str, str]:
    """The values that were handed to this page. Empty on any later visit."""
    path, sealed = session.get("handover", (None, None))
    if path == request.path:
        del session["handover"]
        with suppress(InvalidToken):
            return json.loads(_cipher().decrypt(sealed, ttl=_LIFE_SECONDS))
    return {}
