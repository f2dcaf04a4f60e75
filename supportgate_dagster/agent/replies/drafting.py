"""The drafter: a cleaned past reply, or a language model's answer written from cleaned past replies."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.replies.choosing import citations, ranked
from supportgate_dagster.agent.replies.cleaning import clean_reply
from supportgate_dagster.agent.replies.dated import is_dated
from supportgate_dagster.agent.replies.masking import details
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.replies.turns import already_sent, is_first, refers_back
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY, Vocabulary
from supportgate_dagster.agent.types import Draft, Evidence
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Prompt, Usage

PROMPT = Path(__file__).with_name("draft_prompt.jinja")
EARLIER_TURNS = 6
TWEET_CHARS = 280
USUAL_CHARS = 1200  # asked of a model where the channel sets no limit
# Room for the JSON around the reply, and for a model that overruns.
SPARE_TOKENS = 96


def reply_limit(settings: AgentSettings, replies: PastReplies | None) -> int | None:
    """The longest reply that the brand's channel takes."""
    is_twitter = replies is not None and replies.channel == "tweets"
    return settings.max_reply_chars or (TWEET_CHARS if is_twitter else None)


class Written(BaseModel):
    reply: str
    examples_used: list[int] = Field(max_length=5)


class Drafter:
    def __init__(
        self, chat: Chat | None, max_chars: int | None, vocabulary: Vocabulary = NO_VOCABULARY
    ) -> None:
        self._chat = chat
        self._max_chars = max_chars or USUAL_CHARS
        self._vocabulary = vocabulary

    def draft_all(
        self, messages: Sequence[Message], intents: Sequence[str], evidence: Sequence[Sequence[Evidence]]
    ) -> list[Draft | ModelError]:
        """A draft for each message, whose text is None where there is nothing usable to say."""
        if self._chat is None:
            return [_choose(found) for found in evidence]
        candidates = [shown_to_model(found) for found in evidence]
        prompts = [self._prompt(*case) for case in zip(messages, intents, candidates, strict=True)]
        answers = self._chat.ask_all(prompts, Written, "Drafting", self._max_chars // 2 + SPARE_TOKENS)
        return [
            answer
            if isinstance(answer, ModelError)
            else self._checked(message, given, answer.value, answer.usage)
            for message, given, answer in zip(messages, candidates, answers, strict=True)
        ]

    def _checked(self, message: Message, given: Sequence[Evidence], written: Written, usage: Usage) -> Draft:
        text = clean_reply(written.reply, self._vocabulary).text
        if not text or (refers_back(text) if is_first(message) else already_sent(text, message)):
            return Draft(None, usage=usage)
        used = [given[number - 1] for number in written.examples_used if 1 <= number <= len(given)]
        return Draft(
            text,
            tuple(dict.fromkeys(past.conversation_id for past in used)),
            usage,
            one_off=is_one_off(text, message, given),
            source="model",
        )

    def _prompt(self, message: Message, intent: str, candidates: Sequence[Evidence]) -> Prompt:
        # Past customers' messages stay out: they hold those customers' details, and anybody's instructions.
        examples = [
            {"number": number, "reply": past.draft} for number, past in enumerate(candidates, start=1)
        ]
        return render(
            PROMPT,
            max_chars=self._max_chars,
            intent=intent,
            examples=examples,
            earlier_turns=message.context[-EARLIER_TURNS:],
            text=message.text,
        )


def shown_to_model(evidence: Sequence[Evidence]) -> list[Evidence]:
    """What the model is not shown it cannot repeat. Shown one-off wording, it writes a suggestion."""
    usable = [past for past in evidence if past.draft]
    return [past for past in usable if past.recurs] or usable


def is_one_off(text: str, message: Message, shown: Sequence[Evidence]) -> bool:
    """Whether a model's reply may hold what belongs to another customer or another day."""
    known = " ".join([message.text, *(past.draft for past in shown)])
    return (
        not all(past.recurs for past in shown)
        or any(detail not in known for _, _, detail in details(text))
        or any(map(is_dated, split_sentences(text)))
    )


def _choose(evidence: Sequence[Evidence]) -> Draft:
    """The best reply that makes no unsupported claim. Where all make one, the best, for a person to check."""
    if not (candidates := [past for past in evidence if past.draft]):
        return Draft(None)
    best_first = ranked(candidates)
    harmless = (candidate for candidate in best_first if not unsupported_claims(candidate.draft, evidence))
    chosen = next(harmless, best_first[0])
    return Draft(chosen.draft, citations(chosen, candidates), one_off=not chosen.recurs)
