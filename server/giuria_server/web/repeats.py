"""Makes a form act once, however often it is sent.

Each page gives its forms a random `form_id`. The first POST with that id and content is recorded before
its view runs. If the view answers with a redirect, it has acted, and any repeat gets the same redirect
without reaching the view. Any other answer is a refusal, so the record is dropped and the form can be sent
again.
"""

import base64
import hashlib
import json
import secrets
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa
from cryptography.fernet import Fernet
from flask import Flask, g, redirect, request, session
from flask.sessions import session_json_serializer
from sqlalchemy.orm import Mapped, mapped_column
from werkzeug import Response

from giuria_data_schema.errors import Message

from ..database import Base, db, now, release_connection, transaction, upsert
from ..errors import Conflict
from ..logs import log_error
from ..storage import digest_of

FIELD = "form_id"
KEPT_FOR = timedelta(days=2)
LONGEST_WAIT_SECONDS = 60
_POLL_SECONDS = 0.05


class SentForm(Base):
    __tablename__ = "sent_form"

    key: Mapped[str] = mapped_column(primary_key=True)
    sent_at: Mapped[datetime] = mapped_column(default=now)
    answer: Mapped[bytes | None]
    """The redirect and the session that came with it, encrypted. None while the view is running."""


# Statements are built once, since building them costs more than running them.
_THIS_FORM = SentForm.key == sa.bindparam("form")
_FIND_ANSWER = sa.select(SentForm.answer).where(_THIS_FORM)
_STORE_ANSWER = sa.update(SentForm).where(_THIS_FORM)
_FORGET = sa.delete(SentForm).where(_THIS_FORM)


@cache
def _claim_statement(_dialect: str) -> sa.Executable:
    """Inserts a form's row and returns its key, or returns nothing if the row is already there."""
    return upsert(SentForm).on_conflict_do_nothing().returning(SentForm.key)


@dataclass(frozen=True)
class _Request:
    """What identifies one POST, and the session with which it arrived."""

    key: str
    cipher: Fernet
    """An answer can hold a sign-in or a new token, so only the same request can decrypt it."""
    session_before: str


def init_app(app: Flask) -> None:
    app.jinja_env.globals["form_id"] = lambda: secrets.token_hex(32)
    app.after_request(_record_answer)


def _session_text() -> str:
    return session_json_serializer.dumps(dict(session))


def _this_request() -> _Request | None:
    """None for a POST that no page's form sent."""
    if not request.form.get(FIELD):
        return None
    content: list[Any] = [request.full_path, list(request.form.items(multi=True))]
    for field, upload in request.files.items(multi=True):
        content.append([field, upload.filename, digest_of(upload.stream)])
        upload.stream.seek(0)
    digest = hashlib.sha512(json.dumps(content).encode()).digest()
    return _Request(digest[:32].hex(), Fernet(base64.urlsafe_b64encode(digest[32:])), _session_text())


def claim() -> Response | None:
    """None if this POST may act. Otherwise the answer that its first sending got."""
    sent = _this_request()
    while sent:
        with transaction():
            if db.session.connection().scalar(_claim_statement(db.engine.name), {"key": sent.key}):
                g.sent_form = sent
                return None
        if answer := _await_answer(sent):
            return answer
    return None


def earlier_answer() -> Response | None:
    """The answer that this same POST got before, if it acted."""
    sent = _this_request()
    return _await_answer(sent) if sent else None


def _await_answer(sent: _Request) -> Response | None:
    """Waits while the first sending is still being handled. None if there was none, or it was refused."""
    for _ in range(int(LONGEST_WAIT_SECONDS / _POLL_SECONDS) + 1):
        row = db.session.connection().execute(_FIND_ANSWER, {"form": sent.key}).first()
        release_connection()
        if row is None:
            return None
        if row.answer is not None:
            return _repeat(sent, row.answer)
        time.sleep(_POLL_SECONDS)
    raise Conflict(
        "already-sent",
        Message("This form was already sent, and it is still being handled or was interrupted."),
        Message("Open its page again to see whether it took effect, before you send it once more."),
    )


def _repeat(sent: _Request, answer: bytes) -> Response:
    location, session_before, session_after = json.loads(sent.cipher.decrypt(answer))
    # After a double click, the browser has thrown away the first reply and the cookie in it.
    if sent.session_before == session_before:
        session.clear()
        session.update(session_json_serializer.loads(session_after))
    return redirect(location)


def store_redirect(location: str) -> None:
    """Store the redirect that answers this form, with the session as it is now.

    This happens after every view. A view that calls it inside its own last transaction saves a commit, and
    must then leave the session as it is.
    """
    if sent := g.get("sent_form"):
        answer = sent.cipher.encrypt(json.dumps([location, sent.session_before, _session_text()]).encode())
        with transaction():
            db.session.connection().execute(_STORE_ANSWER, {"form": sent.key, "answer": answer})
        g.stored_redirect = location


def _record_answer(response: Response) -> Response:
    """Store the view's redirect, or forget a form that was refused."""
    if "sent_form" not in g or (response.location and response.location == g.get("stored_redirect")):
        return response
    try:
        db.session.rollback()
        if response.location:
            store_redirect(response.location)
        else:
            with transaction():
                db.session.connection().execute(_FORGET, {"form": g.sent_form.key})
    except sa.exc.SQLAlchemyError as error:
        log_error("form answer not stored", error)  # The view's own answer is still right.
    return response


def sweep() -> None:
    with transaction():
        db.session.execute(sa.delete(SentForm).where(SentForm.sent_at < now() - KEPT_FOR))
