"""Carries plain Python's progress and errors into a Dagster step."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from supportgate_dagster.core.errors import SupportgateError, as_known
from supportgate_dagster.core.progress import log

EXIT_CODE = "exit_code"


class _Forward(logging.Handler):
    def __init__(self, target: logging.Logger) -> None:
        super().__init__()
        self.target = target

    def emit(self, record: logging.LogRecord) -> None:
        self.target.log(record.levelno, record.getMessage())


@contextmanager
def reporting_to(target: logging.Logger, level: int = logging.INFO) -> Iterator[None]:
    handler = _Forward(target)
    handler.setLevel(level)
    log.addHandler(handler)
    try:
        yield
    except (SupportgateError, OSError) as error:
        known = as_known(error)
        raise failure(str(known), known.exit_code) from error
    finally:
        log.removeHandler(handler)


def failure(message: str, exit_code: int, **metadata: Any) -> dg.Failure:
    return dg.Failure(message, metadata={EXIT_CODE: exit_code, **metadata}, allow_retries=False)
