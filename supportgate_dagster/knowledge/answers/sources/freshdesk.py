"""Freshdesk's solution articles and canned responses.

Reference: developers.freshdesk.com/api, under Solutions and Canned Responses. Who may read an article is
a field of its folder, so an export must hold the folders too.
"""

from collections.abc import Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.fields import language_of
from supportgate_dagster.knowledge.answers.markup import from_html
from supportgate_dagster.knowledge.answers.sources import Audiences, by_audience

PUBLISHED = 2  # an article's status; 1 is a draft
EVERYONE = 1  # a folder's visibility
PERSONAL = 1  # a canned response's visibility


def read(record: Mapping[str, Any], audiences: Audiences) -> list[ApprovedAnswer] | None:
    if "content_html" in record or {"content", "folder_id"} <= record.keys():
        text = from_html(record.get("content_html") or record["content"])
        is_macro, left_out = True, "personal" if record.get("visibility") == PERSONAL else None
    elif {"description", "title"} <= record.keys() and isinstance(record.get("status"), int):
        text = from_html(record["description"] or record.get("description_text"), record.get("url"))
        is_macro, left_out = False, by_audience(_is_public(record, audiences))
        left_out = left_out if record["status"] == PUBLISHED else "draft"
    else:
        return None
    return [
        ApprovedAnswer(
            str(record["id"]),
            record.get("title") or "",
            text,
            url=record.get("url"),
            language=language_of(record.get("language")),
            updated_at=day_of(record.get("updated_at")),
            macro=is_macro,
            left_out=left_out,
        )
    ]


def _is_public(article: Mapping[str, Any], audiences: Audiences) -> bool | None:
    """`hierarchy` starts with the article's category, and goes down its folders."""
    above = [level.get("data", {}).get("id") for level in (article.get("hierarchy") or ())[1:]]
    said = [audiences.get(("folder", str(folder))) for folder in (article.get("folder_id"), *above)]
    if visibility := article.get("folder_visibility") or article.get("visibility"):
        said.append(visibility == EVERYONE)
    known = [each for each in said if each is not None]
    return all(known) if known else None
