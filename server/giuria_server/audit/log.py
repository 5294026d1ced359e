"""Writing to the audit log."""

import secrets
import traceback

from sqlalchemy import insert
from sqlalchemy.exc import SQLAlchemyError

from ..database import db, transaction
from ..logs import log_error
from ..users.models import User
from .models import Entry, Incident

_ADD_ENTRY = insert(Entry)


def record(
    task_id: int | None, actor: User | None, action: str, *, person: User | None = None, **details: object
) -> None:
    """Log an action in the transaction that performs it. No actor means a command on the server."""
    entry = {
        "task_id": task_id,
        "actor_id": actor and actor.id,
        "action": action,
        "person_id": person and person.id,
        "details": details,
    }
    with transaction():
        db.session.connection().execute(_ADD_ENTRY, entry)


def record_incident(error: BaseException, *, task_id: int | None, user_id: int | None, place: str) -> str:
    """Keep the trace for the organisers, and return the reference to give to the participant."""
    reference = secrets.token_hex(5)
    log_error("incident", error, reference=reference, place=place)
    trace = "".join(traceback.format_exception(error))
    try:
        db.session.rollback()
        with transaction():
            db.session.add(
                Incident(reference=reference, task_id=task_id, user_id=user_id, place=place, trace=trace)
            )
    except SQLAlchemyError as failure:
        log_error("incident not stored", failure, reference=reference)
    return reference
