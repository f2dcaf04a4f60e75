"""Why a value was refused, in words. Pydantic's own message quotes the regular expression."""

from collections.abc import Mapping
from typing import Any

FORMS = {
    r"^\P{Cc}*$": "it must be on one line, with no control characters",
    r"^[^|\s]([^|\n]*[^|\s])?$": "it must be on one line, with no | and no space at either end",
    r"\S": "it must not be blank",
    r"^\S{1,300}$": "it must have 1 to 300 characters, and no spaces",
    r"\w": "it must have some words",
    r"^https?://\S+$": "it must start with https:// or http://, and have no spaces",
    r"^https?://": "it must start with https:// or http://",
    r"^(https?://|\$\{)": "it must start with https:// or http://, or be a ${VARIABLE}",
    r"^[a-z]{2}$": "it must be a language's two small letters, such as en",
    r"^[^/\\\x00]+$": "it must not be empty or have a slash",
    r"^\w[\w.-]{0,63}$": "it may have up to 64 letters, digits, dots, '_' and '-'",
    r"^[\w.]+:[\w.]+$": "it must be written as module:function",
    r"^s3://[^/]+": "it must be written as s3://BUCKET",
}


def reason(problem: Mapping[str, Any]) -> str:
    """For one of a `ValidationError`'s `errors()`."""
    if problem["type"] == "string_pattern_mismatch":
        return FORMS.get(problem["ctx"]["pattern"], "it is not in the form that this takes")
    return str(problem["msg"]).removeprefix("Value error, ")
