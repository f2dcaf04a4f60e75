"""Turns failures into `{"detail": a sentence}` with a fitting status."""

from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pyarrow import ArrowException

from supportgate_dagster.console.agents import NotReadyError
from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.home.editing import ConflictError

SHOWN_PROBLEMS = 5


def add_error_handlers(app: FastAPI) -> None:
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
        f"{'.'.join(str(part)[:40] for part in problem['loc'][1:])}: "
        + problem["msg"].removeprefix("Value error, ")
        for problem in error.errors()[:SHOWN_PROBLEMS]
    )


def _unexpected(error: Exception) -> str:
    return f"{type(error).__name__}; the server's log has more. `supportgate status` finds damaged files."
