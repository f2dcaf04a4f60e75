"""Inputs that several assets depend on, in the form whose change makes them stale."""

from supportgate_dagster.agent.custom_rules import rules_version
from supportgate_dagster.core.settings.brand import EMBEDDED, LOCAL
from supportgate_dagster.core.settings.systems import SYSTEM
from supportgate_dagster.defs.tracking import Source
from supportgate_dagster.home.bots import cache_key
from supportgate_dagster.home.brand import INSTRUCTIONS, Brand
from supportgate_dagster.judgements.golden import labels_digest
from supportgate_dagster.models.roles import Models

LIVE_TRAFFIC = "live traffic"
GOLDEN, GOLDEN_ROWS, SECOND_OPINIONS = "golden.csv", "golden row numbers", "second opinions"
REVIEWS_FILE, RATINGS = "reviews.csv", "ratings"
PEOPLES_WORK = (GOLDEN, GOLDEN_ROWS, SECOND_OPINIONS, REVIEWS_FILE, RATINGS)
SPOT_CHECKS = "the spot checks"
REVIEWS: dict[str, Source] = {
    REVIEWS_FILE: lambda brand: [*map(labels_digest, (brand.reviews, brand.left_blank))]
}
ERASED: dict[str, Source] = {"erased.txt": lambda brand: sorted(brand.erased.digests)}
RULES: dict[str, Source] = {"the installed rules": lambda brand: rules_version(brand.home.root)}
SINCE: dict[str, Source] = {"brand.toml history.since": lambda brand: brand.settings.history.since}
HISTORY: dict[str, Source] = {
    "brand.toml history": lambda brand: brand.settings.history.model_dump(exclude={"files", "since"})
}
SUBSET: dict[str, Source] = {"the subset's size": lambda brand: brand.home.subset}
GUARD_EXAMPLES: dict[str, Source] = {
    "the brand's guard examples": lambda brand: brand.settings.agent.guard_examples
}
BOTS: dict[str, Source] = {
    "a bot in [systems]": lambda brand: [(name, cache_key(brand, name)) for name in brand.settings.systems]
}


def model(*roles: str) -> dict[str, Source]:
    """What determines these roles' answers and their cost. Timeouts, retries and replay do not."""

    def identity(role: str) -> Source:
        def read(brand: Brand) -> object:
            models = brand.settings.models.with_endpoints()
            if (name := getattr(models, role)) == EMBEDDED:
                return name
            if name.startswith(SYSTEM):
                return name, cache_key(brand, name.removeprefix(SYSTEM))
            if name.startswith(LOCAL):
                return Models(models, None).encoder.identity
            endpoint = getattr(models, f"{name.partition(':')[0]}_base_url", None)
            limits = models.context_tokens, models.reasoning_tokens
            shown = [models.prompt_tokens] if role == "drafter" else []
            return name, endpoint, *limits, models.prices.get(name), *shown

        return read

    def setting(key: str) -> Source:
        return lambda brand: getattr(brand.settings.models, key)

    keys = ("query_prefix", "passage_prefix", "encoder_languages") if "encoder" in roles else ()
    found = {role: identity(role) for role in roles} | {key: setting(key) for key in keys}
    told: dict[str, Source] = {INSTRUCTIONS: lambda brand: brand.instructions} if "drafter" in roles else {}
    return {f"brand.toml models.{name}": source for name, source in found.items()} | told


def agent(*keys: str) -> dict[str, Source]:
    def setting(key: str) -> Source:
        return lambda brand: getattr(brand.settings.agent, key)

    return {f"brand.toml agent.{key}": setting(key) for key in keys}


def thresholds(section: str, *keys: str) -> dict[str, Source]:
    def setting(key: str) -> Source:
        return lambda brand: getattr(getattr(brand.thresholds, section), key)

    return {f"thresholds.toml {section}.{key}": setting(key) for key in keys}


SCREENING: dict[str, Source] = {
    **model("encoder"),
    **RULES,
    **agent("top_k", "max_reply_chars", "sensitive_terms", "private_channel", "languages"),
    **GUARD_EXAMPLES,
}
RESPONDING = SCREENING | model("drafter", "judge")
