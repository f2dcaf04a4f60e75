"""Intercom's articles with their translations, internal articles, and macros.

Reference: developers.intercom.com/docs/references, under Articles, Internal Articles and Macros.
"""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.fields import language_of
from supportgate_dagster.knowledge.answers.markup import from_html
from supportgate_dagster.knowledge.answers.sources import Audiences

_ATTRIBUTE = re.compile(r'<attribute key="([^"]*)"(?: default="([^"]*)")?[^>]*>')


def read(record: Mapping[str, Any], _audiences: Audiences) -> list[ApprovedAnswer] | None:
    if record.get("type") == "macro":
        body = _ATTRIBUTE.sub(_variable, record.get("body") or record.get("body_text") or "")
        title, day = record.get("name") or "", day_of(record.get("updated_at"))
        return [ApprovedAnswer(str(record["id"]), title, from_html(body), updated_at=day, macro=True)]
    is_article = record.get("type") in ("article", "internal_article") or {"body", "state"} <= record.keys()
    if not is_article:
        return None
    translations = {
        locale: content
        for locale, content in (record.get("translated_content") or {}).items()
        if isinstance(content, dict)
    }
    if record.get("default_locale") or not translations:
        stated = {name: value for name, value in record.items() if value not in (None, [])}
        locale = record.get("default_locale")
        translations[locale] = translations.get(locale, {}) | stated
    return [
        ApprovedAnswer(
            str(record["id"]),
            content.get("title") or "",
            from_html(content.get("body"), content.get("url")),
            url=content.get("url"),
            language=language_of(locale),
            updated_at=day_of(content.get("updated_at")),
            valid_until=_last_day(record),
            left_out=_left_out(record, content),
        )
        for locale, content in translations.items()
    ]


def _left_out(article: Mapping[str, Any], content: Mapping[str, Any]) -> str | None:
    if article.get("type") == "internal_article":
        return "internal"
    if content.get("state") != "published":
        return "draft"
    for level in (article, content):
        if level.get("help_center_audience") not in (None, "everyone") or level.get("audience_ids"):
            return "for a restricted audience"
        if level.get("ai_chatbot_availability") not in (None, True):
            return "not for bots"
    return None


def _last_day(article: Mapping[str, Any]) -> str | None:
    """The last whole day before it is unpublished."""
    if not (end := article.get("scheduled_unpublish_at")):
        return None
    return (date.fromisoformat(day_of(end) or str(end)) - timedelta(days=1)).isoformat()


def _variable(attribute: re.Match[str]) -> str:
    fallback = f' | fallback: "{attribute[2]}"' if attribute[2] else ""
    return "{{" + attribute[1] + fallback + "}}"
