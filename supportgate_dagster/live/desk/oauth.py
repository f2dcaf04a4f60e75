"""OAuth access tokens for Zendesk and for a mailbox. They are kept in memory only."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import is_loopback
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.live.desk.seam import RefusedError

authlib = deferred("authlib.integrations.requests_client")
jwk = deferred("joserfc.jwk")

TIMEOUT_SECONDS = 30
SCOPES = {"zendesk": "read write", "mailbox": "https://outlook.office365.com/.default"}
GOOGLE_SCOPE = "https://mail.google.com/"


class AccessToken:
    def __init__(self, settings: DeskSettings) -> None:
        self._settings = settings
        self._key = _google_key(settings.google_key_file) if settings.google_key_file else None
        self._secret = None if self._key else settings.secret
        zendesk = f"{settings.url.rstrip('/')}/oauth/tokens"
        self._url: str = self._key["token_uri"] if self._key else settings.token_url or zendesk
        self._token: Any = None
        self._access = ""

    def get(self) -> str:
        """Renewed a minute before it expires."""
        if self._token is None or self._token.is_expired(leeway=60):
            try:
                with self._session() as session:
                    session.trust_env = not is_loopback(self._url)
                    if self._key:
                        token = session.refresh_token()
                    else:
                        token = session.fetch_token(self._url, grant_type="client_credentials")
                self._access, self._token = str(token["access_token"]), token
            except (authlib.OAuthError, OSError, ValueError, KeyError) as error:
                # Only the code: a description may quote what was sent.
                why = getattr(error, "error", None) or type(error).__name__
                raise RefusedError(
                    f"{self._url} gave no token ({why}). Check the client's id and its secret."
                ) from None
        return self._access

    def forget(self) -> None:
        """After the desk has refused it, since a token may be revoked before it expires."""
        self._token = None

    @contextmanager
    def in_use(self) -> Iterator[str]:
        """For one login. If that fails, the next gets a new token."""
        try:
            yield self.get()
        except Exception:
            self.forget()
            raise

    def _session(self) -> Any:
        settings, options = self._settings, {"default_timeout": TIMEOUT_SECONDS}
        if self._key:
            return authlib.AssertionSession(
                self._url,
                issuer=self._key["client_email"],
                subject=settings.login,
                claims={"scope": GOOGLE_SCOPE},
                key=jwk.RSAKey.import_key(self._key["private_key"]),
                header={"alg": "RS256"},
                **options,
            )
        method = _as_json if settings.kind == "zendesk" else "client_secret_post"
        return authlib.OAuth2Session(
            settings.client_id, self._secret, method, scope=SCOPES[settings.kind], **options
        )


def _as_json(client: Any, _method: str, url: str, headers: Any, body: str) -> tuple[str, Any, bytes]:
    """Zendesk documents a JSON body, where RFC 6749 has a form."""
    fields = dict(parse_qsl(body), client_id=client.client_id, client_secret=client.client_secret)
    headers["Content-Type"] = "application/json"
    return url, headers, json.dumps(fields).encode()


def _google_key(path: str) -> dict[str, str]:
    try:
        stored = json.loads(Path(path).expanduser().read_bytes())
        return {name: stored[name] for name in ("client_email", "private_key", "token_uri")}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"desk.google_key_file: {path} is no service account's key in JSON ({type(error).__name__})."
        ) from None
