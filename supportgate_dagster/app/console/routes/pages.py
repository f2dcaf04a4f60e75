"""The pages themselves, signing in and out, the report, and Prometheus's metrics."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from supportgate_dagster.app.console.access import COOKIE, STATIC, needs, wants_page
from supportgate_dagster.app.console.agents import NotReadyError
from supportgate_dagster.app.console.context import TheBrand, TheService
from supportgate_dagster.app.console.schemas import Body, Text
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.network import CONSOLE_URL, home_digest
from supportgate_dagster.live.release.state import live_state
from supportgate_dagster.report.page.rendering import with_live_banner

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
    if (scope := service.tokens.scope_of_token(body.token)) is None:
        raise HTTPException(401, "That is not this server's token.")
    if scope == "api":
        raise HTTPException(403, "That token is for calling the API, and does not open the console.")
    response = JSONResponse({})
    secure = request.headers.get("origin", "").startswith("https:")
    # Lax, so that a link to a report works from another site. Writes from there are refused by origin.
    response.set_cookie(
        COOKIE, service.tokens.open_session(scope), httponly=True, samesite="lax", secure=secure
    )
    return response


@router.delete("/session")
def sign_out(request: Request, service: TheService) -> JSONResponse:
    service.tokens.close_session(request.cookies.get(COOKIE, ""))
    response = JSONResponse({})
    response.delete_cookie(COOKIE)
    return response


@router.get("/console/session", dependencies=[needs("label")])
def session(request: Request, service: TheService) -> dict[str, Any]:
    names, logs, only_logs = service.home.brand_names(), {}, []
    for brand in map(service.home.brand, names):
        with suppress(SupportgateError):  # a brand that cannot be read keeps all its pages
            logs[brand.name] = list(brand.settings.logs)
            if brand.has_logs and not (brand.has_traffic or brand.may_have_agent or brand.has_systems):
                only_logs.append(brand.name)
    return {
        "brands": names,
        "only_logs": only_logs,
        "logs": logs,
        "scope": request.state.token_scope,
        "signed_in": bool(service.tokens.by_scope),
        "home_option": service.home.option,
    }


@router.get("/reports/{brand}", dependencies=[needs("label")])
def report(brand: TheBrand, request: Request, home: str = "") -> Response:
    if home not in ("", home_digest(brand.home.root)):
        raise HTTPException(409, f"This console serves another home. Give each home its own {CONSOLE_URL}.")
    build = brand.build
    if not build.has("report"):
        if wants_page(request):
            return RedirectResponse(f"/#/{brand.name}/overview")
        raise NotReadyError(f"{brand.name} has no report yet. Build it with `supportgate run {brand.name}`.")
    page = with_live_banner(build.file("report", "html"), live_state(brand.home, brand.name), brand.home)
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


@router.get("/metrics", dependencies=[needs("api")])
def metrics(service: TheService) -> Response:
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
