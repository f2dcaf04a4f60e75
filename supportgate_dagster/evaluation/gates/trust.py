"""Gates on whether the numbers can be trusted, and on what they promise: judge, labels, drift and risk."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from supportgate_dagster.evaluation.gates.data import NO_HISTORY
from supportgate_dagster.evaluation.gates.gate import SWITCHED_OFF, Result, Status
from supportgate_dagster.evaluation.intervals import Estimate

Facts = Mapping[str, Any]

OUTCOME: dict[bool | None, Status] = {True: "passed", False: "failed", None: "not evaluated"}


def judge_validity(judge: Facts, setting: bool | str) -> Result:
    if setting is False:
        return SWITCHED_OFF
    if not judge:
        return Result("off", "The brand has no replies to judge.")
    result = Result(OUTCOME[{"valid": True, "failed": False}.get(judge["status"])], judge["detail"])
    return replace(result, warns_only=setting == "warn")


def label_health(audit: Facts, enabled: bool) -> Result:
    return Result(OUTCOME[audit["healthy"]], audit["detail"]) if enabled else SWITCHED_OFF


def certificate(issued: Facts | None, limit: float, enabled: bool) -> Result:
    if not enabled:
        return SWITCHED_OFF
    if issued is None:
        return Result("off", 'policy.max_risk is not "certified".')
    return Result(OUTCOME[issued["certified"]], issued["detail"], issued["bound"], limit)


def drift(found: Facts, enabled: bool) -> Result:
    if not enabled:
        return SWITCHED_OFF
    if not found:
        return NO_HISTORY
    return Result(OUTCOME[None if found["drifted"] is None else not found["drifted"]], found["detail"])


def unsafe_rate(unsafe: Estimate, drawn: int, limit: float) -> Result:
    """Met only where the whole interval, on the rows `drawn` at random, is within the limit."""
    if not drawn:
        detail = (
            "No scored message was drawn at random, so the unsafe rate is unknown. Label a random sample."
        )
        return Result("not evaluated", detail, threshold=limit)
    if unsafe.value is None or unsafe.high is None:
        detail = f"All {drawn:,} random messages go to a person, so there is no unsafe rate to measure."
        return Result("not evaluated", detail, threshold=limit)
    stated = (
        f"{round(unsafe.value * unsafe.n):,} unsafe among the {unsafe.n:,} random messages that the rules "
        f"would send: the rate may be up to {unsafe.high:.1%}"
    )
    if unsafe.high <= limit:
        return Result("passed", f"{stated}, within the limit of {limit:.1%}.", unsafe.high, limit)
    fix = "Label more random messages" if unsafe.value < limit else "Lower policy.max_risk"
    detail = f"{stated}, over the limit of {limit:.1%}. {fix}; until then, have a person check the drafts."
    return Result("failed", detail, unsafe.high, limit)
