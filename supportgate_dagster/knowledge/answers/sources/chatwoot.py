"""Chatwoot's articles, canned responses and macros, all of which hold Markdown.

Reference: github.com/chatwoot/chatwoot: app/views/api/v1/accounts/articles and app/models/macro.rb.
"""

from collections.abc import Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.fields import language_of
from supportgate_dagster.knowledge.answers.markup import from_markdown
from supportgate_dagster.knowledge.answers.sources import Audiences


def read(record: Mapping[str, Any], _audiences: Audiences) -> list[ApprovedAnswer] | None:
    if "short_code" in record:
        return [_reply(record, record["short_code"].replace("_", " "), record["content"])]
    if "actions" in record and "name" in record:
        sent = [
            each["action_params"][0] for each in record["actions"] if each["action_name"] == "send_message"
        ]
        return [_reply(record, record["name"], "\n\n".join(sent))]
    if not {"content", "title", "status"} <= record.keys():
        return None
    portal, url = record.get("portal") or {}, record.get("url")
    if not url and portal.get("custom_domain") and record.get("slug"):
        url = f"https://{portal['custom_domain']}/hc/{portal['slug']}/articles/{record['slug']}"
    return [
        ApprovedAnswer(
            str(record["id"]),
            record["title"],
            from_markdown(record["content"], url),
            url=url,
            language=language_of(record.get("locale") or (record.get("category") or {}).get("locale")),
            updated_at=day_of(record.get("updated_at")),
            left_out={"published": None, "archived": "inactive"}.get(record["status"], "draft"),
        )
    ]


def _reply(record: Mapping[str, Any], title: str, markdown: str) -> ApprovedAnswer:
    return ApprovedAnswer(
        str(record["id"]),
        title,
        from_markdown(markdown),
        updated_at=day_of(record.get("updated_at")),
        macro=True,
        left_out="personal" if record.get("visibility") == "personal" else None,
    )
