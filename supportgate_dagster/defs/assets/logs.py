"""A bot's logged conversations, and what the judge makes of them."""

from datetime import UTC, datetime
from functools import cache

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.judging.logs import agreement, judge_logs, trend
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Reviews
from supportgate_dagster.storage.archives import files_under
from supportgate_dagster.storage.build import Output
from supportgate_dagster.storage.files import file_digest
from supportgate_dagster.storage.skipped import log_skipped
from supportgate_dagster.systems.logs import read_logs, versions_table


def _log_files(brand: Brand) -> object:
    """Their names too, since those may be all that says which is the newer."""
    return {
        name: [(file.name, file_digest(file)) for path in paths for file in files_under(path)]
        for name, paths in brand.log_files.items()
    }


def _how_to_read(brand: Brand) -> object:
    logs = brand.settings.logs
    today = datetime.now(UTC).date() if any(each.keep_days for each in logs.values()) else None
    return {
        name: each.model_dump(exclude={"files", "criteria", "judged"}) for name, each in logs.items()
    }, today


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        sources.LIVE_TRAFFIC: _log_files,  # a bot goes on writing during a run, which must not fail it
        "brand.toml [logs]": _how_to_read,
        **sources.HISTORY,
        **sources.GUARD_EXAMPLES,
        **sources.agent("languages"),
        **sources.model("encoder"),
        **sources.ERASED,
    },
    applies=lambda brand: brand.has_logs,
    incremental=True,
)
def logs(brand: BrandResource, models: ModelsResource, build: BuildResource) -> Output:
    """One row is a conversation in a bot's log, with its turns, its tools and what the guards found. The part
    `versions` has each version's share of conversations that were handled without a person."""
    guards = cache(lambda: Guards(brand.settings.agent, {}, models, brand.home.cache))
    earlier = build.table("logs", columns=["stamp", "findings"]) if build.has("logs") else None
    rows, facts = read_logs(brand, earlier, lambda sentence: guards().unsafe_requests(sentence))
    for name, log in brand.logs.items():
        log_skipped(f"the log of {name}", +log.findings.skipped)
    return Output(rows, parts={"versions": versions_table(rows, facts)}, facts=facts)


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        "a log's criteria": lambda brand: {
            name: (each.criteria, each.judged) for name, each in brand.settings.logs.items()
        },
        **sources.model("judge"),
        **sources.REVIEWS,
    },
    applies=lambda brand: any(each.criteria for each in brand.settings.logs.values()),
)
def criteria(brand: BrandResource, models: ModelsResource, logs: pd.DataFrame) -> Output:
    """One row says whether a logged conversation meets one of the team's criteria, by the judge. The part
    `trend` has the share that does not, by version and week, and `agreement` sets the judge beside people's
    reviews. No verdict rests on it."""
    chat = models.chat("judge")
    rows = judge_logs(chat, logs, brand.settings.logs, Reviews(brand.reviews))
    facts = {"judge": chat and chat.name, "unscored": int(rows.met.isna().sum())}
    return Output(rows, parts={"trend": trend(rows), "agreement": agreement(rows)}, facts=facts)
