"""The Intents page: turns clusters into the tables of `intents.toml`, edits those, and maps a desk's tags."""

import json
from dataclasses import replace
from typing import Any

import tomlkit
from fastapi import APIRouter
from tomlkit.items import Table

from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.schemas import Body, Name, Text
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.core.settings.intents import Intent, IntentsFile
from supportgate_dagster.home.answers import as_written, brand_answers, is_own, save_answer
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import (
    ConflictError,
    editing,
    is_new_change,
    read_document,
    toml_document,
    version_of,
)
from supportgate_dagster.importers.conversations import LISTED_TAGS, count_tags
from supportgate_dagster.judgements.tags import tag_intents
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.storage.cells import fold

router = APIRouter(prefix="/intents")
FILE = "intents.toml"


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
    intent: Text | None  # None: the tag is no label
    was: Text | None  # the intent that the page showed


@router.get("")
def intents(brand: TheBrand) -> dict[str, Any]:
    labels, tables = brand.labels.intent.value_counts(), read_document(brand, FILE, IntentsFile)
    written = {name: table.as_string() for name, table in tables.items() if isinstance(table, Table)}
    return {
        "intents": [
            {
                "name": name,
                **intent.model_dump(),
                "version": version_of(intent),
                "labels": int(labels.get(name, 0)),
            }
            for name, intent in brand.taxonomy.items()
        ],
        "clusters": [
            cluster | {"intents": [name for name, text in written.items() if _origin(cluster) in text]}
            for cluster in _clusters(brand)
        ],
        "tags": _tags(brand),
    }


@router.post("")
def save(body: Save, brand: TheBrand) -> None:
    """Write a new intent or change one, with a comment on each cluster that it was made from."""
    name, was, intent = body.name, body.was, Intent(**body.model_dump(include=set(Intent.model_fields)))
    with editing(brand) as fresh, toml_document(fresh, FILE, IntentsFile) as document:
        # Intents that only the labels name so far must be listed too, or those labels would become errors.
        for known, implied in fresh.taxonomy.items():
            document.setdefault(known, implied.model_dump(mode="json", exclude_defaults=True))
        if name != was and was not in fresh.taxonomy and fresh.taxonomy.get(name) == intent:
            return  # a retry
        if name != was and (twins := [each for each in document if each != was and fold(each) == fold(name)]):
            raise ConflictError(
                f"There is an intent named {twins[0]} already. Merge into it, or use another name."
            )
        if was is not None and was not in document:
            raise ConflictError(f"{was} is no longer in {FILE}. Reload the page.")
        if was is not None:
            is_new_change(fresh.taxonomy[was], intent, body.version, f"the intent {was}")
        if was is None:
            document[name] = tomlkit.table()
        elif name != was:
            tied = _tied_to(fresh, was)
            _refuse_if_used(fresh, was, [answer for answer in tied if not is_own(fresh, answer)])
            document[name] = document.pop(was)
            for answer in tied:
                save_answer(fresh, replace(as_written(fresh, answer), intent=name), answer)
        table, before = document[name], fresh.taxonomy.get(was or "", Intent()).model_dump(mode="json")
        for key, value in intent.model_dump(mode="json").items():
            if value != before[key]:
                table[key] = value
        if isinstance(table, Table):  # an inline table cannot hold a comment
            for cluster in _clusters(fresh):
                if cluster["cluster"] in body.clusters and _origin(cluster) not in table.as_string():
                    table.add(tomlkit.comment(_origin(cluster)))


@router.post("/remove")
def remove(body: Remove, brand: TheBrand) -> None:
    with editing(brand) as fresh, toml_document(fresh, FILE, IntentsFile) as document:
        if is_new_change(fresh.taxonomy.get(body.name), None, body.version, f"the intent {body.name}"):
            _refuse_if_used(fresh, body.name, _tied_to(fresh, body.name))
            document.pop(body.name, None)


def _tied_to(brand: Brand, name: str) -> list[ApprovedAnswer]:
    return [answer for answer in brand_answers(brand) if answer.intent == name and not answer.left_out]


def _refuse_if_used(brand: Brand, name: str, answers: list[ApprovedAnswer]) -> None:
    if answers:
        others = f" and {len(answers) - 1:,} more are" if answers[1:] else " is"
        raise ConflictError(
            f"The answer “{answers[0].title}”{others} only for {name}. "
            "Choose another intent there first, on the Answers page."
        )
    if tags := [tag for tag, intent in brand.settings.tags.items() if fold(intent) == fold(name)]:
        raise ConflictError(f"{name} is the intent of the tag {tags[0]}. Map that tag to another first.")
    if used := int((brand.labels.intent == name).sum()):
        raise ConflictError(
            f"{name} is the intent of {used:,} of the labels. Change them in the golden file first."
        )


def _clusters(brand: Brand) -> list[dict[str, Any]]:
    rows = brand.build.optional("clusters")
    return [
        row | {"terms": json.loads(row["terms"]), "examples": json.loads(row["examples"])}
        for row in ([] if rows is None else rows.to_dict("records"))
    ]


def _origin(cluster: dict[str, Any]) -> str:
    """A cluster by its words, since its number changes as the history grows."""
    return f"From the cluster ({', '.join(cluster['terms'][:3]) or cluster['cluster']})"


def _tags(brand: Brand) -> list[dict[str, Any]]:
    """The history's commonest tags, and any other that is mapped."""
    exchanges = brand.build.optional("conversations")
    counts = count_tags(exchanges) if exchanges is not None and "tags" in exchanges else {}
    mapped = {fold(tag): intent for tag, intent in brand.settings.tags.items()}
    shown = [tag for place, tag in enumerate(counts) if place < LISTED_TAGS or fold(tag) in mapped]
    shown += [tag for tag in brand.settings.tags if fold(tag) not in map(fold, shown)]
    return [
        {"tag": tag, "conversations": counts.get(tag, 0), "intent": mapped.get(fold(tag))} for tag in shown
    ]


@router.post("/tags")
def map_tag(body: MapTag, brand: TheBrand) -> None:
    tag, intent, was = body.tag, body.intent, body.was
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
