"""From a brand's history files to its conversations and their clusters."""

import json

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.files.skipped import log_skipped
from supportgate_dagster.store.build import Output
from supportgate_dagster.store.files import file_digest


@brand_asset(
    code_version="1",
    sources={
        "history files": lambda brand: [file_digest(path) for path in brand.history_files],
        "brand.toml history": lambda brand: brand.settings.history.model_dump(exclude={"files"}),
    },
    applies=lambda brand: brand.has_history,
)
def raw_tweets(step: Step) -> Output:
    """One row is a public message, by a person, from the brand's tweets or its help desk."""
    from supportgate_dagster.importers.raw import read_history

    brand = step.brand
    history = read_history(brand.history_files, brand.settings.history, brand.home.cache)
    log_skipped(f"{brand.name}'s history", history.skipped, history.ignored)
    by_role = history.messages.role.value_counts()
    return Output(
        history.messages,
        facts={
            "messages": len(history.messages),
            "skipped": history.skipped,
            "ignored_columns": history.ignored,
            "aliases_found": history.aliases,
        },
        plot={role: int(count) for role, count in by_role.items()},
    )


@brand_asset(code_version="1", deps=["raw_tweets"], applies=lambda brand: brand.has_history)
def conversations(step: Step) -> Output:
    """One row is an exchange: a customer's message, the turns before it, and the brand's reply."""
    from supportgate_dagster.importers.conversations import build_conversations

    built = build_conversations(step.build.table("raw_tweets"))
    log_skipped(f"{step.brand.name}'s threads", built.skipped)
    exchanges = built.exchanges
    openers = int(exchanges.is_opener.sum())
    return Output(
        exchanges,
        parts={"turns": built.turns},
        facts={
            "exchanges": len(exchanges),
            "conversations": int(exchanges.conversation_id.nunique()),
            "openers": openers,
            "turns": len(built.turns),
            "skipped": built.skipped,
        },
        plot={"openers": openers, "mid-thread": len(exchanges) - openers},
    )


@brand_asset(
    code_version="1",
    deps=["conversations"],
    sources={"brand.toml sample.seed": lambda brand: brand.settings.sample.seed, **sources.model("encoder")},
    applies=lambda brand: brand.has_history,
    heavy=True,
)
def clusters(step: Step) -> Output:
    """One row is a cluster of openers, with telling terms and typical messages. They propose intents."""
    from supportgate_dagster.labels.clusters import find_clusters, propose_intents

    exchanges = step.build.table("conversations", columns=["exchange_id", "text", "is_opener"])
    found = find_clusters(
        exchanges, lambda texts: step.models.encoder.encode(texts), step.brand.settings.sample.seed
    )
    return Output(
        found.rows,
        parts={"members": found.members},
        files={"intents.toml": propose_intents(found.rows).encode()},
        facts={
            "clusters": len(found.rows),
            "clustered": len(found.members),
            "openers_only": found.openers_only,
        },
        plot={
            f"{row.cluster}: {' '.join(json.loads(row.terms)[:3])}": int(row.size)
            for row in found.rows.itertuples()
        },
    )
