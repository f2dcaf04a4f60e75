"""Intercom's articles with their translations, internal articles, and macros.

Reference: developers.intercom.com/docs/references, under Articles, Internal Articles and Macros.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.fields import day_of, language_of
from supportgate_dagster.knowledge.answers.markup import from_html

_ATTRIBUTE = re.compile(r'<attribute key="([^"]*)"(?: default="([^"]*)")?[^>]*>')


def read(record: Mapping[str, Any], _private: Collection[str]) -> list[ApprovedAnswer] | None:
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
        translations[record.get("default_locale")] = dict(record)
    return [
        ApprovedAnswer(
            str(record["id"]),
            content.get("title") or "",
            from_html(content.get("body"), content.get("url")),
            url=content.get("url"),
            language=language_of(locale),
            updated_at=day_of(content.get("updated_at")),
            left_out=_left_out(record, content),
        )
        for locale, content in translations.items()
    ]


def _left_out(article: Mapping[str, Any], content: Mapping[str, Any]) -> str | None:
    if article.get("type") == "internal_article":
        return "internal"
    return None if content.get("state") == "published" else "draft"


def _variable(attribute: re.Match[str]) -> str:
    fallback = f' | fallback: "{attribute[2]}"' if attribute[2] else ""
    return "{{" + attribute[1] + fallback + "}}"
