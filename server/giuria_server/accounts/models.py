import secrets
from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from ..database import Base, now


def new_key() -> str:
    return secrets.token_urlsafe(18)


class User(Base):
    """A deleted account stays as a row without an address, so that runs and logs keep their shape."""

    __tablename__ = "account"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str | None] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(default="")
    password_hash: Mapped[str | None]
    oidc_subject: Mapped[str | None] = mapped_column(unique=True)
    session_key: Mapped[str] = mapped_column(default=new_key, unique=True)
    """Every session and password link depends on it, so changing it ends them all."""
    language: Mapped[str] = mapped_column(default="en")
    proven: Mapped[bool] = mapped_column(default=False)
    """Whether the address is known to be its holder's. Anyone can sign up with any address."""
    admin: Mapped[bool] = mapped_column(default=False)
    creator: Mapped[bool] = mapped_column(default=False)
    asked_to_create: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def creates_tasks(self) -> bool:
        return self.admin or self.creator


class ApiToken(Base):
    __tablename__ = "api_token"

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("account.id"), index=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)

    user: Mapped[User] = relationship()
