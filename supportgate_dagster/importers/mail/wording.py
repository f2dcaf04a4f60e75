"""The lists of `wording.toml` as patterns, each compiled when it is first used."""

import re
import tomllib
from functools import cache
from importlib import resources


@cache
def pattern(name: str, template: str = r"(?<!\w){}(?!\w)") -> re.Pattern[str]:
    """Any entry of the list, put in the place of the template's `{}`. By default it matches whole words."""
    return re.compile(template.replace("{}", f"(?:{'|'.join(_lists()[name])})"), re.IGNORECASE)


@cache
def _lists() -> dict[str, list[str]]:
    return tomllib.loads((resources.files(__package__) / "wording.toml").read_text(encoding="utf-8"))
