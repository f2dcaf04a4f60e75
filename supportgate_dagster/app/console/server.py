"""Builds the web application of `supportgate serve`, and runs it."""

import asyncio
import ctypes
import mimetypes
import os
import platform
import socket
import sys
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from types import ModuleType

import pyarrow
import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pyarrow import ArrowException

from supportgate_dagster.app.console.access import STATIC, AccessControl, is_loopback, needs
from supportgate_dagster.app.console.agents import NotReadyError
from supportgate_dagster.app.console.automatic import AutomaticRuns
from supportgate_dagster.app.console.context import Service, TheBrand, TheService
from supportgate_dagster.app.console.queues import labels, ratings, reviews
from supportgate_dagster.app.console.queues.routes import Asking
from supportgate_dagster.app.console.routes import (
    answers,
    api,
    desk,
    intents,
    lab,
    overview,
    pages,
    releases,
    scenarios,
    switch,
    trying,
    uploads,
)
from supportgate_dagster.app.console.runs import Runs
from supportgate_dagster.app.console.tokens import Scope, Tokens, read_tokens
from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.core.refusals import reason
from supportgate_dagster.home.brand import Home
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.home.uploads import expire_uploads
from supportgate_dagster.live.desk.hosting import hosting_desks
from supportgate_dagster.live.release.watch import check_nightly

# Each module's `router` goes below /console/brands/{brand}, and takes the token that it is listed under.
PAGE_ROUTES: dict[Scope, list[ModuleType]] = {
    "label": [overview, desk, releases, trying, labels, reviews, ratings, scenarios],
    "admin": [lab, intents, answers],
}
HOUSEKEEPING_SECONDS = 600
# Python asks the Windows registry, which may call a script text/plain, and a browser then refuses it.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
SHOWN_PROBLEMS = 5
# The options of glibc's mallopt(3).
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8
LARGE_BLOCK_BYTES = 256 * 1024


def create_app(
    home: Home,
    tokens: Mapping[Scope, str] | None = None,
    hosts: Collection[str] = (),
    runs: Runs | None = None,
    auto_run: bool = False,
) -> FastAPI:
    """`hosts` are the names by which the server may be reached, besides loopback and its own address."""
    runs = runs or Runs(home)
    automatic = AutomaticRuns(home, runs, lambda brand: reviews.to_review(Asking(brand)), auto_run)
    service = Service(home, Tokens(tokens or {}, home.root / "sessions"), runs, automatic)
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    async def keep_house() -> None:
        while True:
            await asyncio.to_thread(expire_uploads, home)
            for brand in home.brand_names():
                await asyncio.to_thread(check_nightly, home, brand)
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
            await asyncio.to_thread(service.audit.prune, datetime.now(UTC).date())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        service.audit.prune(datetime.now(UTC).date())
        housekeeping = asyncio.create_task(keep_house())
        with hosting_desks(home):
            yield
        housekeeping.cancel()
        service.automatic.stop()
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
    app.add_middleware(AccessControl, known=service.tokens, hosts={name.lower() for name in hosts if name})
    _add_error_handlers(app)
    app.include_router(api.router, dependencies=[needs("api")])
    app.include_router(switch.router)
    app.include_router(api.health_router)
    app.include_router(desk.webhook_router)
    app.include_router(pages.router, include_in_schema=False)
    app.include_router(uploads.router, include_in_schema=False, dependencies=[needs("admin")])
    below_brand = partial(app.include_router, prefix="/console/brands/{brand}", include_in_schema=False)
    for scope, modules in PAGE_ROUTES.items():
        for module in modules:
            below_brand(module.router, dependencies=[needs(scope), Depends(_may_call_for_a_run)])
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    return app


def _may_call_for_a_run(brand: TheBrand, request: Request, service: TheService) -> Iterator[None]:
    yield
    if request.method != "GET":
        service.automatic.after_change(brand.name)


def serve(home: Home, host: str, port: int, auto_run: bool = True) -> None:
    """Answer until interrupted. Port 0 takes any free port."""
    tokens = read_tokens(is_exposed=not is_loopback(host))
    hosts = [host, *os.environ.get("SUPPORTGATE_HOSTS", "").replace(",", " ").split()]
    # No access log: the audit log has the decisions.
    config = uvicorn.Config(
        create_app(home, tokens, hosts, Runs(home, keeps_spare=True), auto_run),
        log_level="warning",
        access_log=False,
        server_header=False,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"The console is at {address} and the API's documentation at {address}/docs", file=sys.stderr)
        _limit_heap_growth()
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


def _add_error_handlers(app: FastAPI) -> None:
    """Each failure becomes `{"detail": a sentence}`, with a fitting status."""

    def refuse(kind: type[Exception], status: int, explain: Callable[..., str] = str) -> None:
        async def handle(_request: Request, error: Exception) -> JSONResponse:
            # Half of a surrogate pair, which JSON can carry, must not break the refusal that names it.
            return JSONResponse({"detail": explain(error).encode(errors="replace").decode()}, status)

        app.add_exception_handler(kind, handle)

    refuse(NotReadyError, 409)
    refuse(ConflictError, 409)
    refuse(RequestValidationError, 422, _invalid)
    refuse(InputError, 422)
    refuse(SupportgateError, 503)
    refuse(OSError, 503, lambda error: f"A file could not be read or written: {error}")
    refuse(ArrowException, 503, lambda _: "A built table is damaged. `supportgate run` rebuilds it.")
    refuse(FileNotFoundError, 503, lambda error: f"{error}. `supportgate run` rebuilds what is missing.")
    refuse(Exception, 500, _unexpected)


def _invalid(error: RequestValidationError) -> str:
    """Names the keys, and does not echo their values, which may be huge."""
    first = error.errors()[0]
    if first["type"] == "json_invalid" or first["loc"] == ("body",):
        return "Send one JSON object as the body, with `Content-Type: application/json`."
    return "; ".join(
        f"{'.'.join(str(part)[:40] for part in problem['loc'][1:])}: {reason(problem)}"
        for problem in error.errors()[:SHOWN_PROBLEMS]
    )


def _unexpected(error: Exception) -> str:
    return f"{type(error).__name__}; the server's log has more. `supportgate status` finds damaged files."


def _limit_heap_growth() -> None:
    """Give freed memory back. By default Arrow and each thread have a heap that never shrinks."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 1)
        libc.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)  # such a block goes back to the system when freed
