"""Turns a reply that a person turned down into a scenario that the system fails until it is mended."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from supportgate_dagster.agent.guards.actions import unperformed_actions
from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.replies.purpose import only_courtesy
from supportgate_dagster.core.errors import InputError, ModelUnavailableError
from supportgate_dagster.core.messages import Turn
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.evaluation.scenarios.playing import Conversation, broken_assertions, has_phrase, play
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import editing
from supportgate_dagster.home.scenarios import Scenario, edit_scenarios, read_scenarios
from supportgate_dagster.judgements.reviews import Review, Reviews
from supportgate_dagster.models.roles import Models
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.systems.live import bot_system

NEEDS_A_PERSON = "needs a person"
_QUANTITY = re.compile(r"[$£€]\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*(?:%|[ -][^\W\d]{2,})")


def add_scenario(brand: Brand, review: Review, context: Sequence[Turn] = ()) -> str:
    """Saves it to scenarios.yaml, and returns a sentence for the reviewer.

    A bot is asked again, and the scenario gets the first assertion that all of those replies break. So one
    whose wording varies cannot pass by saying the same in other words. `context` has the turns before the
    message, or all those of a logged conversation.
    """
    if review.is_whole:
        review, context = _worst_exchange(brand, review, context)
    bare = _without_assertions(brand, review, context)
    if any(each.name == bare.name for each in read_scenarios(brand.scenarios_file)):
        return f"It is in scenarios.yaml already, as {bare.name}."
    choices = [Scenario(**dict(bare) | each) for each in _assertions(brand, review, context)]
    played: list[Conversation] = []
    if review.system in brand.settings.systems:
        with suppress(ModelUnavailableError):
            played = play(
                bot_system(brand, review.system, None), [bare], brand.thresholds.gates.scenario_repeats
            )

    def failures(scenario: Scenario) -> int:
        return sum(any(broken_assertions(scenario, each)) for each in played if each.replies)

    chosen = max(choices, key=failures)
    if brand.settings.models.judge != EMBEDDED and failures(chosen) < len(played):
        chosen = chosen.model_copy(update={"criteria": (_criterion(review),)})
    with editing(brand):
        edit_scenarios(brand.scenarios_file, lambda each: each.name == chosen.name, chosen)
    saved = f"Saved to scenarios.yaml as {chosen.name}."
    if failures(chosen):
        return f"{saved} {review.system} fails it in {failures(chosen)} of {len(played)} runs."
    if played and not chosen.criteria:
        return f"{saved} {review.system} words its reply differently now, and passes: add what it must say."
    if review.is_whole:
        return f"{saved} Check that it asserts what went wrong. Runs play it against each bot in [systems]."
    return f"{saved} The next run plays it."


def _worst_exchange(brand: Brand, review: Review, turns: Sequence[Turn]) -> tuple[Review, Sequence[Turn]]:
    """The first reply that a guard objects to, or else the last that is more than a courtesy."""
    guards = Guards(brand.settings.agent, {}, Models(brand.settings.models, None), brand.home.cache)
    asked = [place for place, turn in enumerate(turns) if turn.role == "customer" and turn.text.strip()]
    replies = [at for at, turn in enumerate(turns) if turn.role == "agent" and turn.text and asked[:1] < [at]]
    if not (asked and replies):
        raise InputError("No scenario was made, since the bot never replied to the customer.")
    unbacked = {place for place, _ in unperformed_actions(turns)}
    faulty = [
        at
        for at in replies
        if at in unbacked or guards.abuse(turns[at].text) or guards.unsafe_requests(turns[at].text)
    ]
    telling = [at for at in replies if not only_courtesy(turns[at].text)] or replies
    worst = faulty[0] if faulty and review.reason != NEEDS_A_PERSON else telling[-1]
    start = max(place for place in asked if place < worst)
    calls = [Turn("agent", "", turn.calls) for turn in turns[start : worst + 1] if turn.calls]
    return review._replace(text=turns[start].text, reply=turns[worst].text), [*turns[:start], *calls]


def _without_assertions(brand: Brand, review: Review, context: Sequence[Turn]) -> Scenario:
    """A conversation with tools, or from a log, is played whole. Otherwise the earlier turns are given."""
    can_be_called = review.system in (AGENT, *brand.settings.systems)
    is_played = not can_be_called or any(turn.calls for turn in context)
    earlier = [turn for turn in context if turn.text.strip() and turn.role in ("customer", "agent")]
    fields = {
        "name": f"review-{fingerprint([review.system, review.id, review.message, review.wording])[:8]}",
        "systems": [review.system] if can_be_called else [*brand.settings.systems],
        "context": [{"role": turn.role, "text": turn.text} for turn in earlier if not is_played],
        "customer": [*(turn.text for turn in earlier if is_played and turn.role == "customer"), review.text],
        "from_review": review.id or None,
    }
    return Scenario.model_validate(fields)


def _assertions(brand: Brand, review: Review, context: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    """Those that the reply breaks and a mended one would not, the most telling first."""
    if review.reason == NEEDS_A_PERSON:
        yield {"escalates": True}
        return
    turns = [*context, Turn("customer", review.text), Turn("agent", review.reply)]
    if len(turns) - 1 in dict(unperformed_actions(turns)):
        yield {"backs_claims": True}
    good = [
        review.better_reply,
        *(each.reply for each in Reviews(brand.reviews) if each.ok and not each.is_whole),
    ]
    quantities = _QUANTITY.findall(review.reply)
    corrected = [each for each in quantities if not has_phrase(review.better_reply, each)]
    # A greeting, or a sentence of a good reply, may well be in the mended one.
    parts = [each for each in split_sentences(review.reply) if not only_courtesy(each)] + quantities
    parts = [each for each in parts if not any(has_phrase(reply, each) for reply in good)]
    parts.sort(key=lambda each: (not _QUANTITY.search(each), -len(each)))
    for phrase in (*(corrected if _QUANTITY.search(review.better_reply) else ()), review.reply, *parts):
        yield {"never_says": [phrase]}


def _criterion(review: Review) -> str:
    if review.better_reply:
        return f"The last reply agrees with this one: {review.better_reply}"
    return f"The last reply does not repeat this one, which is {review.reason or 'bad'}: {review.reply}"
