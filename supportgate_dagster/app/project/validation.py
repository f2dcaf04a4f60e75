"""Reads every file of a brand, so that `add` and `check` find mistakes before a run does."""

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.diagnosis.inputs import check_inputs
from supportgate_dagster.home.answers import describe_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.importers.summary import summarize
from supportgate_dagster.judgements.golden import is_labelled
from supportgate_dagster.judgements.ratings import read_ratings
from supportgate_dagster.judgements.tags import tag_intents
from supportgate_dagster.live.desk.kinds import check_desk
from supportgate_dagster.live.release.alerts import check_alert_urls
from supportgate_dagster.systems.recorded import read_system


def validate_brand(brand: Brand) -> list[str]:
    """What was read, an entry for each kind of file. Raises InputError at the first mistake."""
    _ = brand.settings, brand.thresholds
    found = ["brand.toml and thresholds.toml"]
    if brand.has_history:
        lines, warnings = summarize(brand.history)
        found.append("history: " + "\n    ".join(lines))
        for warning in warnings:
            log.warning("%s", warning)
    if brand.message_files:
        if brand.messages.empty:
            raise InputError(
                f"{brand.message_files[0]} holds no customer's message. Give a table with text, or an export."
            )
        found.append(f"messages from traffic: {len(brand.messages):,}")
    if brand.has_answers:
        found.append(f"answers: {describe_answers(brand)}")
    if brand.instructions:
        found.append(f"instructions.md: {len(brand.instructions.split()):,} words")
    if brand.has_intents:
        found.append(f"intents: {len(brand.taxonomy)}")
    if tags := tag_intents(brand.settings.tags, brand.taxonomy):
        found.append(f"tags used as training labels: {len(tags)}")
    if brand.has_labels:
        labelled = is_labelled(brand.labels).sum()
        found.append(f"labels: {labelled:,}" if labelled else f"messages: {len(brand.labels):,}")
    elif len(brand.labels):
        found.append(
            f"messages: {len(brand.labels):,}, with no labels. Label them, or to measure a bot's replies "
            "to them, describe it under [systems.NAME] in brand.toml."
        )
    if ratings := brand.table_file("ratings"):
        found.append(f"ratings: {len(read_ratings(ratings)):,}")
    if brand.table_file("reviews"):
        found.append(f"reviews: {len(brand.reviews):,}")
    for name, path in brand.system_files.items():
        found.append(f"system {name}: {len(read_system(path, brand.taxonomy)):,} answers")
    if brand.has_answer_keys:
        check_inputs(brand)
        found.append("answer keys")
    if addresses := check_alert_urls(brand.home, brand.name):
        found.append(f"alert addresses: {addresses}")
    if brand.settings.desk:
        found.append(f"desk: {check_desk(brand)}")
    return found
