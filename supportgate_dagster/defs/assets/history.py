"""From a brand's history files to its conversations, its traffic and their clusters."""

import json
from itertools import islice

import dagster as dg
import pandas as pd

from supportgate_dagster.core.progress import log
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.audits.live_traffic import live_messages, log_size
from supportgate_dagster.importers.conversations import (
    LISTED_TAGS,
    build_conversations,
    count_tags,
    main_channel,
)
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.importers.summary import warnings_about
from supportgate_dagster.judgements.clusters import find_clusters, propose_intents
from supportgate_dagster.judgements.traffic import from_history, joined
from supportgate_dagster.storage.archives import files_under
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import file_digest
from supportgate_dagster.storage.skipped import log_skipped


@dg.asset
@tracked(
    sources={
        "history files": lambda brand: [
            file_digest(file) for path in brand.history_files for file in files_under(path)
        ],
        **sources.ERASED,
        **sources.HISTORY,
    },
    applies=lambda brand: brand.has_history,
)
def raw_tweets(brand: BrandResource) -> Output:
    """One row is a public message, by a person, from the brand's tweets or its help desk."""
    history = read_history(brand.history_files, brand.settings.history, brand.home.cache, brand.erased)
    log_skipped(f"{brand.name}'s history", history.skipped, history.ignored)
    for warning in warnings_about(history):
        log.warning("%s: %s", brand.name, warning)
    by_role = history.messages.role.value_counts()
    return Output(
        history.messages,
        facts={
            "messages": len(history.messages),
            "skipped": history.skipped,
            "ignored_columns": history.ignored,
            "aliases_found": history.aliases,
            "formats": dict(history.findings.formats),
            "channel": main_channel(history.messages),
            "addresses": history.findings.addresses,
        },
        plot={role: int(count) for role, count in by_role.items()},
    )


@dg.asset
def conversations(brand: BrandResource, raw_tweets: pd.DataFrame) -> Output:
    """One row is an exchange: a customer's message, the turns before it, and the brand's reply."""
    built = build_conversations(raw_tweets)
    log_skipped(f"{brand.name}'s threads", built.skipped)
    exchanges = built.exchanges
    openers = int(exchanges.is_opener.sum())
    return Output(
        exchanges,
        parts={"turns": built.turns, "unanswered": built.unanswered},
        facts={
            "exchanges": len(exchanges),
            "conversations": int(exchanges.conversation_id.nunique()),
            "unanswered": len(built.unanswered),
            "channel": main_channel(raw_tweets),
            "tags": dict(islice(count_tags(raw_tweets).items(), LISTED_TAGS)),
            "openers": openers,
            "turns": len(built.turns),
            "skipped": built.skipped,
        },
        plot={"openers": openers, "mid-thread": len(exchanges) - openers},
    )


@dg.asset
@tracked(
    sources={
        "message files": lambda brand: [
            file_digest(file) for path in brand.message_files for file in files_under(path)
        ],
        sources.LIVE_TRAFFIC: lambda brand: (
            None if brand.home.fleet else log_size(brand.home.audit_folder(brand.name))
        ),
        **sources.HISTORY,
        **sources.ERASED,
    },
    applies=lambda brand: brand.has_traffic and brand.has_verdict and not brand.home.subset,
)
def traffic(brand: BrandResource, conversations: Stored | None) -> Output:
    """One row is a customer's message that teaching or a trial may draw: from the history, from the files
    under `[messages]`, or from live traffic."""
    history = (
        [from_history(conversations.table(), conversations.table("unanswered"))] if conversations else []
    )
    rows = joined(*history, brand.messages)
    if not brand.home.fleet:  # its workers cannot read the server's audit log
        live = live_messages(brand.home.audit_folder(brand.name))
        rows = joined(rows, live[~live.text.isin(rows.text)].assign(source="live"))
    by_source = {str(source): int(count) for source, count in rows.source.value_counts().items()}
    return Output(rows, facts={"messages": len(rows), **by_source}, plot=by_source)


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={"brand.toml sample.seed": lambda brand: brand.settings.sample.seed, **sources.model("encoder")}
)
def clusters(brand: BrandResource, models: ModelsResource, conversations: Stored) -> Output:
    """One row is a cluster of openers, with telling terms and typical messages. They propose intents."""
    exchanges = conversations.table(columns=["exchange_id", "text", "is_opener"])
    found = find_clusters(exchanges, lambda texts: models.encoder.encode(texts), brand.settings.sample.seed)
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
