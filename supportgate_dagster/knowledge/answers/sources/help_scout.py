"""Help Scout's Docs articles and saved replies.

Reference: developer.helpscout.com, under Docs API (Article Object) and Inbox API (Saved Replies). Its lists
give no text, so an export holds each article and saved reply as it is fetched alone.
"""

from collections.abc import Collection, Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.fields import day_of
from supportgate_dagster.knowledge.answers.markup import from_html


def read(record: Mapping[str, Any], private: Collection[str]) -> list[ApprovedAnswer] | None:
    if "name" not in record or not record.keys() & {"text", "chatText", "preview", "collectionId"}:
        return None
    is_article, left_out = bool(record.keys() & {"collectionId", "publicUrl", "status"}), None
    if is_article and record.get("status") != "published":
        left_out = "draft"
    elif record.get("visibility") == "private" or str(record.get("collectionId")) in private:
        left_out = "internal"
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
