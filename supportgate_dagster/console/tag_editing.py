"""Maps a desk's tags to intents, under `[tags]` in brand.toml."""

from typing import Any

import tomlkit

from supportgate_dagster.console.context import build_of
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.files.cells import fold
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import editing, is_new_change, toml_document, version_of
from supportgate_dagster.importers.tags import LISTED_TAGS, count_tags
from supportgate_dagster.labels.tags import tag_intents


def listed_tags(brand: Brand) -> list[dict[str, Any]]:
    """The history's commonest tags, and any other that is mapped."""
    exchanges = build_of(brand).optional("conversations")
    counts = count_tags(exchanges) if exchanges is not None and "tags" in exchanges else {}
    mapped = {fold(tag): intent for tag, intent in brand.settings.tags.items()}
    shown = [tag for place, tag in enumerate(counts) if place < LISTED_TAGS or fold(tag) in mapped]
    shown += [tag for tag in brand.settings.tags if fold(tag) not in map(fold, shown)]
    return [
        {"tag": tag, "conversations": counts.get(tag, 0), "intent": mapped.get(fold(tag))} for tag in shown
    ]


def map_tag(brand: Brand, tag: str, intent: str | None, was: str | None) -> None:
    """`was` is the intent that the page showed. Without `intent`, the tag is no label."""
    with editing(brand) as fresh, toml_document(fresh, "brand.toml", BrandSettings) as document:
        key = next((each for each in fresh.settings.tags if fold(each) == fold(tag)), tag)
        current, seen = fresh.settings.tags.get(key), None if was is None else version_of(was)
        if not is_new_change(current, intent, seen, f"the tag {tag}"):
            return
        table = document.setdefault("tags", tomlkit.table())
        if intent is None:
            del table[key]
        else:
            tag_intents({tag: intent}, fresh.taxonomy)
            table[key] = intent
