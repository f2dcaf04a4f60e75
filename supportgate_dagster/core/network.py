"""This machine's addresses. A request to one never goes through a proxy, which would read its text."""

import ipaddress
import os
from typing import Any
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    """
    >>> [is_loopback(url) for url in ("http://[::1]:80", "0.0.0.0:11434", "https://localhost.example.com")]
    [True, True, False]
    """
    host = (urlsplit(url if "://" in url else f"http://{url}").hostname or "localhost").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_options(url: str) -> dict[str, Any]:
    """Keyword arguments for an `httpx.Client` that calls this address."""
    return {"trust_env": not is_loopback(url)}


def console_url() -> str:
    """Where links to reports point. `dev` starts a console there, on a port apart from `serve`'s."""
    return os.environ.get("SUPPORTGATE_CONSOLE_URL", "http://127.0.0.1:8300").rstrip("/")
