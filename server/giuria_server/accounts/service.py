"""Creating accounts, checking and resetting passwords, and roles."""

import hashlib
import threading
import unicodedata
from datetime import timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from email_validator import EmailNotValidError, validate_email
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from giuria_data_schema.errors import Message, excerpt, refuse

from .. import mail, ratelimit, signing
from ..audit.log import record
from ..database import db, release_connection, transaction
from ..errors import Conflict, Unauthenticated
from ..settings import settings
from . import tokens
from .models import User, new_key

SHORTEST_PASSWORD = 8
LINK_LIFE = timedelta(days=3)

_hasher = PasswordHasher()
# A hash takes 64 MB, so a crowd signing in at once waits its turn.
_hashing = threading.Semaphore(2)


def normal_email(address: str) -> str:
    local, _, domain = address.strip().lower().rpartition("@")
    # Sites on an intranet or under test use reserved domains, which the validator would refuse.
    stem, _, top = domain.rpartition(".")
    reserved = top in ("test", "local", "localhost", "invalid")
    try:
        checked = f"{local}@{stem or 'example'}.org" if reserved else f"{local}@{domain}"
        valid = validate_email(checked, check_deliverability=False)
    except EmailNotValidError:
        cause = Message("“%(address)s” is not an email address.", address=excerpt(address))
        raise refuse("bad-email", cause) from None
    return f"{valid.local_part}@{domain if reserved else valid.domain}"


def find_user(address: str) -> User | None:
    return db.session.scalar(select(User).filter_by(email=normal_email(address)))


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        cause = Message("The password must have at least %(count)s characters.", count=SHORTEST_PASSWORD)
        raise refuse("short-password", cause)
    with _hashing:
        return _hasher.hash(unicodedata.normalize("NFKC", password))


def has_password(user: User | None, password: str) -> bool:
    with _hashing:
        try:
            if user and user.password_hash:
                return _hasher.verify(user.password_hash, unicodedata.normalize("NFKC", password))
            _hasher.hash(password)  # So that an unknown address takes as long as a known one.
        except VerificationError:
            pass
    return False


def create_user(
    address: str, name: str = "", password: str | None = None, language: str = "en", *, proven: bool = False
) -> User:
    user = User(email=normal_email(address), name=name, language=language, proven=proven)
    user.password_hash = None if password is None else _hash(password)
    try:
        with transaction():
            db.session.add(user)
            db.session.flush()
    except IntegrityError:
        raise Conflict(
            "email-taken",
            Message("There is already an account for this address."),
            Message("Sign in, or reset its password."),
        ) from None
    return user


def authenticate(address: str, password: str, origin: str | None) -> User:
    address = normal_email(address)
    ratelimit.ACCOUNT_ACTIONS.spend(origin)
    ratelimit.SIGN_IN.spend(address, origin)
    user = find_user(address)
    release_connection()
    if not has_password(user, password) or user is None:
        raise Unauthenticated("bad-password", Message("The address or the password is wrong."))
    ratelimit.SIGN_IN.forget(address, origin)
    return user


def change_password(user: User, password: str) -> None:
    """Set the password, and end every session and password link. Replacing one also revokes the tokens."""
    hashed = _hash(password)
    with transaction():
        if user.password_hash:
            tokens.revoke_all(user)
        user.password_hash, user.session_key = hashed, new_key()


def _lock_out(user: User) -> None:
    with transaction():
        user.password_hash = user.oidc_subject = None
        user.session_key = new_key()
        tokens.revoke_all(user)


def reset_password(user: User, password: str, *, by_organiser: bool) -> None:
    """A reset may take the account back from someone else, so every other way in ends.

    That also means that an organiser cannot use a participant's link unnoticed. Only the first password of an
    account made on the server leaves its tokens.
    """
    hashed = _hash(password)
    with transaction():
        if by_organiser or user.password_hash or user.oidc_subject:
            _lock_out(user)
        user.password_hash, user.session_key, user.proven = hashed, new_key(), not by_organiser
        record(None, user, "password.set")


def claim(address: str) -> tuple[User, bool]:
    """The account to which the server's operator will give power, and whether it needs a password link.

    Whoever merely signed up with the address is locked out, until the operator hands them that link.
    """
    user = find_user(address) or create_user(address, proven=True)
    if not (user.proven or user.creates_tasks):
        with transaction():
            _lock_out(user)
            user.proven = True
    return user, user.password_hash is None and user.oidc_subject is None


def _fingerprint(user: User) -> str:
    return hashlib.sha256(user.session_key.encode()).hexdigest()[:16]


def password_path(user: User, vouching_task: int | None = None) -> str:
    """The path of a page that sets the account's password once."""
    return "/password/" + signing.sign("password", [user.id, _fingerprint(user), vouching_task])


def read_password_link(token: str) -> tuple[User, int | None]:
    """The link's account, and the task whose organiser made the link, if one did."""
    user_id, fingerprint, vouching_task = signing.unsign("password", token, LINK_LIFE)
    user = db.session.get(User, user_id)
    if user is None or _fingerprint(user) != fingerprint:
        raise signing.expired()
    return user, vouching_task


def mail_password_link(address: str, origin: str | None) -> None:
    ratelimit.ACCOUNT_ACTIONS.spend(origin)
    ratelimit.RESET_MAIL.spend(normal_email(address))
    if user := find_user(address):
        mail.send(
            [user],
            Message("Set your password on %(site)s", site=settings().site_name),
            Message(
                "Open this link within three days to set your password:\n\n%(link)s\n\n"
                "If you did not ask for it, ignore this message.",
                link=settings().address() + password_path(user),
            ),
        )


def rename(user: User, name: str) -> None:
    with transaction():
        user.name = name


def set_language(user: User, language: str) -> None:
    with transaction():
        user.language = language


def ask_to_create(user: User) -> None:
    if user.asked_to_create:
        return
    with transaction():
        user.asked_to_create = True
        mail.send(
            db.session.scalars(select(User).filter_by(admin=True)).all(),
            Message("%(person)s asks to create tasks", person=user.email),
            Message("Answer on this page:\n\n%(link)s", link=settings().address() + "/admin"),
        )


def set_creator(actor: User, user: User, creator: bool) -> None:
    with transaction():
        user.creator, user.asked_to_create = creator, False
        record(None, actor, "creator.approved" if creator else "creator.revoked", person=user)


def make_admin(user: User) -> None:
    with transaction():
        user.admin = True
        record(None, None, "admin.added", person=user)
