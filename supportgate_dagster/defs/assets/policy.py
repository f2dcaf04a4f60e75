"""Thresholds and what they decide. Nothing here or downstream calls a model."""

from dataclasses import asdict

from supportgate_dagster.core.settings.thresholds import GateSettings, PolicySettings, Thresholds
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Source, Step, brand_asset
from supportgate_dagster.store.build import Output


def _threshold(section: str, key: str) -> Source:
    return lambda brand: getattr(getattr(brand.thresholds, section), key)


@brand_asset(
    code_version="1",
    sources={
        f"thresholds.toml {section}.{key}": _threshold(section, key)
        for section, keys in (("policy", PolicySettings.model_fields), ("gates", GateSettings.model_fields))
        for key in keys
    },
    applies=lambda brand: brand.has_intents or brand.has_answer_keys,
)
def thresholds(step: Step) -> Output:
    """One row is a setting of `thresholds.toml`, or its default."""
    import json

    import pandas as pd

    values = step.brand.thresholds.model_dump(mode="json")
    rows = [(section, key, json.dumps(value)) for section in values for key, value in values[section].items()]
    return Output(pd.DataFrame(rows, columns=["section", "key", "value"]), facts=values)


@brand_asset(
    code_version="1",
    deps=["thresholds", "predictions", "golden_set", "vector_index"],
    sources=sources.agent("wrong_intent_is_unsafe"),
    applies=lambda brand: brand.has_intents,
)
def policy(step: Step) -> Output:
    """The one row is the thresholds resolved to numbers, certified where that is asked for. The parts
    `risk_coverage` and `cost_sweep` show what other risk thresholds would do to randomly drawn messages."""
    import pandas as pd

    from supportgate_dagster.evaluation.policy.decisions import cost_sweep, risk_coverage, traffic_rows
    from supportgate_dagster.evaluation.policy.thresholds import outcomes, resolve_policy

    settings = Thresholds.model_validate(step.build.facts("thresholds")).policy
    predictions, golden = step.build.optional("predictions"), step.build.table("golden_set")
    strict = step.brand.settings.agent.wrong_intent_is_unsafe
    resolved = resolve_policy(settings, predictions, golden, step.build.facts("vector_index"), strict)
    traffic = outcomes(resolved.policy, predictions, traffic_rows(golden), strict)
    curve = risk_coverage(traffic)
    sweep = cost_sweep(traffic, settings.missed_cost)
    return Output(
        pd.DataFrame([asdict(resolved.policy)]),
        parts={"risk_coverage": curve, "cost_sweep": sweep},
        facts=asdict(resolved),
        plot={f"automated at missed_cost {row.missed_cost:g}": row.auto_rate for row in sweep.itertuples()},
    )


@brand_asset(
    code_version="1",
    deps=["predictions", "thresholds", "policy", "golden_set"],
    sources=sources.agent("wrong_intent_is_unsafe"),
    applies=lambda brand: brand.has_labels,
)
def decisions(step: Step) -> Output:
    """One row is a golden message: whether it goes to a person, every rule that fired, the gravest of them,
    and whether sending it would have been unsafe. The part `rules` counts each rule over the scored rows."""
    from supportgate_dagster.agent.policy import Policy
    from supportgate_dagster.evaluation.policy.decisions import decide_all, rule_counts

    golden = step.build.table("golden_set")
    rows = decide_all(
        Policy(**step.build.facts("policy")["policy"]),
        step.build.table("predictions"),
        golden,
        step.brand.settings.agent.wrong_intent_is_unsafe,
    )
    rules = rule_counts(rows[rows.id.isin(golden.id[golden.scored])])
    return Output(
        rows,
        parts={"rules": rules},
        facts={"escalated": int(rows.escalate.sum()), "sent": int(rows.send.sum())},
        plot=dict(zip(rules.rule, rules.decided, strict=True)),
    )
