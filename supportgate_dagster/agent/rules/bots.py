"""The rule by which a team's own bot, as the drafter, keeps its say."""

from supportgate_dagster.agent.rules.rule import Rule

HANDED_OVER = Rule(
    "handed_over",
    "draft",
    "The system that wrote the draft asked for a person.",
    lambda case, _: ["It answered with escalate = true."] if case.draft and case.draft.handed_over else [],
)
