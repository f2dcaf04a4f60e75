"""A bot that is a Python function."""

import asyncio
import importlib
import inspect
import runpy
import socket
import sys
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx
from pydantic_core import to_jsonable_python

from supportgate_dagster.bots.shapes import BotDown
from supportgate_dagster.bots.streams import Stream
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.retrying import Fault

_LENT: dict[str, Callable[[Any], Any]] = {}


@contextmanager
def lent(function: Callable[[Any], Any]) -> Iterator[str]:
    """A reference by which settings can name a function that no module holds, such as a notebook's."""
    reference = f"lent:f{uuid.uuid4().hex}"
    _LENT[reference] = function
    try:
        yield reference
    finally:
        del _LENT[reference]


def load_function(system: str, reference: str, folders: Sequence[Path]) -> Callable[[Any], Any]:
    """`module:function`, looked for in these folders and the working one, and then among installed ones."""
    if reference in _LENT:
        return _calling(_LENT[reference])
    module, _, name = reference.partition(":")
    sys.path += [str(place) for place in (*folders, Path.cwd()) if str(place) not in sys.path]
    try:
        # Run from its file, since two brands may each have a `bot.py`, and an import would keep the first.
        file = source_file(reference, folders)
        loaded = (
            SimpleNamespace(**runpy.run_path(str(file), run_name=module))
            if file
            else importlib.import_module(module)
        )
        function: Any = reduce(getattr, name.split("."), loaded)
    except Exception as error:
        raise InputError(
            f"systems.{system} in brand.toml: {reference} cannot be loaded: {error!r}"
        ) from error
    return _calling(function)


def source_file(reference: str, folders: Sequence[Path]) -> Path | None:
    """None for a module that is installed, or in a package."""
    paths = (place / f"{reference.partition(':')[0]}.py" for place in (*folders, Path.cwd()))
    return next((path for path in paths if path.is_file()), None)


def _calling(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def call(request: Any) -> Any:
        try:
            answer = function(request)
            answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
            answer = iter(asyncio.run(_collected(answer))) if isinstance(answer, AsyncIterator) else answer
            plain = to_jsonable_python(answer, fallback=_plain)
            return Stream(plain) if isinstance(answer, Iterator) else plain
        except Exception as error:
            reason = f"it raised {error!r:.200}"
            if _is_outage(error):
                raise BotDown(reason) from None
            raise Fault(reason, transient=isinstance(error, TimeoutError | httpx.TimeoutException)) from None

    return call


async def _collected(pieces: AsyncIterator[Any]) -> list[Any]:
    return [piece async for piece in pieces]


def _is_outage(error: BaseException | None) -> bool:
    """HTTP clients and providers' libraries raise errors of their own, from the socket's."""
    seen = []
    while error is not None and error not in seen:
        if isinstance(error, ConnectionError | socket.gaierror | httpx.ConnectError | httpx.ConnectTimeout):
            return True
        seen.append(error)
        error = error.__cause__ or error.__context__
    return False


def _plain(value: Any) -> Any:
    return value.item()  # a NumPy number; anything else raises, and so counts as a failed answer
