"""Who is signed in to the pages."""

from flask import session
from sqlalchemy import bindparam, select

from ..database import db
from .models import User

_BY_KEY = select(User).where(User.session_key == bindparam("key"))


def signed_in_user() -> User | None:
    key = session.get("user")
    return db.session.scalar(_BY_KEY, {"key": key}) if key else None


def start(user: User) -> None:
    session.clear()
    session["user"] = user.session_key
    session.permanent = True


def end() -> None:
    session.clear()
