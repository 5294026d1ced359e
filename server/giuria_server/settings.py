"""Settings, read from GIURIA_* environment variables. docs/settings.md describes each."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from flask import current_app
from pydantic import AliasChoices, Field, PositiveInt, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from giuria_data_schema.limits import GB, MB, Limits

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GIURIA_", env_ignore_empty=True, validate_by_name=True, hide_input_in_errors=True
    )

    home: Path = Path("giuria-home")
    database_url: str | None = Field(None, validation_alias=AliasChoices("DATABASE_URL"))
    storage: str | None = None
    secret_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    url: Annotated[str, Field(pattern=r"^https?://[^/\s]+/?$")] | None = None
    proxies: Annotated[int, Field(ge=0)] | None = None
    site_name: str = "Giuria"
    rate_limits: bool = True
    metrics_token: SecretStr | None = None

    run_bytes: PositiveInt = 50 * MB
    unpacked_bytes: PositiveInt = 200 * MB
    archive_files: PositiveInt = 100
    package_bytes: PositiveInt = 4 * GB
    cell_bytes: PositiveInt = 1 * MB

    smtp_host: str | None = None
    smtp_port: int = 587
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_user: str | None = None
    smtp_password: SecretStr | None = None
    mail_from: str | None = None

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "OpenID Connect"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.smtp_host and not self.mail_from:
            raise ValueError("GIURIA_SMTP_HOST needs GIURIA_MAIL_FROM, the sender's address")
        if self.oidc_issuer and not self.oidc_client_id:
            raise ValueError("GIURIA_OIDC_ISSUER needs GIURIA_OIDC_CLIENT_ID")
        if "://" in (self.storage or "") and not self.secret_key:
            raise ValueError("GIURIA_STORAGE is remote: set the same GIURIA_SECRET_KEY on every machine")
        self.home = self.home.expanduser().resolve()
        return self

    @property
    def run_limits(self) -> Limits:
        return Limits(self.unpacked_bytes, self.archive_files, self.cell_bytes, self.package_bytes)

    @property
    def package_limits(self) -> Limits:
        return Limits(self.package_bytes, self.archive_files, self.cell_bytes, self.package_bytes)

    @property
    def https(self) -> bool:
        return (self.url or "").startswith("https:")

    @property
    def trusted_proxies(self) -> int:
        # Giuria speaks no TLS, so an https address means that a proxy stands in front.
        return int(self.https) if self.proxies is None else self.proxies

    def address(self) -> str:
        """Where the site is reached. Never taken from a request, whose Host header anyone can forge."""
        served = self.home / "address"
        return (self.url or (served.read_text() if served.exists() else DEFAULT_ADDRESS)).rstrip("/")

    def secret(self) -> str:
        """The configured secret, or the one generated in the home folder at first use."""
        if self.secret_key:
            return self.secret_key.get_secret_value()
        file = self.home / "secret"
        if not file.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.home) as draft:
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                # Linking never overwrites, so processes that start together agree on one secret.
                with suppress(FileExistsError):
                    file.hardlink_to(draft.name)
        return file.read_text()


def settings() -> Settings:
    return current_app.config["SETTINGS"]
