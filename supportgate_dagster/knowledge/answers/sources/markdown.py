"""A Markdown file, with optional YAML or TOML front matter. Without a title there, its first heading is.

Notion writes a page's properties as "Name: value" lines under that heading. They are fields, and no text.
"""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

import yaml

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.text import well_formed
from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.markup import article_of, parse_html
from supportgate_dagster.knowledge.answers.pages.dialects import markdown_html
from supportgate_dagster.storage.records import read_text

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)^\1[ \t]*$", re.DOTALL | re.MULTILINE)
_PROPERTY = re.compile(r"([^:\n]{1,40}): (.*)")
_BOOKKEEPING = re.compile(r"owner|tags|verification|(?:created|last edited)(?: time| by)?")


def read(path: Path, default_id: str) -> ApprovedAnswer:
    given, body = split(path)
    article = article_of(parse_html(markdown_html(body)), fields.url_in(given), given.get("title"))
    block, _, below = article.text.partition("\n\n")
    from_notion = bool(fields.NOTION_ID.search(path.stem))
    if body.lstrip().startswith("# ") and (properties := _properties(block, from_notion)):
        article = replace(article, text=below)
        given |= {fields.property_field(name): value for name, value in properties.items()}
    defaults = {"id": default_id, "title": re.sub(r"[-_]+", " ", path.stem)}
    return fields.described_page(defaults | given, article, str(path))


def _properties(block: str, from_notion: bool) -> dict[str, str]:
    """Empty where the block is text, as opening hours or a lone "Note: ..." are.

    Notion puts a blank line between paragraphs, so several lines in a row are properties. A value may go on
    over several lines.
    """
    lines = [_PROPERTY.fullmatch(line) for line in block.split("\n")]
    found = {line[1].lower(): line[2].strip() for line in lines if line}
    is_known = any(fields.says_who_may_read(name) or _BOOKKEEPING.fullmatch(name) for name in found)
    is_known |= any(fields.STAFF_MARK.fullmatch(value.lower()) for value in found.values())
    if from_notion:
        return found if lines[0] and (is_known or len(found) > 1) else {}
    return found if is_known and all(lines) else {}


def split(path: Path) -> tuple[dict[str, str], str]:
    """The front matter's fields, and the Markdown below it."""
    # A no-break space is a space, but more spaces after a list's marker would change what is under it.
    source = re.sub(r"(?<=\S)( +)\xa0[ \xa0]*", r"\1", read_text(path)).replace("\xa0", " ")
    if not (front := _FRONT_MATTER.match(source)):
        return {}, source
    try:
        # Every value stays text: to YAML proper, the language "no" is false and the id 010 is eight.
        given = (
            tomllib.loads(front[2]) if front[1] == "+++" else dict(yaml.load(front[2], yaml.BaseLoader) or {})
        )
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(
            f'{path}: its front matter is not "name: value" lines. Put quotes around a value with a colon.'
        ) from error
    texts = {name: fields.as_text(value) for name, value in given.items()}
    return {
        fields.ALIASES.get(name.lower(), name.lower()): well_formed(value).strip()
        for name, value in texts.items()
        if value.strip() not in ("", "null", "~")
    }, source[front.end() :].strip("\n")
