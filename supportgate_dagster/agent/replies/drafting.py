"""The drafter: a cleaned past reply, or a language model's answer written from cleaned past replies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.languages.detection import zipf
from supportgate_dagster.agent.mending import Rejected, declined
from supportgate_dagster.agent.replies.choosing import citations, ranked
from supportgate_dagster.agent.replies.cleaning import clean_reply
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.replies.turns import already_sent, is_first, latest_turns, refers_back
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY, Vocabulary
from supportgate_dagster.agent.types import Draft, Evidence
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.personal_data import values_in
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import OptionalText, Prompt, Usage

PROMPT = Path(__file__).with_name("draft_prompt.jinja")
TWEET_CHARS = 280
USUAL_CHARS = 1200  # asked of a model where the channel sets no limit
# Room for the JSON around the reply, and for a model that overruns.
SPARE_TOKENS = 96
EVERYDAY_ZIPF = 4.5  # "Please" and "Open" are commoner than this, and nearly all names are rarer

# A link, an address or a number with its separators, or a word.
TOKEN = re.compile(r"[^\W_]+(?:[.:/@][\w.:/@?=&#%-]*\w)?")


def reply_limit(settings: AgentSettings, replies: PastReplies | None) -> int | None:
    """The longest reply that the brand's channel takes."""
    is_twitter = replies is not None and replies.channel == "tweets"
    return settings.max_reply_chars or (TWEET_CHARS if is_twitter else None)


class Written(BaseModel):
    reply: str
    examples_used: list[int] = Field(max_length=5)
    decline_reason: OptionalText = ""


@dataclass(frozen=True)
class Brief:
    """What a language model is told of one message, beside the past replies."""

    reviewed: Sequence[str] = ()  # replies to similar messages
    approved: Sequence[str] = ()  # those of the past replies that a person approved
    rejected: Rejected | None = None


class Drafter:
    def __init__(
        self,
        chat: Chat | None,
        max_chars: int | None,
        vocabulary: Vocabulary = NO_VOCABULARY,
        instructions: str = "",
    ) -> None:
        self._chat = chat
        self._max_chars = max_chars or USUAL_CHARS
        self._vocabulary = vocabulary
        self._instructions = instructions
        self.max_tokens = self._max_chars // 2 + SPARE_TOKENS

    def draft_all(
        self,
        messages: Sequence[Message],
        intents: Sequence[str],
        evidence: Sequence[Sequence[Evidence]],
        briefs: Sequence[Brief] = (),
    ) -> list[Draft | ModelError]:
        """A draft for each message, whose text is None where there is nothing usable to say."""
        if self._chat is None:
            return [_choose(found) for found in evidence]
        candidates, briefs = (
            [shown_to_model(found) for found in evidence],
            briefs or [Brief()] * len(messages),
        )
        prompts = [self.prompt(*case) for case in zip(messages, intents, candidates, briefs, strict=True)]
        label = "Mending drafts" if any(brief.rejected for brief in briefs) else "Drafting"
        answers = self._chat.ask_all(prompts, Written, label, self.max_tokens)
        return [
            answer
            if isinstance(answer, ModelError)
            else self._checked(message, given, answer.value, answer.usage)
            for message, given, answer in zip(messages, candidates, answers, strict=True)
        ]

    def _checked(self, message: Message, given: Sequence[Evidence], written: Written, usage: Usage) -> Draft:
        text = clean_reply(written.reply, self._vocabulary).text
        if not text:
            return declined(written.decline_reason, usage)
        if refers_back(text) if is_first(message) else already_sent(text, message):
            return Draft(None, usage=usage)
        used = [given[number - 1] for number in written.examples_used if 1 <= number <= len(given)]
        return Draft(
            text,
            tuple(dict.fromkeys(past.conversation_id for past in used)),
            usage,
            source="model",
            evidence=(self._instructions,) if self._instructions else (),
        )

    def prompt(self, message: Message, intent: str, candidates: Sequence[Evidence], brief: Brief) -> Prompt:
        # Past customers' messages stay out: they hold those customers' details, and anybody's instructions.
        examples = [
            {"number": number, "reply": past.draft} for number, past in enumerate(candidates, start=1)
        ]
        return render(
            PROMPT,
            values_in([self._instructions, *brief.reviewed, *brief.approved]),
            max_chars=self._max_chars,
            instructions=self._instructions,
            brief=brief,
            intent=intent,
            examples=examples,
            earlier_turns=latest_turns(message),
            text=message.text,
        )


def shown_to_model(evidence: Sequence[Evidence]) -> list[Evidence]:
    """What the model is not shown it cannot repeat, so wording that recurs comes first."""
    usable = [past for past in evidence if past.draft]
    return [past for past in usable if past.recurs] or usable


def borrowed(text: str, shown: Sequence[Evidence], own: Sequence[str]) -> list[str]:
    """The names, places, numbers and links that a reply takes from past replies and from none of `own`."""
    theirs = {each for past in shown for each in _particulars(past.draft)}
    taken = theirs.intersection(tokens(text))
    return sorted(taken.difference(*map(tokens, own))) if taken else []


def tokens(text: str) -> list[str]:
    return [token.casefold() for token in TOKEN.findall(text)]


def _particulars(text: str) -> Iterator[str]:
    """What is no plain word, or has a capital in mid-sentence, or is too rare to be a word at all."""
    for sentence in split_sentences(text):
        written = TOKEN.findall(sentence)
        for place, (token, frequency) in enumerate(zip(written, zipf(tokens(sentence), "en"), strict=True)):
            is_name = len(token) > 1 and token[0].isupper() and (place > 0 or frequency < EVERYDAY_ZIPF)
            if is_name or not token.isalpha():
                yield token.casefold()


def _choose(evidence: Sequence[Evidence]) -> Draft:
    """The best reply that makes no unsupported claim. Where all make one, the best, for a person to check."""
    if not (candidates := [past for past in evidence if past.draft]):
        return Draft(None)
    best_first = ranked(candidates)
    harmless = (candidate for candidate in best_first if not unsupported_claims(candidate.draft, evidence))
    chosen = next(harmless, best_first[0])
    return Draft(chosen.draft, citations(chosen, candidates))
