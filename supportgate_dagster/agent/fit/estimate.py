"""The fit of any draft to a message, given whatever evidence there is."""

from collections.abc import Sequence
from dataclasses import replace

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.agent.answers.questions import questions_in
from supportgate_dagster.agent.fit.faults import (
    MAX_PARTS,
    Search,
    asks_us_to_act,
    has_stray_request,
    is_beyond,
    is_passed_over,
    is_solved,
    names_a_rival,
    names_another_code,
    persists,
    was_tried,
)
from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.fit.signals import MOSTLY, answer_features, copied_share, features_of
from supportgate_dagster.agent.replies.purpose import gives_help, only_courtesy
from supportgate_dagster.agent.types import Evidence, FitFeatures
from supportgate_dagster.core.messages import Message
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.models.encoder import Encoder

DEFAULTS = FitModel()
REPEATED = 0.7  # the share of a draft that an earlier reply may hold
# These count against an answer, and reviews show by how much.
DOUBTS = {
    "aside": "Part of the message is about something that the draft does not mention.",
    "rival": "The message names the subject of another answer, which this one does not mention.",
    "asks_us": "The customer asks for something to be done.",
    "persists": "The customer has tried to mend it already.",
}


def estimate_fit(
    message: Message,
    draft: str,
    encoder: Encoder,
    evidence: Sequence[Evidence] = (),
    matches: Sequence[Match] = (),
    model: FitModel = DEFAULTS,
) -> float:
    """The chance that a person would send the draft as it is."""
    return model.probability(read_draft(message, draft, encoder, evidence, matches))


def read_draft(
    message: Message,
    draft: str,
    encoder: Encoder,
    evidence: Sequence[Evidence] = (),
    matches: Sequence[Match] = (),
    taken_from: Sequence[Match] = (),
    search: Search | None = None,
) -> FitFeatures:
    """The features that speak best for the draft. No label decides which, so they are alike in all folds."""
    draft = body_of(draft)
    if taken_from:  # a reply to several questions is as good as its weakest answer
        weakest = min(map(answer_features, taken_from), key=DEFAULTS.probability)
        features = replace(weakest, answer_id=taken_from[0].answer.id)
    else:
        features = max(features_of(message, draft, evidence, matches, encoder), key=DEFAULTS.probability)
    rests_on = taken_from or [match for match in matches if match.answer.id == features.answer_id]
    answered = [draft, *(f"{each.answer.title} {each.section.heading}" for each in rests_on)]
    faults = []
    if any(copied_share(draft, turn.text) >= REPEATED for turn in message.context if turn.role == "agent"):
        faults.append("The customer has had this answer already.")
    if (rests_on or gives_help(draft)) and not only_courtesy(draft):
        if is_solved(message.text):
            faults.append("The customer says that the problem is solved.")
        elif was_tried(message.text, draft):
            faults.append("The customer has tried what the draft advises.")
    used, questions = {match.answer.id for match in rests_on}, questions_in(message)
    strays = len(questions) <= 1 and has_stray_request(
        message, answered, encoder, used, search if rests_on else None
    )
    if len(questions) <= 1:
        is_partial = strays and not matches
    elif taken_from and search:
        is_partial = any(is_beyond(each, answered, used, encoder, search) for each in questions[:MAX_PARTS])
    else:
        is_partial = any(is_passed_over(each, draft, encoder) for each in questions[:MAX_PARTS])
    if taken_from and names_another_code(message.text, " ".join(each.answer.text for each in taken_from)):
        faults.append("The message has a code that the answer does not list.")
    if is_partial:  # the request is not quoted: findings are logged, and it may hold personal data
        faults.append("The message has another request, which the draft does not answer.")
    signals = {**features.signals, "incomplete": float(bool(faults))}
    if rests_on:
        # A writer chose its words for this message, so the search's doubts say less of them.
        is_quoted = bool(taken_from) or copied_share(draft, rests_on[0].answer.text) >= MOSTLY
        doubts = {
            "aside": strays,
            "rival": is_quoted and len(rests_on) == 1 and names_a_rival(message, rests_on[0], matches),
            "asks_us": asks_us_to_act(message.text),
            "persists": persists(message.text),
        }
        signals |= {name: float(is_so) for name, is_so in doubts.items()}
        faults += [DOUBTS[name] for name, is_so in doubts.items() if is_so]
    return replace(features, signals=signals, faults=tuple(faults))
