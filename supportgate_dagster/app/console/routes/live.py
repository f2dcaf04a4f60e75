"""The routes of the Live page, the desks that the server runs, and the address for a desk's webhooks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from supportgate_dagster.app.console.context import TheService
from supportgate_dagster.app.console.routes import desk, releases
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.live.desk import webhooks
from supportgate_dagster.live.desk.hosting import hosting_desks


@asynccontextmanager
async def _run_desks(app: FastAPI) -> AsyncIterator[None]:
    with hosting_desks(app.state.service.home):
        yield


router = APIRouter(lifespan=_run_desks)
router.include_router(desk.router)
router.include_router(releases.router)
webhook_router = APIRouter(tags=["Desk"])


@webhook_router.post("/webhooks/{brand}", status_code=204)
async def webhook(brand: str, request: Request, service: TheService) -> None:
    """Has the desk read a conversation at once. It takes the help desk's signature, and no token."""
    body = await request.body()
    try:
        is_signed = await run_in_threadpool(
            webhooks.receive, service.home.brand(brand), request.headers, body
        )
    except InputError:  # a stranger learns nothing of the brands
        is_signed = False
    if not is_signed:
        raise HTTPException(401, "The signature is missing, wrong or too old.")
