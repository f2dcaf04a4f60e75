"""A bot behind a URL. Its address and headers may hold secrets, so no error repeats them."""

import json
import os
import re
import time
from typing import Any

import httpx

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import proxy_options
from supportgate_dagster.core.settings.systems import SystemSettings
from supportgate_dagster.models.bots.faults import BotFault

MAX_ANSWER_BYTES = 4 * 2**20
WRONG_ADDRESS = {301, 302, 307, 308, 401, 403, 404, 405}
BUSY = {408, 429, 502, 503, 504}


class HttpBot:
    def __init__(self, name: str, settings: SystemSettings) -> None:
        self._url, self._seconds = _with_secrets(settings.url or "", name), settings.timeout_seconds
        headers = {key: _with_secrets(value, name) for key, value in settings.headers.items()}
        self._client = httpx.Client(headers=headers, timeout=self._seconds, **proxy_options(self._url))

    def __call__(self, body: Any) -> Any:
        deadline, content = time.monotonic() + self._seconds, bytearray()
        try:
            with self._client.stream("POST", self._url, json=body) as response:
                _check_status(response)
                for chunk in response.iter_bytes():  # a timeout starts again with every byte
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                        raise BotFault("its answer does not end")
        except httpx.ReadTimeout:
            raise BotFault("no answer within timeout_seconds", retry=True) from None
        except (
            httpx.ConnectError,
            httpx.ConnectTimeout,
            httpx.UnsupportedProtocol,
            httpx.InvalidURL,
        ) as error:
            raise BotFault(f"it cannot be reached ({type(error).__name__})", retry=True, down=True) from None
        except httpx.HTTPError as error:
            raise BotFault(f"the connection broke ({type(error).__name__})", retry=True) from None
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise BotFault("its answer is not JSON") from None


def _check_status(response: httpx.Response) -> None:
    if not response.is_success:
        status, wait = response.status_code, response.headers.get("retry-after", "")
        raise BotFault(
            f"it answered HTTP {status}",
            retry=status in BUSY or status >= 500,
            down=status in WRONG_ADDRESS or status == 429,
            wait=float(wait) if wait.isdecimal() else None,
        )


def _with_secrets(text: str, system: str) -> str:
    def secret(found: re.Match[str]) -> str:
        if value := os.environ.get(found[1], "").strip():
            return value
        raise InputError(f"systems.{system} in brand.toml needs {found[1]} in the environment. Set it.")

    return re.sub(r"\$\{(\w+)\}", secret, text)
