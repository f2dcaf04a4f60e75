"""`[desk]` in `brand.toml`: the connection to a help desk. It never holds a secret."""

import os
from email.utils import parseaddr
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, PrivateAttr, SecretStr, StrictBool, model_validator

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import is_loopback
from supportgate_dagster.core.settings.toml_file import Section

NEEDED = {"mailbox": ("address",), "zendesk": ("user",), "chatwoot": ("account",)}


class DeskSettings(Section):
    kind: Literal["mailbox", "zendesk", "chatwoot"]
    """`mailbox`, `zendesk` or `chatwoot`."""
    url: str
    """`imaps://HOST`, or `imap://HOST` with STARTTLS, for a mailbox. Otherwise `https://HOST`."""
    user: str | None = None
    """A mailbox's login, where that is not its address; or the Zendesk user of an API token."""
    secret_env: str = "SUPPORTGATE_DESK_SECRET"
    """The variable that holds the password, token or client secret, unless the console has stored it."""
    client_id: str | None = None
    """The id of an OAuth client at Zendesk or Microsoft."""
    token_url: str | None = None
    """Where that client gets its tokens. Zendesk needs none."""
    google_key_file: str | None = None
    """The full path of a Google Workspace service account's JSON key."""
    webhook_secret_env: str = "SUPPORTGATE_WEBHOOK_SECRET"
    """The variable that holds the webhook's signing secret."""

    auto_send: StrictBool | Literal["earned"] = False
    """`false` only drafts. `"earned"` sends under a `go`. `true` sends all that `triage` clears."""
    max_replies_a_day: int = Field(3, ge=1)
    """The most replies to one customer in any 24 hours."""
    max_age_hours: float = Field(24, gt=0)
    """An older message gets a draft only."""
    assigned_is_taken: StrictBool = True
    """Leave an assigned ticket to its person. Turn it off where the desk assigns every ticket."""
    spot_check_share: float = Field(0.1, gt=0, le=1)
    """The share of sent replies that become spot checks."""
    poll_seconds: float = Field(30, gt=0)
    """The time between polls. Zendesk allows ten export requests a minute."""
    history_days: int = Field(365, ge=1)
    """How far back the first pull goes, and how long a pulled conversation is kept."""

    address: str | None = None
    """A mailbox's own address, as `Name <address>` or bare."""
    smtp_url: str | None = None
    """`smtps://HOST` or `smtp://HOST`, which a mailbox needs in order to send."""
    folders: dict[Literal["inbox", "sent", "drafts", "archive", "notes"], str] = Field(default_factory=dict)
    """The names of `inbox`, `sent`, `drafts`, `archive` and `notes`, where flags do not tell."""
    account: int | None = None
    """The id of the Chatwoot account."""
    inbox: int | None = None
    """Serve only this Chatwoot inbox, or this Zendesk brand."""

    _secret: SecretStr | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = NEEDED[self.kind] + (("smtp_url",) if self.kind == "mailbox" and self.auto_send else ())
        if self.client_id:
            needed = (*needed, "token_url") if self.kind == "mailbox" else ()
        if self.client_id and self.kind == "chatwoot":
            raise ValueError("Chatwoot has no OAuth; leave client_id out")
        if self.google_key_file and (self.client_id or self.kind != "mailbox"):
            raise ValueError("google_key_file is for a mailbox that has no client_id")
        if self.token_url:
            needed = (*needed, "client_id")
            _check_url("token_url", self.token_url, _web_schemes(self.token_url))
        if missing := [key for key in needed if not getattr(self, key)]:
            raise ValueError(f"this {self.kind} desk also needs {missing[0]}")
        if self.address and ("@" not in self.address or not self.address.isprintable()):
            raise ValueError('write address as "help@example.com" or "Help <help@example.com>"')
        _check_url("url", self.url, ("imaps", "imap") if self.kind == "mailbox" else _web_schemes(self.url))
        if self.smtp_url:
            _check_url("smtp_url", self.smtp_url, ("smtps", "smtp"))
        return self

    @property
    def identity(self) -> str:
        """A cursor holds for these only."""
        return f"{self.kind} {self.url} {self.address} {self.account} {self.inbox}"

    @property
    def own_address(self) -> str:
        return parseaddr(self.address or "")[1].lower()

    @property
    def login(self) -> str:
        return self.user or self.own_address

    @property
    def uses_oauth(self) -> bool:
        return bool(self.client_id or self.google_key_file)

    def with_secret(self, secret: str | None) -> Self:
        """A copy that logs in with it. No dump or repr shows it, but copies with other secrets differ."""
        copy = self.model_copy()
        copy._secret = SecretStr(secret) if secret else None
        return copy

    @property
    def secret(self) -> str:
        if not (
            value := self._secret.get_secret_value() if self._secret else os.environ.get(self.secret_env)
        ):
            raise InputError(
                f"Put the desk's password, token or client secret in the variable {self.secret_env}, "
                "or connect the desk on the console's Live page."
            )
        return value


def _web_schemes(url: str) -> tuple[str, ...]:
    return ("https", "http") if is_loopback(url) else ("https",)


def _check_url(key: str, url: str, schemes: tuple[str, ...]) -> None:
    parts = urlsplit(url)
    if parts.scheme not in schemes or not parts.hostname or parts.username or parts.port == 0:
        raise ValueError(f'write {key} as "{schemes[0]}://HOST" or "{schemes[0]}://HOST:PORT", with no login')
