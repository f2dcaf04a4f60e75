"""Help Scout's Docs articles and saved replies.

Reference: developer.helpscout.com, under Docs API (Article Object) and Inbox API (Saved Replies). Its lists
give no text, so an export holds each article and saved reply as it is fetched alone. Who may read an article
is a field of its collection, so an export must hold the collections too.
"""

from collections.abc import Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.markup import from_html
from supportgate_dagster.knowledge.answers.sources import Audiences, by_audience


def read(record: Mapping[str, Any], audiences: Audiences) -> list[ApprovedAnswer] | None:
    if "name" not in record or not record.keys() & {"text", "chatText", "preview", "collectionId"}:
        return None
    is_article, left_out = bool(record.keys() & {"collectionId", "publicUrl", "status"}), None
    if is_article and record.get("status") != "published":
        left_out = "draft"
    elif record.get("visibility") == "private":
        left_out = "internal"
    elif is_article:
        left_out = by_audience(audiences.get(("folder", str(record.get("collectionId")))))
    return [
        ApprovedAnswer(
            str(record["id"]),
            record["name"],
            from_html(record.get("text") or record.get("chatText"), record.get("publicUrl")),
            url=record.get("publicUrl"),
            updated_at=day_of(record.get("updatedAt")),
            macro=not is_article,
            left_out=left_out,
        )
    ]
