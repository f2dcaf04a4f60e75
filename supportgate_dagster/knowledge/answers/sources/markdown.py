"""A Markdown file, with optional YAML front matter. Its first heading is its title, unless that gives one."""

import re
from pathlib import Path

import yaml

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.records import open_text
from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.markup import from_markdown

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE = re.compile(r"# (.+)\n*")


def read(path: Path, default_id: str) -> ApprovedAnswer:
    given, body = split(path)
    text, title = from_markdown(body, given.get("url")), re.sub(r"[-_]+", " ", path.stem)
    if heading := _TITLE.match(text):
        text, title = text[heading.end() :], heading[1]
    return fields.described({"id": default_id, "title": title, **given}, text, str(path))


def split(path: Path) -> tuple[dict[str, str], str]:
    """The front matter's fields, and the Markdown below it."""
    with open_text(path) as file:
        source = file.read()
    if not (front := _FRONT_MATTER.match(source)):
        return {}, source
    try:
        # Every value stays text: to YAML proper, the language "no" is false and the id 010 is eight.
        given = dict(yaml.load(front[1], yaml.BaseLoader) or {})
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(
            f'{path}: its front matter is not "name: value" lines. Put quotes around a value with a colon.'
        ) from error
    return {
        fields.ALIASES.get(name.lower(), name.lower()): value.strip()
        for name, value in given.items()
        if isinstance(value, str) and value.strip() not in ("", "null", "~")
    }, source[front.end() :].strip("\n")
