"""Turns clusters into the tables of `intents.toml`, and edits those tables."""

import json
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import Table

from supportgate_dagster.console.context import build_of
from supportgate_dagster.core.settings.intents import Intent, IntentsFile
from supportgate_dagster.files.cells import fold
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import (
    ConflictError,
    editing,
    is_new_change,
    read_document,
    toml_document,
    version_of,
)

FILE = "intents.toml"


def intents_and_clusters(brand: Brand) -> dict[str, Any]:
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
    }


def save_intent(
    brand: Brand,
    name: str,
    intent: Intent,
    was: str | None,
    version: str | None,
    clusters: Sequence[int] = (),
) -> None:
    """Write a new intent, or the one that `was` names, if it is still at `version`.

    It remembers the clusters that it was made from.
    """
    with editing(brand) as fresh, toml_document(fresh, FILE, IntentsFile) as document:
        # Intents that only the labels name so far must be listed too, or those labels would become errors.
        for known in fresh.taxonomy:
            document.setdefault(known, tomlkit.table())
        if name != was and was not in fresh.taxonomy and fresh.taxonomy.get(name) == intent:
            return  # a retry
        if name != was and (twins := [each for each in document if each != was and fold(each) == fold(name)]):
            raise ConflictError(
                f"There is an intent named {twins[0]} already. Merge into it, or use another name."
            )
        if was is not None and was not in document:
            raise ConflictError(f"{was} is no longer in {FILE}. Reload the page.")
        if was is not None:
            is_new_change(fresh.taxonomy[was], intent, version, f"the intent {was}")
        if was is None:
            document[name] = tomlkit.table()
        elif name != was:
            _refuse_if_used(fresh, was)
            document[name] = document.pop(was)
        table, before = document[name], fresh.taxonomy.get(was or "", Intent()).model_dump(mode="json")
        for key, value in intent.model_dump(mode="json").items():
            if value != before[key]:
                table[key] = value
        if isinstance(table, Table):  # an inline table cannot hold a comment
            for cluster in _clusters(fresh):
                if cluster["cluster"] in clusters and _origin(cluster) not in table.as_string():
                    table.add(tomlkit.comment(_origin(cluster)))


def remove_intent(brand: Brand, name: str, version: str) -> None:
    with editing(brand) as fresh, toml_document(fresh, FILE, IntentsFile) as document:
        if is_new_change(fresh.taxonomy.get(name), None, version, f"the intent {name}"):
            _refuse_if_used(fresh, name)
            document.pop(name, None)


def _refuse_if_used(brand: Brand, name: str) -> None:
    if tags := [tag for tag, intent in brand.settings.tags.items() if fold(intent) == fold(name)]:
        raise ConflictError(f"{name} is the intent of the tag {tags[0]}. Map that tag to another first.")
    if used := int((brand.labels.intent == name).sum()):
        raise ConflictError(
            f"{name} is the intent of {used:,} of the labels. Change them in the golden file first."
        )


def _clusters(brand: Brand) -> list[dict[str, Any]]:
    rows = build_of(brand).optional("clusters")
    return [
        row | {"terms": json.loads(row["terms"]), "examples": json.loads(row["examples"])}
        for row in ([] if rows is None else rows.to_dict("records"))
    ]


def _origin(cluster: dict[str, Any]) -> str:
    """A cluster by its words, since its number changes as the history grows."""
    return f"From the cluster ({', '.join(cluster['terms'][:3]) or cluster['cluster']})"
