"""Zendesk's articles, their translations, and macros.

Reference: developer.zendesk.com/api-reference, under Help Center (Articles, Translations, User Segments)
and Macros.
"""

from collections.abc import Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.fields import language_of
from supportgate_dagster.knowledge.answers.markup import from_html
from supportgate_dagster.knowledge.answers.sources import Audiences, by_audience


def read(record: Mapping[str, Any], audiences: Audiences) -> list[ApprovedAnswer] | None:
    if "actions" in record and "title" in record:
        return [_macro(record)]
    if "body" not in record or not record.keys() & {"html_url", "draft", "section_id", "source_id"}:
        return None
    if record.get("source_type", "Article") != "Article":  # the translation of a section or a category
        return []
    if "source_id" in record:  # a translation does not say who may read it
        kept_out = by_audience(audiences.get(("article", str(record["source_id"]))))
    else:
        in_open_section = audiences.get(("folder", str(record.get("section_id"))), True)
        in_every_export = audiences.get(("article", str(record["id"])), True)
        kept_out = by_audience(is_for_everyone(record) and in_open_section and in_every_export)
    return [
        ApprovedAnswer(
            str(record.get("source_id") or record["id"]),
            version.get("title") or "",
            from_html(version["body"], version.get("html_url")),
            url=version.get("html_url"),
            language=language_of(version.get("locale")),
            updated_at=day_of(version.get("edited_at") or version.get("updated_at")),
            left_out=kept_out or ("draft" if version.get("draft") else None),
        )
        for version in record.get("translations") or [record]
    ]


def is_for_everyone(record: Mapping[str, Any]) -> bool:
    """A user segment is who may read an article or a section: staff, or some signed-in users."""
    return not (record.get("user_segment_id") or record.get("user_segment_ids"))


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
