"""Prompt files: Jinja text, the system message above a line `--- user ---` and the user message below.

Every value is written as JSON, so a customer's text stays one quoted string on one line, whatever it holds.
`{{ value | verbatim }}` is for our text and the brand's. Put what varies last: servers reuse a shared prefix.
"""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from pydantic_core import to_jsonable_python

from supportgate_dagster.core.messages import Turn
from supportgate_dagster.models.types import Prompt

DIVIDER = "\n--- user ---\n"
# What JSON leaves alone but a model would not: the start of a control token such as <|im_end|> or [INST],
# and rare line breaks.
_STILL_UNSAFE = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]{3,20}\])|[\x85\u2028\u2029]")


class _Verbatim(str):
    pass


def render(package_file: Path, public: frozenset[str] = frozenset(), **values: Any) -> Prompt:
    system, user = _templates(package_file)
    return Prompt(system.render(values).strip(), user.render(values).strip(), public)


def size_of(value: Any) -> int:
    """The bytes that it takes in a prompt. Unlike characters, they bound the tokens of any script."""
    return len(_as_data(value).encode())


def _jsonable(value: Any) -> Any:
    return value.to_json() if isinstance(value, Turn) else to_jsonable_python(value)


def _as_data(value: Any) -> str:
    if isinstance(value, _Verbatim):
        return value
    if isinstance(value, StrictUndefined):
        return str(value)  # raises, naming the variable
    encoded = json.dumps(value, ensure_ascii=False, default=_jsonable)
    return _STILL_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


@lru_cache
def _templates(path: Path) -> tuple[Template, Template]:
    environment = Environment(
        finalize=_as_data, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["verbatim"] = lambda value: _Verbatim(value)
    system, user = path.read_text(encoding="utf-8").split(DIVIDER)
    return environment.from_string(system), environment.from_string(user)
