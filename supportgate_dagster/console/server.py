"""Builds the web application of `supportgate serve`, and runs it."""

import asyncio
import mimetypes
import os
import socket
import sys
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from types import ModuleType

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from supportgate_dagster.console.access import STATIC, AccessControl, is_loopback, needs
from supportgate_dagster.console.agents import Agents
from supportgate_dagster.console.context import Service
from supportgate_dagster.console.errors import add_error_handlers
from supportgate_dagster.console.leases import Leases
from supportgate_dagster.console.memory import limit_heap_growth
from supportgate_dagster.console.metrics import Metrics
from supportgate_dagster.console.routes import (
    answers,
    api,
    intents,
    lab,
    labelling,
    live,
    overview,
    pages,
    rating,
    reviewing,
    switch,
    trying,
)
from supportgate_dagster.console.runs import Runs
from supportgate_dagster.console.tokens import Scope, Tokens, read_tokens
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.layout import Home
from supportgate_dagster.release.audit import AuditLog
from supportgate_dagster.release.watch import check_nightly

# Each module's `router` goes below /console/brands/{brand}, for the token that is named here.
PAGE_ROUTES: dict[ModuleType, Scope] = {
    overview: "label",
    live: "label",
    trying: "label",
    lab: "admin",
    intents: "admin",
    answers: "admin",
    labelling: "label",
    reviewing: "label",
    rating: "label",
}
HOUSEKEEPING_SECONDS = 600
# Python asks the Windows registry, which may call a script text/plain, and a browser then refuses it.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def create_app(
    home: Home,
    tokens: Mapping[Scope, str] | None = None,
    hosts: Collection[str] = (),
    runs: Runs | None = None,
) -> FastAPI:
    """`hosts` are the names by which the server may be reached, besides loopback and its own address."""
    known, audit = Tokens(tokens or {}, home.root / "sessions"), AuditLog(home)
    service = Service(home, known, Agents(home), audit, Leases(), runs or Runs(home), Metrics(audit))
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    async def keep_house() -> None:
        while True:
            for brand in home.brand_names():
                await asyncio.to_thread(check_nightly, home, brand)
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
            await asyncio.to_thread(audit.prune, datetime.now(UTC).date())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        audit.prune(datetime.now(UTC).date())
        housekeeping = asyncio.create_task(keep_house())
        yield
        housekeeping.cancel()
        service.runs.stop()

    app = FastAPI(
        title="supportgate",
        summary="Triage customer messages with a brand's release.",
        version=version("supportgate"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.service = service
    app.add_middleware(AccessControl, known=known, hosts={name.lower() for name in hosts if name})
    add_error_handlers(app)
    app.include_router(api.router, dependencies=[needs("api")])
    app.include_router(switch.router)
    app.include_router(api.health_router)
    app.include_router(live.webhook_router)
    app.include_router(pages.router, include_in_schema=False)
    for page, scope in PAGE_ROUTES.items():
        app.include_router(
            page.router,
            prefix="/console/brands/{brand}",
            dependencies=[needs(scope)],
            include_in_schema=False,
        )
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    return app


def serve(home: Home, host: str, port: int) -> None:
    """Answer until interrupted. Port 0 takes any free port."""
    tokens = read_tokens(is_exposed=not is_loopback(host))
    hosts = [host, *os.environ.get("SUPPORTGATE_HOSTS", "").replace(",", " ").split()]
    # No access log: the audit log has the decisions.
    config = uvicorn.Config(
        create_app(home, tokens, hosts, Runs(home, keeps_spare=True)),
        log_level="warning",
        access_log=False,
        server_header=False,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"The console is at {address} and the API's documentation at {address}/docs", file=sys.stderr)
        limit_heap_growth()
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port.") from error
    # Otherwise each small answer on a kept connection waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
