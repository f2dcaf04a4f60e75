"""The rule that keeps one customer's reply from reaching another."""

from supportgate_dagster.agent.rules.rule import Rule
from supportgate_dagster.agent.types import Case


def _one_off(case: Case, _responder: object) -> list[str]:
    """A suggestion that comes back as a given draft, as between the API's stages, is still a suggestion."""
    recurs = {past.recurs for past in case.evidence if past.draft and past.draft == case.draft_text}
    is_one_off = (case.draft is not None and case.draft.one_off) or recurs == {False}
    return ["Its wording may belong to another customer or another day."] if is_one_off else []


ONE_OFF_WORDING = Rule(
    "one_off_wording",
    "draft",
    "The draft rests on a past reply that went to fewer than three customers, or was about one day or case.",
    _one_off,
)
