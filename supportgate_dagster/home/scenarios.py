"""A brand's `scenarios.yaml`: conversations, and what a system must and must not do in them."""

import difflib
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS
from supportgate_dagster.core.settings.toml_file import Section
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.files import replace_file
from supportgate_dagster.storage.records import read_text

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_CHARS)]
Texts = Annotated[
    tuple[Text, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
EXAMPLE = '- {name: returns, customer: ["Can I send it back?"], says: ["30 days"]}'


class EarlierTurn(Section):
    role: Literal["customer", "agent"]
    text: Text


class Scenario(Section):
    name: Text
    systems: Texts = ()  # by default, every bot and our agent
    context: tuple[EarlierTurn, ...] = ()  # turns that are given, and not played
    customer: Texts = ()
    goal: Text | None = None  # of a simulated customer, who takes over after those messages
    max_turns: int = Field(6, ge=1, le=50)  # of that customer
    says: Texts = ()
    never_says: Texts = ()
    calls: Texts = ()
    never_calls: Texts = ()
    escalates: bool | None = None
    backs_claims: bool = False  # a call succeeded for each action that it reports
    criteria: Texts = ()
    repeat: int | None = Field(None, ge=1, le=100)
    from_review: Text | None = None  # the id of the reviewed message, by which `erase` finds it

    @model_validator(mode="after")
    def _has_a_customer(self) -> Self:
        if not (self.customer or self.goal):
            raise ValueError("give `customer`, a list of messages, or a `goal`")
        return self

    def is_for(self, system: str) -> bool:
        return not self.systems or system in self.systems


def brand_scenarios(brand: Brand) -> list[Scenario]:
    if (misnamed := brand.scenarios_file.with_suffix(".yml")).exists():
        raise InputError(f"{misnamed} is not read. Rename it {brand.scenarios_file.name}.")
    scenarios, known = read_scenarios(brand.scenarios_file), ["agent", *brand.settings.systems]
    for scenario in scenarios:
        if unknown := [name for name in scenario.systems if name not in known]:
            raise InputError(
                f"{brand.scenarios_file}: {scenario.name!r} is for {unknown[0]!r}, which cannot be called. "
                f"Choose from: {', '.join(known)}."
            )
    return scenarios


def read_scenarios(path: Path) -> list[Scenario]:
    text = read_text(path) if path.exists() else ""
    found: dict[str, Scenario] = {}
    for node in _entries(text, path):
        where = f"{path}, line {node.start_mark.line + 1}"
        try:  # everything is read as text, so that `says: no` is not false
            scenario = Scenario.model_validate(yaml.BaseLoader("").construct_document(node))
        except ValidationError as error:
            raise InputError(f"{where}: {_explain(error.errors()[0])}") from error
        except yaml.YAMLError as error:
            raise InputError(f"{where}: put a text that has braces or brackets in quotes.") from error
        for line, problem in _losses(node, text):
            raise InputError(f"{path}, line {line + 1}: {problem}")
        if found.setdefault(scenario.name, scenario) is not scenario:
            raise InputError(f"{where}: another scenario is named {scenario.name!r}. Rename one.")
    return list(found.values())


def edit_scenarios(path: Path, remove: Callable[[Scenario], bool], add: Scenario | None = None) -> None:
    """The other scenarios stay as they were written, with their comments. Hold the lock of `editing`."""
    scenarios, text = read_scenarios(path), read_text(path) if path.exists() else ""
    root, kept = yaml.compose(text, yaml.BaseLoader), [each for each in scenarios if not remove(each)]
    added = [add] if add else []
    if not scenarios:
        text = re.sub(r"(?m)^\[\s*\]", "", text).rstrip() + "\n" + _dumped(added)
    elif root.flow_style:
        text = _dumped([*kept, *added])
    else:
        lines, indent = f"{text.rstrip()}\n".splitlines(keepends=True), " " * root.start_mark.column
        dashes = [at for at, line in enumerate(lines) if re.match(rf"{indent}-\s", line)]
        for scenario, start, end in reversed(
            [*zip(scenarios, dashes, [*dashes[1:], len(lines)], strict=True)]
        ):
            if remove(scenario):  # the comments below it are about the next one
                lines[start:end] = [line for line in lines[start:end] if line.startswith(f"{indent}#")]
        text = "".join(lines) + textwrap.indent(_dumped(added), indent)
    replace_file(path, text.lstrip("\n").encode(), read_scenarios)


def _dumped(scenarios: list[Scenario]) -> str:
    fields = [each.model_dump(mode="json", exclude_defaults=True) for each in scenarios]
    return str(yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=110)) if fields else ""


def _entries(text: str, path: Path) -> list[Any]:
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be read")
        raise InputError(
            f"{path}{f', line {mark.line + 1}' if mark else ''} is not YAML: {problem}. "
            "Indent with spaces, and put a text with punctuation in quotes."
        ) from error
    if root is not None and root.value and not isinstance(root, yaml.SequenceNode):
        raise InputError(f"{path} must be a list of scenarios, each like: {EXAMPLE}")
    return list(root.value) if root else []


def _losses(node: Any, text: str) -> Iterator[tuple[int, str]]:
    """What YAML would drop without a word, by its line."""
    if isinstance(node, yaml.ScalarNode):
        if not node.style and re.match(r" +#\d", text[node.end_mark.index : node.end_mark.index + 20]):
            yield node.end_mark.line, "YAML reads what follows # as a comment. Put the text in quotes."
        return
    children = node.value
    if isinstance(node, yaml.MappingNode):
        keys, children = [key.value for key, _ in node.value], [value for _, value in node.value]
        for key in (key for key in keys if keys.count(key) > 1):
            yield node.start_mark.line, f"`{key}` is given twice. Make one list of the two."
    for child in children:
        yield from _losses(child, text)


def _explain(problem: Any) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, Scenario.model_fields, n=1)
        return f"unknown key `{key}`. " + (
            f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(Scenario.model_fields)}."
        )
    if problem["type"] == "model_type" and not key:
        return f"write each scenario like: {EXAMPLE}"
    if problem["type"] in ("string_type", "tuple_type") and key != "context":
        return f"`{key}` must be text. Put a text that has a colon in quotes."
    reason = {"missing": "is missing", "string_too_short": "is empty"}.get(problem["type"])
    if reason:
        return f"`{key}` {reason}."
    return f"{f'`{key}`: ' if key else ''}{problem['msg'].removeprefix('Value error, ')}."
