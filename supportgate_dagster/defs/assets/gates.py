"""What can fail a build: scenarios, the checks of a team's systems, and the gates before a release."""

import json
from dataclasses import replace

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.built import DRAFTING, built_agent, guarding_responder, version_id
from supportgate_dagster.core.settings.thresholds import GateSettings
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import (
    BrandResource,
    BuildResource,
    ModelsResource,
    TeamChecksResource,
)
from supportgate_dagster.defs.tracking import Source, tracked
from supportgate_dagster.evaluation.gates.gate import Measured
from supportgate_dagster.evaluation.gates.systems import CHECK_COLUMNS
from supportgate_dagster.evaluation.gates.verdict import gate_table, outcome, run_gates
from supportgate_dagster.evaluation.notes import label_note
from supportgate_dagster.evaluation.scenarios.playing import play, results
from supportgate_dagster.evaluation.trend import record_run
from supportgate_dagster.home.bots import asked_key
from supportgate_dagster.home.scenarios import brand_scenarios
from supportgate_dagster.judgements.reviews import Reviews
from supportgate_dagster.live.release.current import read_released
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.storage.build import Output
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.systems.live import agent_system, bot_system
from supportgate_dagster.trials.ledger import Ledger
from supportgate_dagster.trials.reply_checks import ReplyChecks, harms
from supportgate_dagster.trials.standing import standing_for_run

CHECKING: dict[str, Source] = {
    **sources.SCREENING,
    **sources.REVIEWS,
    "a bot's answers": lambda brand: [(name, asked_key(brand, name)) for name in brand.settings.systems],
}


@dg.asset(op_tags=CALLS_MODELS, deps=[*DRAFTING, "policy"])
@tracked(
    sources={
        **CHECKING,
        **sources.model("judge"),
        **sources.thresholds("gates", "scenario_repeats"),
        "scenarios.yaml": brand_scenarios,
    },
    applies=lambda brand: brand.has_scenarios and brand.has_verdict,
    incremental=True,
)
def scenarios(brand: BrandResource, models: ModelsResource, build: BuildResource) -> Output:
    """One row is a scenario as one system played it: in how many of its runs it passed, and the transcript of
    its first failure."""
    written, repeats = brand_scenarios(brand), brand.thresholds.gates.scenario_repeats
    responder, reviews = guarding_responder(brand, models, build), Reviews(brand.reviews)
    versions = {name: asked_key(brand, name) for name in brand.settings.systems}
    versions |= {AGENT: version_id(brand, build)} if brand.has_agent else {}
    rules = [read(brand) for read in (sources.SCREENING | sources.model("judge")).values()]
    tables, facts = [results(AGENT, [])], {}
    for name, version in versions.items():
        own = [each for each in written if each.is_for(name)]
        facts[name] = fingerprint([version, own, repeats, rules])
        earlier = build.table("scenarios") if build.facts("scenarios").get(name) == facts[name] else None
        # A review costs a bot no calls, unless it may have excused a failure.
        if earlier is not None and (earlier.status[earlier.system == name] == "passed").all():
            tables.append(earlier[earlier.system == name])
        elif own:
            is_ours = name == AGENT
            system = (
                agent_system(built_agent(brand, models, build)) if is_ours else bot_system(brand, name, None)
            )
            played = play(
                system,
                own,
                repeats,
                models.chat("judge"),
                lambda message, reply: [why for _, why, _ in harms(responder, reviews, message, reply)],
            )
            tables.append(results(name, played))
    return Output(pd.concat(tables, ignore_index=True), facts=facts)


@dg.asset(op_tags=CALLS_MODELS, deps=["golden_set", "traffic", "answers", "systems", "replies"])
@tracked(
    sources=CHECKING | sources.thresholds("gates", "max_model_errors"),
    applies=lambda brand: brand.has_systems and brand.has_verdict,
)
def reply_checks(brand: BrandResource, models: ModelsResource, build: BuildResource) -> Output:
    """One row is a reply that fails a team's system, beside the `old` one that a person reviewed as good: it
    is abusive, asks for a secret, states other facts, or contradicts an approved answer."""
    planned = Ledger.model_validate_json(build.file("replies", "plan.json"))
    standing, responder = (
        replace(standing_for_run(brand), ledger=planned),
        guarding_responder(brand, models, build),
    )
    checked = {
        name: ReplyChecks(brand, build, standing, responder, name).run()
        for name in (*brand.system_files, *brand.settings.systems)
    }
    rows = pd.concat(
        [pd.DataFrame(columns=CHECK_COLUMNS, dtype="string"), *(own for own, _ in checked.values())]
    )
    return Output(rows, facts={name: asked for name, (_, asked) in checked.items()})


@dg.asset(deps=["policy", "bootstrap_metrics", "leakage", "drift", "replies", "scenarios", "reply_checks"])
@tracked(
    sources=sources.thresholds(
        "gates", *(key for key in GateSettings.model_fields if "diagnosis" not in key)
    ),
    applies=lambda brand: brand.has_labels or brand.has_release,
    needs_fresh_parents=True,
)
def gates(brand: BrandResource, build: BuildResource, team_checks: TeamChecksResource) -> Output:
    """One row is a gate: passed, failed, not evaluated or off, and why. The part `thresholds` has the
    settings that applied. Each run's metrics also join the trend."""
    home, name = brand.home, brand.name
    results = run_gates(Measured(build, brand.thresholds, read_released(Releases(home, name)))) | team_checks
    rows = gate_table(results, label_note(build.facts("label_audit")))
    facts = outcome(rows)
    if build.has("bootstrap_metrics") and not home.subset:
        record_run(home.trend_folder(name), build.version, build.table("bootstrap_metrics"), facts["passed"])
    settings = [
        {"section": section, "key": key, "value": json.dumps(value)}
        for section, values in brand.thresholds.model_dump(mode="json").items()
        for key, value in values.items()
        if "diagnosis" not in key
    ]
    return Output(rows, parts={"thresholds": pd.DataFrame(settings)}, facts=facts)
