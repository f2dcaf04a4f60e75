"""What every request must pass before a route sees it: host, origin, token and size."""

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supportgate_dagster.app.console import tokens

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 2 * 1024 * 1024
UPLOADS_PATH = "/console/uploads"  # whose files have a limit of their own, which their route keeps
COOKIE = "supportgate_session"
# Everything that holds a brand's data lives under these. The pages themselves are the same for everybody.
PRIVATE_PATHS = ("/api/", "/console/", "/reports/", "/metrics")

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def wants_page(request: Request) -> bool:
    """Whether a browser followed a link to a report, and would show an error's JSON as it is."""
    return request.scope["path"].startswith("/reports/") and "text/html" in request.headers.get("accept", "")


def needs(*scopes: tokens.Scope) -> Any:
    """A route's or a router's dependency: the caller must hold one of these tokens, or the admin's."""

    async def check(request: Request) -> None:
        if request.state.token_scope not in ("admin", *scopes):
            wanted = " or ".join(tokens.VARIABLES[scope] for scope in scopes)
            raise HTTPException(403, f"This token may not do that. It takes {wanted}.")

    return Depends(check)


@dataclass
class AccessControl:
    app: ASGIApp
    known: tokens.Tokens
    hosts: Collection[str]  # lower-case names, besides loopback and the address that was dialled

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        limited = self.app if _is_a_file(scope) else RequestBodyLimitMiddleware(self.app, MAX_BODY_BYTES)
        app = self._refusal(Request(scope)) or limited
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not self._is_own_host(request):
            return _refuse(403, "This server does not answer to that host name. Add it to SUPPORTGATE_HOSTS.")
        if request.method not in ("GET", "HEAD") and not _is_own_origin(request):
            return _refuse(403, "Writes from another origin are refused.")
        request.state.token_scope = self._token_scope(request)
        if request.scope["path"].startswith(PRIVATE_PATHS) and request.state.token_scope is None:
            challenge = {"WWW-Authenticate": "Bearer"}
            if wants_page(request):  # the console signs the reader in, then loads this address again
                return FileResponse(STATIC / "index.html", 401, challenge)
            return _refuse(401, "Send the server's token as `Authorization: Bearer TOKEN`.", challenge)
        length = "" if _is_a_file(request.scope) else request.headers.get("content-length", "")
        if length.isdecimal() and float(length) > MAX_BODY_BYTES:  # Starlette's own answer is not JSON
            return _refuse(
                413, f"A request may hold {MAX_BODY_BYTES:,} bytes. Send fewer messages at a time."
            )
        return None

    def _is_own_host(self, request: Request) -> bool:
        """A page that points its own domain at this address still sends that domain as the host."""
        try:
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        except ValueError:
            return False
        dialled = (request.scope.get("server") or (None,))[0]
        return is_loopback(name) or name == dialled or name in self.hosts

    def _token_scope(self, request: Request) -> tokens.Scope | None:
        if not self.known.by_scope:
            return "admin"
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.known.scope_of_token(given)
        return self.known.scope_of_session(request.cookies.get(COOKIE, ""))


def _is_a_file(scope: Scope) -> bool:
    return bool(scope["method"] == "PUT" and scope["path"].startswith(f"{UPLOADS_PATH}/"))


def _is_own_origin(request: Request) -> bool:
    """Browsers name the page that sent a request. Other clients send neither header, and pass."""
    host = request.headers["host"].lower()
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return False
    return request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
