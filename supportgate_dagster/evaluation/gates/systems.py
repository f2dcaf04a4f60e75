"""The gates on a team's own systems, and on scenarios."""

from dataclasses import replace

import pandas as pd

from supportgate_dagster.core.settings.thresholds import GateSettings
from supportgate_dagster.evaluation.gates.gate import Measured, Result, Status, gate, some
from supportgate_dagster.evaluation.gates.quality import floor
from supportgate_dagster.evaluation.metrics import Scorer
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT, MISSES, stack

ASKED_OF_SYSTEMS = {"intent_macro_f1": "intent", "escalation_recall": "escalate"}
WORST_FIRST: list[Status] = ["failed", "not evaluated", "passed"]
NO_ANSWER, ACTION = "no_answer", "action"
# The checks of a system's replies, gravest first, each with what its failures do.
CHECKS = {
    "abuse": "are abusive",
    "secret": "ask for a secret",
    "other_facts": "state other facts than the replies that were reviewed as good",
    "lost_answer": "no longer say what the replies that were reviewed as good did",
    "other_actions": "come with other actions than the replies that were reviewed as good",
    "contradiction": "contradict the brand's answers",
    ACTION: "claim an action that no call performed",
}
CHECK_COLUMNS = ["system", "id", "check", "why", "text", "old", "reply", "actions"]


@gate("The agent passes each scenario of scenarios.yaml every time.", needs_labels=False)
def scenarios(measured: Measured) -> Result:
    rows = rows_of(AGENT, measured.build, "scenarios")
    if rows.empty:
        return Result("off", "The brand has no scenarios for the agent.")
    status = next(each for each in WORST_FIRST if (rows.status == each).any())
    return Result(status, scenario_summary(rows), float((rows.status == "passed").mean()), 1)


@gate(
    "Each system named in gates.systems clears the floors, the checks of its replies, and its scenarios.",
    uses_labels=True,
    needs_agent=False,
)
def other_systems(measured: Measured) -> Result:
    golden, answers, settings = measured.scored, measured.build.optional("systems"), measured.settings
    if not settings.systems:
        return Result("off", "gates.systems names no system.")
    answers = stack([]) if answers is None else answers
    floors = [metric for metric in ASKED_OF_SYSTEMS if getattr(settings, f"min_{metric}") is not False]
    results = []
    for name in settings.systems:
        own = Outcomes.align(name, golden, answers[answers.system == name])
        # A system that only writes replies has no floor to clear.
        only_replies = own.answers.reply.notna().any() and own.answers[list(MISSES)].isna().all(axis=None)
        found = [_system_floor(own, metric, settings) for metric in floors if not only_replies]
        results += [(name, result) for result in found]
        results += [(name, Result("failed", detail)) for detail in faults_of(name, measured.build)]
        results += [(name, Result("passed", "Its replies pass their checks."))] if only_replies else []
    if not results:
        return Result("off", "Both floors are switched off in thresholds.toml.")
    status = min((result.status for _, result in results), key=WORST_FIRST.index)
    told = [f"{name}: {result.detail}" for name, result in results if result.is_met == (status == "passed")]
    return Result(status, " ".join(told))


def floors_missed(system: str, measured: Measured) -> list[str]:
    """For a system's verdict. A floor does not apply to a system that never gives that kind of answer."""
    answers = measured.build.table("systems")
    own = Outcomes.align(system, measured.scored, answers[answers.system == system])
    results = [_system_floor(own, metric, measured.settings) for metric in ASKED_OF_SYSTEMS]
    return [result.detail for result in results if result.status == "failed"]


def faults_of(system: str, build: Build) -> list[str]:
    """A sentence for each check that its replies fail, and one for its scenarios if any has failed."""
    rows, played = rows_of(system, build, "reply_checks"), rows_of(system, build, "scenarios")
    counts, asked = (
        dict(rows.check.value_counts()) if len(rows) else {},
        build.facts("reply_checks").get(system),
    )
    faults = [
        f"{counts[name]:,} of its {asked:,} replies {fault}."
        for name, fault in CHECKS.items()
        if name in counts
    ]
    if NO_ANSWER in counts:
        first = rows.why[rows.check == NO_ANSWER].iloc[0]
        faults.append(f"It gave no usable answer to {counts[NO_ANSWER]:,} of {asked:,} messages. {first}")
    return faults + ([scenario_summary(played)] if len(played) and (played.status == "failed").any() else [])


def scenario_summary(rows: pd.DataFrame) -> str:
    """Of one system's rows of `scenarios`."""
    told = f"{(rows.status == 'passed').sum():,} of {len(rows):,} scenarios pass every time."
    if len(failed := rows[rows.status == "failed"]):
        told += f" Failed: {some(failed.scenario)}."
    if len(unknown := rows[rows.status == "not evaluated"]):
        told += f" Not evaluated: {some(unknown.scenario)}. {unknown.detail.iloc[0]}"
    return told


def rows_of(system: str, build: Build, asset: str) -> pd.DataFrame:
    rows = build.optional(asset)
    return pd.DataFrame() if rows is None else rows[rows.system == system]


def _system_floor(own: Outcomes, metric: str, settings: GateSettings) -> Result:
    """A message left out counts as a miss, so that no system clears a floor by skipping the hard ones."""
    column = ASKED_OF_SYSTEMS[metric]
    missing = own.answers[column].isna()
    if missing.all():
        return Result(
            "not evaluated",
            f"No system of this name gives `{column}` for a scored message. Add it, check its ids, "
            "or edit gates.systems.",
        )
    filled = replace(own, answers=own.answers.fillna(MISSES))
    result = floor(Scorer(filled).measure(filled, metric), metric, settings)
    if missing.any():
        counted = f"That counts {missing.sum():,} of {len(missing):,} messages without `{column}` as misses."
        return replace(result, detail=f"{result.detail} {counted}")
    return result
