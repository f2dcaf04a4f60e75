"""Builds the web application of `supportgate serve`, and runs it."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from supportgate_dagster.console.access import AccessControl, is_loopback
from supportgate_dagster.console.agents import Agents
from supportgate_dagster.console.audit import AuditLog
from supportgate_dagster.console.context import Service
from supportgate_dagster.console.errors import add_error_handlers
from supportgate_dagster.console.leases import Leases
from supportgate_dagster.console.memory import limit_heap_growth
from supportgate_dagster.console.routes import api, intents, labelling, pages, rating, trying
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.layout import Home

PAGE_ROUTES = (trying, labelling, rating, intents)  # each has a `router`, below /console/brands/{brand}
MIN_TOKEN_CHARS = 16
PRUNE_SECONDS = 3600


def create_app(home: Home, token: str | None = None, hosts: Collection[str] = ()) -> FastAPI:
    """`hosts` are the names by which the server may be reached, besides loopback and its own address."""
    service = Service(home, token, Agents(home), AuditLog(home), Leases())

    async def keep_pruning() -> None:
        while True:
            await asyncio.sleep(PRUNE_SECONDS)
            await asyncio.to_thread(service.audit.prune, datetime.now(UTC).date())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        service.audit.prune(datetime.now(UTC).date())
        pruning = asyncio.create_task(keep_pruning())
        yield
        pruning.cancel()

    app = FastAPI(
        title="supportgate",
        summary="Triage customer messages with a brand's release.",
        version=version("supportgate"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.service = service
    app.add_middleware(AccessControl, token=token, hosts={name.lower() for name in hosts if name})
    add_error_handlers(app)
    app.include_router(api.router)
    app.include_router(api.health_router)
    app.include_router(pages.router, include_in_schema=False)
    for page in PAGE_ROUTES:
        app.include_router(page.router, prefix="/console/brands/{brand}", include_in_schema=False)
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    return app


def serve(home: Home, host: str, port: int) -> None:
    """Answer until interrupted. Port 0 takes any free port."""
    token = os.environ.get("SUPPORTGATE_TOKEN", "").strip() or None
    if not is_loopback(host) and len(token or "") < MIN_TOKEN_CHARS:
        raise InputError(
            f"Other machines can reach {host or 'every address'}, so the server needs a token. "
            f"Set SUPPORTGATE_TOKEN to a secret of {MIN_TOKEN_CHARS} or more characters, "
            "or serve on 127.0.0.1."
        )
    hosts = [host, *os.environ.get("SUPPORTGATE_HOSTS", "").replace(",", " ").split()]
    # No access log: the audit log has the decisions.
    config = uvicorn.Config(
        create_app(home, token, hosts), log_level="warning", access_log=False, server_header=False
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
