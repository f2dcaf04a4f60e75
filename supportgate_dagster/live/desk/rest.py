"""What the desks with a JSON API share. A read is tried again, and a write whose outcome is unknown never."""

import json
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import httpx

from supportgate_dagster.core.network import proxy_options
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.retrying import Fault, retried, retry_after
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.core.text import well_formed_json
from supportgate_dagster.importers.tickets import Post, Ticket
from supportgate_dagster.live.desk.oauth import AccessToken
from supportgate_dagster.live.desk.seam import Conversation, DeniedError, Desk, DeskError, RefusedError

READ_RETRIES = 4
LONGEST_WAIT_SECONDS = 600


class Api:
    def __init__(self, url: str, token: AccessToken | None = None, **login: Any) -> None:
        self._url, self._token, self._login = url.rstrip("/"), token, login
        self._client: httpx.Client | None = None
        self._not_before = 0.0

    def get(self, path: str, params: dict[str, Any] | None = None) -> Any:
        """None where there is no such thing."""
        return self._call("GET", path, READ_RETRIES, params=params)

    def must_get(self, path: str, params: dict[str, Any] | None = None) -> Any:
        if (found := self.get(path, params)) is None:
            raise RefusedError(f"{self._url} has no {path}. Check the desk's address and account.")
        return found

    def write(self, method: str, path: str, body: dict[str, Any]) -> None:
        """One attempt, even after a 429: while we waited, the ticket could change or the brand be paused."""
        self._call(method, path, 0, json=body)

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def _call(self, method: str, path: str, retries: int, **request: Any) -> Any:
        def attempt() -> httpx.Response:
            response = self._request(method, path, **request)
            if response.status_code == 401 and self._token:  # nothing was done, so a write may be repeated
                self._token.forget()
                response = self._request(method, path, **request)
            if response.is_success:
                return response
            status, wait = response.status_code, retry_after(response.headers)
            if status in (429, 503):
                self._not_before = time.time() + (1 if wait is None else wait)
            raise Fault(f"answered {status} to {response.request.url.path}", status, wait)

        try:
            response = retried(attempt, self._url, retries, LONGEST_WAIT_SECONDS)
        except Fault as fault:
            if fault.status == 404 and method == "GET":
                return None
            if fault.status in (401, 403):
                raise DeniedError(f"{self._url} {fault}. Check the token and its user's rights.") from None
            raise (DeskError if (fault.status or 0) >= 500 else RefusedError)(
                f"{self._url} {fault}."
            ) from None
        try:
            return json.loads(well_formed_json(response.text))
        except ValueError as error:
            raise DeskError(
                f"{self._url} answered {path}, but not in JSON. Check the desk's address."
            ) from error

    def _request(self, method: str, path: str, **request: Any) -> httpx.Response:
        if (wait := self._not_before - time.time()) > LONGEST_WAIT_SECONDS:
            raise RefusedError(f"{self._url} asks to be left alone for another {wait:.0f} s.")
        if wait > 0:
            log.info("%s asks to wait %.0f s", self._url, wait)
            time.sleep(wait)
        self._client = self._client or httpx.Client(timeout=30, **self._login, **proxy_options(self._url))
        bearer = {"Authorization": f"Bearer {self._token.get()}"} if self._token else {}
        try:
            return self._client.request(method, self._url + path, headers=bearer, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise RefusedError(f"{self._url} cannot be reached: {error}") from error
        except httpx.HTTPError as error:
            raise DeskError(f"{self._url} did not answer: {type(error).__name__}") from error


class RestDesk(Desk):
    """A desk whose list of changes holds the tickets themselves, without their posts."""

    def __init__(self, settings: DeskSettings, api: Api) -> None:
        self._settings, self._api = settings, api
        self._page: dict[str, dict[str, Any]] = {}  # the tickets of the last page of changes, by id

    @abstractmethod
    def _read_whole(self, listed: dict[str, Any]) -> Ticket:
        """Fetches the posts of a ticket that was listed."""

    def history(self, conversations: Sequence[str]) -> Iterator[tuple[str, Callable[[], Ticket]]]:
        return ((id, partial(self._read_whole, self._page[id])) for id in conversations)

    def file_sent(self, conversation: Conversation, post: Post, reply: str) -> None:
        """The reply in the ticket shows it."""

    def close(self) -> None:
        self._api.close()


def literal(text: str) -> str:
    """Both desks run a comment through Liquid, which would fill `{{...}}` with the ticket's data."""
    return re.sub(r"\{(?=[{%])", "{ ", text)
