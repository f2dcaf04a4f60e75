"""Zendesk's articles, their translations, and macros.

Reference: developer.zendesk.com/api-reference, under Help Center (Articles, User Segments) and Macros.
"""

from collections.abc import Collection, Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.fields import day_of, language_of
from supportgate_dagster.knowledge.answers.markup import from_html


def read(record: Mapping[str, Any], private: Collection[str]) -> list[ApprovedAnswer] | None:
    if "actions" in record and "title" in record:
        return [_macro(record)]
    if "body" not in record or not record.keys() & {"html_url", "draft", "section_id", "source_id"}:
        return None
    # A user segment is who may read it: staff, or some signed-in users. Null means everybody.
    restricted = record.get("user_segment_id") or record.get("user_segment_ids")
    internal = restricted or str(record.get("section_id")) in private
    return [
        ApprovedAnswer(
            str(record.get("source_id") or record["id"]),
            version.get("title") or "",
            from_html(version["body"], version.get("html_url")),
            url=version.get("html_url"),
            language=language_of(version.get("locale")),
            updated_at=day_of(version.get("edited_at") or version.get("updated_at")),
            left_out="internal" if internal else "draft" if version.get("draft") else None,
        )
        for version in record.get("translations") or [record]
    ]


def _macro(record: Mapping[str, Any]) -> ApprovedAnswer:
    actions = {action["field"]: action.get("value") for action in record["actions"]}
    comment = actions.get("comment_value_html") or actions.get("comment_value")
    left_out = None
    if record.get("active") is False:
        left_out = "inactive"
    elif str(actions.get("comment_mode_is_public")).lower() == "false":
        left_out = "internal"
    elif (record.get("restriction") or {}).get("type") == "User":
        left_out = "personal"
    return ApprovedAnswer(
        str(record["id"]),
        record["title"],
        from_html(comment[-1] if isinstance(comment, list) else comment),  # a list starts with its channel
        updated_at=day_of(record.get("updated_at")),
        macro=True,
        left_out=left_out,
    )
