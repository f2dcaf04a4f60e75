"""Reads a settings file into its model, with errors that name the file and the key."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.refusals import reason

Model = TypeVar("Model", bound=BaseModel)


class Section(BaseModel):
    """A table of settings: immutable, with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_toml(path: Path, model: type[Model]) -> Model:
    """The file's settings, or the defaults where there is no file."""
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return model.model_validate(values)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}") from error
    except ValidationError as error:
        problems = "; ".join(_explain(problem, model) for problem in error.errors())
        raise InputError(f"{path}: {problems}") from error


def _explain(problem: Any, model: type[BaseModel]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        if key in ("gates", "policy"):
            return f"the table '{key}' belongs in thresholds.toml (move it)"
        close = difflib.get_close_matches(str(problem["loc"][-1]), _known_keys(model), n=1)
        if close and close[0] == problem["loc"][-1]:
            return f"the key '{key}' is in the wrong table (move it)"
        return f"unknown key '{key}' " + (f"(did you mean '{close[0]}'?)" if close else "(remove it)")
    return f"'{key}' is {problem['input']!r}: {reason(problem)}" if key else reason(problem)


def _known_keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    return [key for table in tables for key in table.get("properties", {})]
