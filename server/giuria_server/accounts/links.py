"""Password links. An account has one at a time, which sets its password or verifies its address."""

import hashlib
from datetime import timedelta

from giuria_data_schema.errors import Message

from .. import mail, ratelimit, signing
from ..database import db, transaction
from ..settings import settings
from .models import User, new_key
from .service import find_user, normal_email

LIFE = timedelta(days=3)


def _fingerprint(user: User) -> str:
    return hashlib.sha256((user.session_key + (user.link_key or "")).encode()).hexdigest()[:16]


def new_path(user: User, vouching_task: int | None = None) -> str:
    """The path of a new link, which ends the account's earlier one."""
    with transaction():
        user.link_key = new_key()
    return "/password/" + signing.sign("password", [user.id, _fingerprint(user), vouching_task])


def new_link(user: User) -> str:
    """Like `new_path`, with the site's address, for mail and commands."""
    return settings().address() + new_path(user)


def end(user: User) -> None:
    with transaction():
        user.link_key = new_key()


def read(token: str) -> tuple[User, int | None]:
    """The link's account, and the task whose organiser made the link, if one did."""
    user_id, fingerprint, vouching_task = signing.unsign("password", token, LIFE)
    user = db.session.get(User, user_id)
    if user is None or _fingerprint(user) != fingerprint:
        raise signing.expired()
    return user, vouching_task


def mail_link(address: str, origin: str | None) -> None:
    """Mail a new link if the address has an account. The caller is not told whether it has."""
    ratelimit.ACCOUNT_ACTIONS.spend(origin)
    ratelimit.RESET_MAIL.spend(normal_email(address))
    if user := find_user(address):
        with transaction():
            mail.send(
                [user],
                Message("Your account on %(site)s", site=settings().site_name),
                Message(
                    "Open this link within three days to set your password or verify your address:\n\n"
                    "%(link)s\n\nEarlier links no longer work. "
                    "If you did not ask for it, ignore this message.",
                    link=new_link(user),
                ),
            )
