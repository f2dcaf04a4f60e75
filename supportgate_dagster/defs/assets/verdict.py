"""Trials, people's reviews, and each system's verdict."""

from dataclasses import asdict, replace
from functools import partial

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.built import DRAFTING, built_agent, drafting_id, terms_id, version_id
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.gates.gate import Measured, Released
from supportgate_dagster.evaluation.gates.verdict import failures_of
from supportgate_dagster.evaluation.judging.likely_bad import likely_bad
from supportgate_dagster.evaluation.judging.logs import likely_bad_conversations
from supportgate_dagster.home.answers import DISMISSED, dismissed
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.knowledge.answers.approved import today
from supportgate_dagster.live.release.current import live_version
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.live.release.settling import verdict_tables
from supportgate_dagster.storage.build import Build, Manifest, Output
from supportgate_dagster.storage.skipped import log_skipped
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials import spot_checks
from supportgate_dagster.trials.answering import AgentReplies
from supportgate_dagster.trials.in_common import in_common
from supportgate_dagster.trials.ledger import Ledger, SpotChecks, dumped, path_of
from supportgate_dagster.trials.planning import Plan
from supportgate_dagster.trials.queue import examples, queue, with_current
from supportgate_dagster.trials.standing import Standing, digest_of, record, standing_for_run
from supportgate_dagster.trials.to_write import to_write
from supportgate_dagster.trials.verdicts import NO_GO, trial_table

PLAN = "plan.json"


@dg.asset(
    op_tags=CALLS_MODELS,
    deps=[*DRAFTING, "policy", "traffic", "golden_set", "predictions", "systems", "logs", "drift"],
)
@tracked(
    sources={
        **sources.REVIEWS,
        "brand.toml [agent]": lambda brand: brand.settings.agent,
        **sources.BOTS,
        **sources.thresholds("policy", "max_unsafe_rate"),
        **sources.thresholds("gates", "drift"),
    },
    applies=lambda brand: brand.has_verdict,
    incremental=True,
)
def replies(brand: BrandResource, models: ModelsResource, build: BuildResource) -> Output:
    """One row is a message that was drawn from traffic, for teaching or for a trial, with the draft that the
    built version gives it. The part `teaching` has the replies whose reviews would teach."""
    plan, rows, facts = Plan(brand, build, standing_for_run(brand)), pd.DataFrame({"id": []}), {}
    if brand.has_agent:
        policy, drafting = Policy(**build.facts("policy")["policy"]), drafting_id(build)
        earlier = build.table("replies") if build.facts("replies").get("drafting") == drafting else None
        answer = AgentReplies(partial(built_agent, brand, models, build), policy, earlier)
        facts = {"drafting": drafting, "release": version_id(brand, build)}
        plan.add_agent(facts["release"], terms_id(brand, build), policy, answer)
        rows = answer.table
    plan.add_systems()
    if brand.has_logs:
        plan.add_logs()
        spot_checks.expire(brand, plan.standing)
    if build.has("traffic"):
        bots = [version for name, version in plan.versions.items() if name in brand.settings.systems]
        live = live_version(Releases(brand.home, brand.name))
        spot_checks.draw_from_new(brand, plan.standing, build.table("traffic"), [*live, *bots])
    return Output(
        rows,
        parts={"teaching": plan.teaching, "rates": plan.rates()},
        files={PLAN: dumped(plan.standing.ledger)},
        facts={**facts, "prospects": {name: asdict(each) for name, each in plan.prospects.items()}},
    )


def _spot_checks(brand: Brand) -> object:
    """They also change by growing old. A fleet's server draws them while its workers run."""
    digest = None if brand.home.fleet else digest_of(path_of(brand.home, brand.name, SpotChecks))
    return digest and (digest, today())


def _lost_record(brand: Brand, manifest: Manifest) -> str | None:
    is_lost = manifest.facts["trials"] and not digest_of(path_of(brand.home, brand.name, Ledger))
    return "the record of trials was deleted" if is_lost and not brand.home.subset else None


@dg.asset(deps=["replies", "gates"])
@tracked(
    sources={sources.SPOT_CHECKS: _spot_checks},
    applies=lambda brand: brand.has_verdict,
    needs_fresh_parents=True,
    damage=_lost_record,
)
def trials(brand: BrandResource, build: BuildResource) -> Output:
    """One row is a version on trial: its state, the reviews so far, the upper bound on its rate of bad
    replies, and the share of traffic that it would send. A build that fails a gate is not tried."""
    planned = Ledger.model_validate_json(build.file("replies", PLAN))
    released = [entry.id for entry in Releases(brand.home, brand.name).listing().releases]
    standing = record(brand, planned, build.facts("gates").get("passed", False), released)
    rows = trial_table(standing)
    parts = {"examples": examples(standing, build.table("replies", "teaching"))}
    facts = {"trials": len(rows), "limit": standing.limit}
    return Output(rows, parts, files={PLAN: dumped(standing.ledger)}, facts=facts)


def _standing(brand: Brand, build: Build) -> Standing:
    return replace(standing_for_run(brand), ledger=Ledger.model_validate_json(build.file("trials", PLAN)))


@dg.asset(
    deps=[
        *("trials", "replies", "predictions", "systems", "golden_set", "judge_scores", "logs", "criteria"),
        *("traffic", "answers", "lessons", "policy"),
    ]
)
@tracked(
    sources={**sources.REVIEWS, DISMISSED: lambda brand: sorted(dismissed(brand))},
    applies=lambda brand: brand.has_verdict,
)
def reviews(brand: BrandResource, models: ModelsResource, build: BuildResource) -> Output:
    """One row is a review, and whether a system still gives that reply. The part `to_review` is the top of
    the one queue: spot checks, then what a trial waits for, then what teaches. The part `likely_bad` has the
    judged replies by the chance that a reader would refuse them; no gate or verdict rests on it. The part
    `in_common` has what a log's bad conversations share. The part `to_write` ranks the gaps and the answers
    that are turned down by the share of traffic that mending each stands to win."""
    standing, prospects = _standing(brand, build), build.facts("replies")["prospects"]
    waiting = queue(standing, build.table("replies", "teaching"), prospects)
    rows = with_current(brand.reviews, standing, build)
    log_skipped(f"{brand.name}'s reviews file", brand.reviews.attrs.get("skipped", {}))
    facts: dict[str, object] = {
        "reviews": len(rows),
        "current": int(rows.current.sum()),
        "to_review": len(waiting),
    }
    parts = {"to_review": waiting.reset_index(drop=True)}
    if brand.has_agent and prospects[AGENT]["replies"]:
        is_written = brand.settings.models.drafter != EMBEDDED
        parts["to_write"], facts["to_write"] = to_write(
            build, standing, dismissed(brand), models.encoder, is_written
        )
    if build.has("judge_scores"):
        parts["likely_bad"], facts["likely_bad"] = likely_bad(build, brand.reviews)
    if brand.has_logs:
        logged = build.table("logs")
        doubted = likely_bad_conversations(logged, build.optional("criteria"), standing.reviews)
        parts["likely_bad"] = pd.concat([parts.get("likely_bad"), doubted], ignore_index=True)
        parts["in_common"] = in_common(standing, logged)
    return Output(rows, parts, facts=facts)


@dg.asset(
    deps=["golden_set", "predictions", "systems", "replies", "trials", "gates", "reply_checks", "scenarios"]
)
@tracked(
    sources={"the pinned release": lambda brand: Releases(brand.home, brand.name).listing().pinned},
    applies=lambda brand: brand.has_verdict,
    needs_fresh_parents=True,
)
def verdict(brand: BrandResource, build: BuildResource) -> Output:
    """One system's verdict, `go`, `with_review` or `no_go`, with the reason and the next step. The agent's is
    that of the release that answers. The part `languages` has a verdict for each."""
    prospects, gates = build.facts("replies")["prospects"], build.optional("gates")
    measured = Measured(build, brand.thresholds, Released())
    asked = [system for system in prospects if system not in brand.settings.logs]  # the gates are on labels
    failures = {system: " ".join(failures_of(system, gates, measured)) for system in asked}
    is_coming = build.facts("gates").get("passed", False)
    rows, languages = verdict_tables(brand, _standing(brand, build), prospects, failures, is_coming)
    # A failed check holds in every language, whatever its trial shows.
    languages.loc[languages.system.isin(rows.system[rows.verdict == NO_GO]), "verdict"] = NO_GO
    facts = {**dict(zip(rows.system, rows.verdict, strict=True)), "no_go because": failures}
    return Output(rows, parts={"languages": languages}, facts=facts)
