"""A bot behind a URL. Its address and headers may hold secrets, so no error repeats them."""

import os
import re
import time
from typing import Any

import httpx

from supportgate_dagster.bots.shapes import BotDown
from supportgate_dagster.bots.streams import read_body
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import proxy_options
from supportgate_dagster.core.retrying import Fault, retry_after
from supportgate_dagster.core.settings.systems import SystemSettings

MAX_ANSWER_BYTES = 4 * 2**20
DOWN = {301, 302, 307, 308, 401, 403, 404, 405, 429}  # a wrong address or key, or a spent quota
UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol, httpx.InvalidURL)


class HttpBot:
    def __init__(self, name: str, settings: SystemSettings) -> None:
        self._url, self._seconds = _with_secrets(settings.url or "", name), settings.timeout_seconds
        headers = {key: _with_secrets(value, name) for key, value in settings.headers.items()}
        self._client = httpx.Client(headers=headers, timeout=self._seconds, **proxy_options(self._url))

    def __call__(self, body: Any) -> Any:
        deadline, content = time.monotonic() + self._seconds, bytearray()
        try:
            with self._client.stream("POST", self._url, json=body) as response:
                if not response.is_success:
                    status = response.status_code
                    kind = BotDown if status in DOWN else Fault
                    raise kind(f"it answered HTTP {status}", status, retry_after(response.headers))
                for chunk in response.iter_bytes():  # a timeout starts again with every byte
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                        raise Fault("its answer does not end", transient=False)
        except httpx.ReadTimeout:
            raise Fault("no answer within timeout_seconds") from None
        except UNREACHABLE as error:
            raise BotDown(f"it cannot be reached ({type(error).__name__})") from None
        except httpx.HTTPError as error:
            raise Fault(f"the connection broke ({type(error).__name__})") from None
        return read_body(bytes(content), response.headers.get("content-type", ""))


def _with_secrets(text: str, system: str) -> str:
    def secret(found: re.Match[str]) -> str:
        if value := os.environ.get(found[1], "").strip():
            return value
        raise InputError(f"systems.{system} in brand.toml needs {found[1]} in the environment. Set it.")

    return re.sub(r"\$\{(\w+)\}", secret, text)
