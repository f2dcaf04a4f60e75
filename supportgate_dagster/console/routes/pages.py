"""The pages themselves, signing in, the overview and the report."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from supportgate_dagster.console.access import COOKIE, same_secret, session_of
from supportgate_dagster.console.agents import NotReadyError
from supportgate_dagster.console.context import TheBrand, TheService, build_of
from supportgate_dagster.console.overview import brand_overview, scorecard_of
from supportgate_dagster.console.schemas import Body, Text

STATIC = Path(__file__).parent.parent / "static"
# The report is one file, so its scripts are inline. The sandbox gives it an origin of its own, from which
# it can neither read the console's data nor write labels.
REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval' blob:; style-src 'unsafe-inline'; img-src data: blob:; "
    "font-src data:; connect-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter()


class SignIn(Body):
    token: Text


@router.get("/")
async def console() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/docs")
async def api_documentation() -> FileResponse:
    return FileResponse(STATIC / "docs.html")


@router.post("/session")
async def sign_in(body: SignIn, request: Request, service: TheService) -> JSONResponse:
    if not (service.token and same_secret(body.token.strip(), service.token)):
        raise HTTPException(401, "That is not this server's token.")
    response = JSONResponse({})
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, session_of(service.token), httponly=True, samesite="strict", secure=secure)
    return response


@router.get("/console/brands")
def brand_names(service: TheService) -> list[str]:
    return service.home.brand_names()


@router.get("/console/brands/{brand}/overview")
def overview(brand: TheBrand) -> dict[str, Any]:
    return brand_overview(brand)


@router.get("/console/brands/{brand}/scorecard")
def scorecard(brand: TheBrand) -> list[dict[str, Any]]:
    return scorecard_of(brand)


@router.get("/reports/{brand}")
def report(brand: TheBrand) -> HTMLResponse:
    build = build_of(brand)
    if not build.has("report"):
        raise NotReadyError(f"{brand.name} has no report yet. Build it with `supportgate run {brand.name}`.")
    return HTMLResponse(build.file("report", "html"), headers={"Content-Security-Policy": REPORT_POLICY})
