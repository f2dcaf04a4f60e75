"""Reads every file of a brand, so that `add` and `check` find mistakes before a run does."""

from collections.abc import Iterator

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.diagnosis.inputs import check_inputs
from supportgate_dagster.home.answers import describe_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.scenarios import brand_scenarios
from supportgate_dagster.importers.logs.reading import Log, why_empty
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
    for name, read in brand.logs.items():
        found.append(f"log of {name}: " + "\n    ".join(_describe_log(brand, name, read)))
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
    if brand.has_scenarios:
        found.append(f"scenarios: {len(brand_scenarios(brand)):,}")
    if brand.has_answer_keys:
        check_inputs(brand)
        found.append("answer keys")
    if addresses := check_alert_urls(brand.home, brand.name):
        found.append(f"alert addresses: {addresses}")
    if brand.settings.desk:
        found.append(f"desk: {check_desk(brand)}")
    return found


def _describe_log(brand: Brand, name: str, read: Log) -> Iterator[str]:
    rows, findings, settings = read.rows, read.findings, brand.settings.logs[name]
    if rows.empty and settings.files:
        raise InputError(
            f"{settings.files[0]} holds no conversation of a customer with a bot. {why_empty(read)}"
        )
    yield f"{len(rows):,} conversations, read as {', '.join(findings.formats) or 'nothing yet'}"
    if versions := [
        f"{version} ({count:,})" for version, count in rows.version.value_counts().items() if version
    ]:
        yield f"versions: {', '.join(versions[:10])}"
    if skipped := +findings.skipped:
        yield "set aside: " + ", ".join(f"{count:,} {why}" for why, count in skipped.items())
    if scored := int(rows.is_scored.sum()):
        yield f"scored by people, at random: {scored:,}"
    reviews = brand.reviews[brand.reviews.system == name]
    if picked := int((reviews.stratum.isna() & reviews.purpose.isna()).sum()):
        yield (
            f"reviews that count only once the trial draws their conversation: {picked:,}. If you drew them "
            "at random yourself, give them `natural` in a column `stratum`"
        )
    reviewed = reviews.id
    if len(unknown := reviewed[~reviewed.isin(rows.id)]):
        log.warning(
            "Reviews of ids that the log of %s does not have: %d, such as %r",
            name,
            len(unknown),
            unknown.iloc[0],
        )
    for warning in (*findings.warnings, *findings.unreadable[:3]):
        log.warning("%s", warning)
