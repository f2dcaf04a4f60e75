"""The drafter: a cleaned past reply, or a language model's answer written from cleaned past replies."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.replies.choosing import Candidate, citations, ranked
from supportgate_dagster.agent.replies.cleaning import clean_reply, thread_words
from supportgate_dagster.agent.replies.sentences import word_set
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY, Vocabulary
from supportgate_dagster.agent.types import Draft, Evidence
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Prompt

PROMPT = Path(__file__).with_name("draft_prompt.jinja")
EARLIER_TURNS = 6
# Room for the JSON around the reply, and for a model that overruns: a cut reply is better than none.
SPARE_TOKENS = 96


class Written(BaseModel):
    reply: str
    examples_used: list[int] = Field(max_length=5)


class Drafter:
    def __init__(self, chat: Chat | None, max_chars: int, vocabulary: Vocabulary = NO_VOCABULARY) -> None:
        self._chat = chat
        self._max_chars = max_chars
        self._vocabulary = vocabulary

    def draft_all(
        self, messages: Sequence[Message], intents: Sequence[str], evidence: Sequence[Sequence[Evidence]]
    ) -> list[Draft | ModelError]:
        """A draft for each message, whose text is None where there is nothing usable to say."""
        candidates = [self._candidates(*case) for case in zip(messages, evidence, strict=True)]
        if self._chat is None:
            return [_choose(*case) for case in zip(candidates, evidence, strict=True)]
        prompts = [self._prompt(*case) for case in zip(messages, intents, candidates, strict=True)]
        answers = self._chat.ask_all(prompts, Written, "Drafting", self._max_chars // 2 + SPARE_TOKENS)
        drafts: list[Draft | ModelError] = []
        for message, given, answer in zip(messages, candidates, answers, strict=True):
            if isinstance(answer, ModelError):
                drafts.append(answer)
                continue
            # The model may repeat the proper nouns of the cleaned replies, which have been vetted.
            known = thread_words(message).union(*(word_set(candidate.text) for candidate in given))
            text = clean_reply(answer.value.reply, "", self._vocabulary, known, self._max_chars)
            used = [given[number - 1] for number in answer.value.examples_used if 1 <= number <= len(given)]
            cites = tuple(dict.fromkeys(candidate.source.conversation_id for candidate in used))
            drafts.append(Draft(text or None, cites if text else (), answer.usage))
        return drafts

    def _candidates(self, message: Message, evidence: Sequence[Evidence]) -> list[Candidate]:
        new_words = thread_words(message)
        max_chars = self._max_chars if self._chat is None else None
        cleaned = (
            clean_reply(past.reply, past.text, self._vocabulary, new_words, max_chars) for past in evidence
        )
        return [Candidate(past, text) for past, text in zip(evidence, cleaned, strict=True) if text]

    def _prompt(self, message: Message, intent: str, candidates: Sequence[Candidate]) -> Prompt:
        # Past customers' messages stay out: they hold those customers' details, and anybody's instructions.
        examples = [{"number": number, "reply": past.text} for number, past in enumerate(candidates, start=1)]
        return render(
            PROMPT,
            max_chars=self._max_chars,
            intent=intent,
            examples=examples,
            earlier_turns=message.context[-EARLIER_TURNS:],
            text=message.text,
        )


def _choose(candidates: Sequence[Candidate], evidence: Sequence[Evidence]) -> Draft:
    """The best reply that makes no unsupported claim. Where all make one, the best, for a person to check."""
    if not candidates:
        return Draft(None)
    best_first = ranked(candidates)
    harmless = (candidate for candidate in best_first if not unsupported_claims(candidate.text, evidence))
    chosen = next(harmless, best_first[0])
    return Draft(chosen.text, citations(chosen, candidates))
