"""The rule that keeps one customer's reply from reaching another."""

from supportgate_dagster.agent.rules.rule import Rule

ONE_OFF_WORDING = Rule(
    "one_off_wording",
    "draft",
    "The draft rests on a past reply that went to fewer than three customers, or was about one day or case.",
    lambda case, _: (
        ["Its wording may belong to another customer or another day."]
        if case.draft and case.draft.one_off
        else []
    ),
)
