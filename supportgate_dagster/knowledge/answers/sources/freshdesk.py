"""Freshdesk's solution articles and canned responses.

Reference: developers.freshdesk.com/api, under Solutions and Canned Responses. Who may read an article is
a field of its folder, so an export must hold the folders for internal articles to be known.
"""

from collections.abc import Collection, Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.fields import day_of, language_of
from supportgate_dagster.knowledge.answers.markup import from_html

PUBLISHED = 2  # an article's status; 1 is a draft
EVERYONE = 1  # a folder's visibility
PERSONAL = 1  # a canned response's visibility


def read(record: Mapping[str, Any], private: Collection[str]) -> list[ApprovedAnswer] | None:
    if "content_html" in record or {"content", "folder_id"} <= record.keys():
        text = from_html(record.get("content_html") or record["content"])
        is_macro, left_out = True, "personal" if record.get("visibility") == PERSONAL else None
    elif {"description", "title"} <= record.keys() and isinstance(record.get("status"), int):
        text = from_html(record["description"] or record.get("description_text"), record.get("url"))
        is_macro, left_out = False, None if record["status"] == PUBLISHED else "draft"
        levels = [level.get("data", {}) for level in record.get("hierarchy") or ()]
        folders = {str(record.get("folder_id")), *(str(level.get("id")) for level in levels[1:])}
        visibility = record.get("folder_visibility") or record.get("visibility") or EVERYONE
        if visibility != EVERYONE or not folders.isdisjoint(private):
            left_out = "internal"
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
