"""Keeps requests to this machine away from any proxy, which would otherwise read customers' text."""

import ipaddress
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
