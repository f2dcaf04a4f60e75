"""People's reviews of the replies that would be sent, and each system's verdict."""

import dagster as dg
import pandas as pd

from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.resources import BrandResource, BuildResource
from supportgate_dagster.defs.tracking import has_labels, tracked
from supportgate_dagster.evaluation.evidence.assessment import Terms
from supportgate_dagster.evaluation.evidence.tables import all_messages, to_review, with_current
from supportgate_dagster.evaluation.gates.gate import Measured, Released
from supportgate_dagster.evaluation.policy.certificate import Certificate
from supportgate_dagster.evaluation.verdicts import failures_of, verdict_tables
from supportgate_dagster.files.skipped import log_skipped
from supportgate_dagster.labels.taxonomy import load_taxonomy
from supportgate_dagster.store.build import Output, Stored
from supportgate_dagster.systems.answers import AGENT, agent_answers


@dg.asset
@tracked(sources={**sources.REVIEWS, **sources.agent("wrong_intent_is_unsafe")}, applies=has_labels)
def reviews(
    brand: BrandResource,
    golden_set: pd.DataFrame,
    taxonomy: pd.DataFrame | None,
    predictions: pd.DataFrame,
    policy: Stored,
    decisions: pd.DataFrame,
    systems: pd.DataFrame | None,
) -> Output:
    """One row is a review, and whether a system still gives that reply. The part `to_review` has the
    replies that would be sent and have none; `messages`, what each system would do with each message."""
    answers = {AGENT: agent_answers(predictions, decisions)} if brand.has_agent else {}
    if systems is not None:
        answers |= {str(system): own for system, own in systems.groupby("system", sort=False)}
    intents = load_taxonomy(taxonomy) if taxonomy is not None else {}
    fallbacks = [name for name, intent in intents.items() if intent.fallback]
    golden, strict = (
        golden_set[golden_set.id.isin(predictions.id)],
        brand.settings.agent.wrong_intent_is_unsafe,
    )
    messages = all_messages(
        golden, answers, brand.reviews, strict, fallbacks, policy.facts["policy"]["replies"]
    )
    rows, waiting = with_current(brand.reviews, messages), to_review(messages)
    log_skipped(f"{brand.name}'s reviews file", brand.reviews.attrs.get("skipped", {}))
    facts = {"reviews": len(rows), "current": int(rows.current.sum()), "to_review": len(waiting)}
    parts = {"to_review": waiting, "messages": messages}
    return Output(rows, parts=parts, facts=facts)


@dg.asset(deps=["thresholds", "golden_set", "predictions", "systems", "policy", "reviews", "gates"])
@tracked(applies=has_labels, needs_fresh_parents=True)
def verdict(build: BuildResource) -> Output:
    """One system's verdict, `go`, `with_review` or `no_go`, with the reason and the next step. The part
    `scopes` has the intents and answers for which sending is earned, and `languages` a verdict for each."""
    messages, gates, policy = build.table("reviews", "messages"), build.table("gates"), build.facts("policy")
    measured = Measured(build, Thresholds.model_validate(build.facts("thresholds")), Released())
    failures = {system: failures_of(system, gates, measured) for system in messages.system.unique()}
    certificate = Certificate(**policy["certificate"]) if policy["certificate"] else None
    rows, parts = verdict_tables(messages, Terms(**policy["terms"]), certificate, failures)
    return Output(rows, parts=parts, facts=dict(zip(rows.system, rows.verdict, strict=True)))
