"""What every provider is: one model on one server. A new API is a subclass, listed in `PROVIDERS`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.types import Completion, Prompt


class Provider(ABC):
    """Each method is a single attempt, and raises `ServerFault`. `Connection` paces and retries them."""

    url_setting: ClassVar[str]  # a key under [models]; in capitals, its environment variable
    default_url: ClassVar[str]
    hosted = True  # someone else's server: personal data is masked, and calls cost money
    may_truncate = True  # it may cut a long prompt without saying so
    thinks = False  # set once the model turns out to think unasked; it is then asked to think little

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self.settings = name, settings
        self.api, _, self.model = name.partition(":")
        given = getattr(settings, self.url_setting) or os.environ.get(self.url_setting.upper())
        self.url: str = given or self.default_url
        self.address = _without_login(self.url)

    @cached_property
    def client(self) -> Any:
        """The SDK's client. Making it sends no request."""
        try:
            return self.connect()
        except ImportError:
            raise InputError(
                f"brand.toml names an {self.api}: model, which needs: pip install 'supportgate[{self.api}]'"
            ) from None

    def identity(self) -> str:
        """Changes whenever the model behind the name does, as far as the server tells."""
        return f"{self.name} at {self.address}"

    def window(self) -> int | None:
        """The tokens that a prompt and its answer may take together, where that is known."""
        return None

    def cache_key(self) -> list[Any]:
        """The settings, other than token limits, that change this provider's answers."""
        return []

    def key(self, variable: str) -> str:
        if key := os.environ.get(variable, "").strip():
            return key
        raise InputError(f"{self.name} needs a key: set {variable}, to any word if its server asks for none.")

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion: ...

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        raise InputError(f"{self.api} has no embedding models; choose another encoder.")


def _without_login(url: str) -> str:
    """An address that may be shown and stored."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        _ = parts.port
    except ValueError:
        raise InputError(
            "A model server's address, in brand.toml or the environment, is not a URL."
        ) from None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
