"""The replies that wait for a person's review, in the order in which they are handed out."""

import json
from collections.abc import Callable
from typing import Any, Literal

import pandas as pd

from supportgate_dagster.console.context import Service, build_of
from supportgate_dagster.desk.evidence import edited_drafts
from supportgate_dagster.desk.spot_checks import drawn_replies
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.labels.reviews import LIKELY_BAD, find_reviews, review_keys
from supportgate_dagster.store.files import fingerprint
from supportgate_dagster.systems.answers import AGENT

Queue = Literal["random", "likely_bad"]

COLUMNS = ["id", "system", "text", "context", "reply", "source", "answer_id", "stratum"]
SOURCE_NAMES = {
    "answer": "An approved answer",
    "past_reply": "A past reply of the brand",
    "model": "Written by a language model",
}


def _to_review(brand: Brand, _service: Service) -> pd.DataFrame | None:
    return build_of(brand).optional("reviews", "to_review")


def _spot_checks(brand: Brand, _service: Service) -> pd.DataFrame:
    return drawn_replies(brand).assign(system=AGENT, stratum="spot_check")


def _edited_drafts(brand: Brand, _service: Service) -> pd.DataFrame:
    return edited_drafts(brand).assign(system=AGENT, stratum="edited")


def _likely_bad(brand: Brand, service: Service) -> pd.DataFrame | None:
    """Those of `to_review` that were judged, the worst first. They keep their places in the random queue."""
    ranked, waiting = build_of(brand).optional("likely_bad"), _to_review(brand, service)
    if ranked is None or waiting is None:
        return None
    return ranked[["system", "id", "reply"]].merge(waiting).assign(stratum=LIKELY_BAD)


# Each gives rows with any of COLUMNS. Those of the first are handed out first.
SOURCES: list[Callable[[Brand, Service], pd.DataFrame | None]] = [_spot_checks, _to_review, _edited_drafts]


def replies(brand: Brand, service: Service, queue: Queue = "random") -> pd.DataFrame:
    """Every queued reply, by a key. `reviewed` is read from the file, so it changes without a run."""
    sources = [_likely_bad] if queue == LIKELY_BAD else SOURCES
    tables = [rows for source in sources if (rows := source(brand, service)) is not None]
    rows = pd.concat([pd.DataFrame(), *tables], ignore_index=True).reindex(columns=COLUMNS).astype("string")
    rows = rows.assign(review_key=review_keys(rows), context=rows.context.fillna("[]")).dropna(
        subset="review_key"
    )
    rows["reviewed"] = find_reviews(rows, brand.reviews, with_likely_bad=queue == LIKELY_BAD).by_person
    rows["key"] = [fingerprint(pair) for pair in zip(rows.review_key, rows.context, strict=True)]
    return rows.drop_duplicates("key").set_index("key")


def shown(brand: Brand, row: Any) -> dict[str, Any]:
    """What the page shows of one of `replies`. No label, confidence or judge's score is among it."""
    source = SOURCE_NAMES.get(row.source) if pd.notna(row.source) else None
    evidence: list[dict[str, Any]] = []
    if pd.notna(row.answer_id):
        source = f"{source}: {row.answer_id}"
    elif row.system == AGENT and (build := build_of(brand)).has("predictions"):
        stored = build.table("predictions", columns=["id", "evidence"])
        evidence = [one for listed in stored.evidence[stored.id == row.id] for one in json.loads(listed)]
    return {
        "key": row.name,
        "text": row.text,
        "context": json.loads(row.context),
        "reply": row.reply,
        "source": source or ("The agent" if row.system == AGENT else f"The system {row.system}"),
        "evidence": [{"text": one["text"], "reply": one["reply"]} for one in evidence],
    }
