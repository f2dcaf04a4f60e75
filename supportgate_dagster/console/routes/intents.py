"""The routes of the Intents page."""

from typing import Any

from fastapi import APIRouter

from supportgate_dagster.console import intent_editing, tag_editing
from supportgate_dagster.console.context import TheBrand
from supportgate_dagster.console.schemas import Body, Name, Text
from supportgate_dagster.core.settings.intents import Intent

router = APIRouter(prefix="/intents")


class Save(Body):
    name: Name
    was: Text | None = None  # the intent that is being edited or renamed
    version: Name | None = None  # of that intent, as the page read it
    clusters: tuple[int, ...] = ()
    description: Text = ""
    sensitive: bool = False
    fallback: bool = False
    keywords: tuple[Text, ...] = ()
    examples: tuple[Text, ...] = ()


class Remove(Body):
    name: Text
    version: Name


class MapTag(Body):
    tag: Text
    intent: Text | None
    was: Text | None


@router.get("")
def intents(brand: TheBrand) -> dict[str, Any]:
    return intent_editing.intents_and_clusters(brand) | {"tags": tag_editing.listed_tags(brand)}


@router.post("")
def save(body: Save, brand: TheBrand) -> dict[str, str]:
    intent = Intent(**body.model_dump(include=set(Intent.model_fields)))
    intent_editing.save_intent(brand, body.name, intent, body.was, body.version, body.clusters)
    return {"name": body.name}


@router.post("/tags")
def map_tag(body: MapTag, brand: TheBrand) -> dict[str, str]:
    tag_editing.map_tag(brand, body.tag, body.intent, body.was)
    return {"tag": body.tag}


@router.post("/remove")
def remove(body: Remove, brand: TheBrand) -> dict[str, str]:
    intent_editing.remove_intent(brand, body.name, body.version)
    return {"name": body.name}
